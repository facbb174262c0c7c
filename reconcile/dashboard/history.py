"""The charts of what became of the notices that were asked for in a period.

They read only the tallies, which change in the same transaction as the notices that the linked lists show.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import dateformat, timezone

from notifications.content.models import Template
from notifications.core.enums import State, Status
from notifications.core.labels import CHANNELS, STATUSES
from notifications.ledger.filters import DELIVERY_TIMES, OUTCOMES, UNKNOWN_OUTCOMES
from notifications.ledger.stats import tallies
from notifications.ledger.stats.enums import Measure
from notifications.ledger.stats.models import Tally
from reconcile.dashboard import charts
from reconcile.dashboard.charts import Figure, FigureRow
from reconcile.dashboard.periods import Period, bar_number

# The usual outcome lies at the foot of each column, so that the others stand out on top.
_STATUSES = {key: STATUSES[key].label for key in (Status.DELIVERED, *STATUSES)}
_OUTCOMES = {State.DELIVERED: "", **OUTCOMES}


class _Column(NamedTuple):
    label: str
    short_label: str
    filters: dict[str, str]


@dataclass
class History:
    # Already narrowed to the period and the template.
    rows: QuerySet[Tally]
    period: Period
    edges: list[datetime]
    template: Template | None

    def __post_init__(self) -> None:
        self._list = reverse("notices")

    def _counts(self, measure: Measure, *by: str) -> Counter[Any]:
        return tallies.summed(self.rows.filter(measure=measure).annotate(bar=bar_number(self.edges)), *by)

    def _url(self, **filters: str) -> str:
        whole = {
            **_between(self.edges[0], self.edges[-1]),
            "template": self.template.key if self.template else "",
        }
        return f"{self._list}?{urlencode({name: v for name, v in (whole | filters).items() if v})}"

    @cached_property
    def _columns(self) -> list[_Column]:
        columns = []
        for start, end in pairwise(self.edges):
            # A day is named by its middle, since its start may be just before midnight.
            named = timezone.localtime(
                start + (end - start) / 2 if end - start > timedelta(hours=1) else start
            )
            formats = self.period.long_format, self.period.short_format
            label, short_label = (dateformat.format(named, each) for each in formats)
            columns.append(_Column(label, short_label, _between(start, end)))
        return columns

    def _chart(
        self, title: str, measure: Measure, labels: dict[str, str], counts: Counter[Any], **filters: str
    ) -> charts.ColumnChart:
        """`counts` are by bar and key."""
        whole: Counter[str] = Counter()
        by_bar: list[Counter[str]] = [Counter() for _ in self._columns]
        for (bar, key), count in counts.items():
            by_bar[bar - 1][key] = count
            whole[key] += count
        labels, rows = _occurring(labels, whole), []
        for column, own in zip(self._columns, by_bar, strict=True):
            url = self._url(**filters, **column.filters)
            rows.append(FigureRow(column.label, _figures(measure, labels, own, url), url, column.short_label))
        return charts.columns(title, _figures(measure, labels, whole, self._url(**filters)), rows)

    def statuses(self) -> charts.ColumnChart:
        counts = self._counts(Measure.STATUS, "bar", "key")
        return self._chart("Notices by status", Measure.STATUS, _STATUSES, counts)

    def channels(self) -> list[charts.ColumnChart]:
        counts: dict[str, Counter[Any]] = defaultdict(Counter)
        for (channel, bar, key), count in self._counts(Measure.OUTCOME, "channel", "bar", "key").items():
            counts[channel][bar, key] = count
        return [
            self._chart(f"{name} outcomes", Measure.OUTCOME, _OUTCOMES, counts[channel], channel=channel)
            for channel, name in CHANNELS.items()
        ]

    def templates(self) -> list[FigureRow]:
        by_template: dict[int, Counter[str]] = defaultdict(Counter)
        for (template_id, status), count in (+self._counts(Measure.STATUS, "template_id", "key")).items():
            by_template[template_id][status] = count
        labels, rows = _occurring(_STATUSES, sum(by_template.values(), Counter())), []
        for pk, key, name in Template.objects.filter(pk__in=by_template).values_list("pk", "key", "name"):
            url = self._url(template=key)
            rows.append(FigureRow(name, _figures(Measure.STATUS, labels, by_template[pk], url), url, key=key))
        return sorted(rows, key=lambda row: (-row.total.count, row.label))

    def _bars(self, measure: Measure, labels: dict[str, str]) -> list[charts.Bar]:
        counts = self._counts(measure, "key")
        return charts.bars(_figures(measure, _occurring(labels, counts), counts, self._url()))

    def unknowns(self) -> list[charts.Bar]:
        return self._bars(Measure.UNKNOWN, UNKNOWN_OUTCOMES)

    def delivery_times(self) -> list[charts.Bar]:
        return self._bars(Measure.DELIVERY_TIME, DELIVERY_TIMES)


def percentile(bars: list[charts.Bar], share: float) -> Figure | None:
    """The band that holds this share of the deliveries, counted from the quickest."""
    running = list(accumulate(bar.figure.count for bar in bars))
    return next((bar.figure for bar, n in zip(bars, running, strict=True) if n >= share * running[-1]), None)


def _figures(measure: Measure, labels: dict[str, str], counts: Counter[str], url: str) -> list[Figure]:
    """A figure for each key, linked to the list at `url`. The list's filter has the measure's name."""
    return [Figure(key, label, counts[key], f"{url}&{measure}={quote(key)}") for key, label in labels.items()]


def _occurring(labels: dict[str, str], counts: Counter[str]) -> dict[str, str]:
    return {key: label for key, label in labels.items() if counts[key] > 0}


def _between(start: datetime, end: datetime) -> dict[str, str]:
    return {"start": f"{start:%Y-%m-%dT%H:%MZ}", "end": f"{end:%Y-%m-%dT%H:%MZ}"}
