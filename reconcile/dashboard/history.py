"""What became of the notices that were asked for in a period. It reads the tallies alone."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import dateformat, timezone

from notifications.content.models import Template
from notifications.core.enums import State, Status
from notifications.core.labels import CHANNELS, STATUSES
from notifications.ledger.filters import DELIVERY_TIMES, OUTCOMES, WAYS
from notifications.ledger.stats import tallies as stats_tallies
from notifications.ledger.stats.enums import Measure
from notifications.ledger.stats.models import Tally
from reconcile.dashboard import charts
from reconcile.dashboard.charts import Figure, FigureRow
from reconcile.dashboard.periods import Period, bar_number

# The usual outcome lies at the foot of each column, so that the others stand out on top.
_STATUSES = {key: STATUSES[key].label for key in (Status.DELIVERED, *STATUSES)}
_OUTCOMES = {State.DELIVERED: "", **OUTCOMES}


@dataclass
class History:
    period: Period
    template: Template | None
    now: datetime

    def __post_init__(self) -> None:
        self._edges = self.period.edges(self.now)
        self._list = reverse("notices")

    def _tallies(self, measure: Measure) -> QuerySet[Tally]:
        tallies = stats_tallies.rows(measure, self.period.span).filter(
            start__gte=self._edges[0], start__lt=self._edges[-1]
        )
        return tallies.filter(template_id=self.template.pk) if self.template else tallies

    def _url(self, **filters: str) -> str:
        whole = {
            **_between(self._edges[0], self._edges[-1]),
            "template": self.template.key if self.template else "",
        }
        return f"{self._list}?{urlencode({name: v for name, v in (whole | filters).items() if v})}"

    def _figures(
        self, measure: Measure, words: dict[str, str], counts: Counter[str], **more: str
    ) -> list[Figure]:
        return [
            Figure(key, label, counts[key], self._url(**more, **{measure: key}))
            for key, label in words.items()
        ]

    def _columns(
        self, title: str, measure: Measure, words: dict[str, str], **where: str
    ) -> charts.ColumnChart:
        whole: Counter[str] = Counter()
        by_bar: list[Counter[str]] = [Counter() for _ in range(self.period.bars)]
        tallies = self._tallies(measure).filter(**where).annotate(bar=bar_number(self._edges))
        for (bar, key), count in stats_tallies.summed(tallies, "bar", "key").items():
            by_bar[bar - 1][key] = count
            whole[key] += count
        words = _occurring(words, whole)
        rows = []
        for (start, end), counts in zip(pairwise(self._edges), by_bar, strict=True):
            filters = where | _between(start, end)
            # A day is named by its middle, since its start may be just before midnight.
            named = timezone.localtime(
                start + (end - start) / 2 if end - start > timedelta(hours=1) else start
            )
            label, short = (
                dateformat.format(named, f) for f in (self.period.long_format, self.period.short_format)
            )
            rows.append(
                FigureRow(
                    label, self._figures(measure, words, counts, **filters), self._url(**filters), short
                )
            )
        return charts.columns(title, self._figures(measure, words, whole, **where), rows)

    def statuses(self) -> charts.ColumnChart:
        return self._columns("Notices by status", Measure.STATUS, _STATUSES)

    def channels(self) -> list[charts.ColumnChart]:
        return [
            self._columns(f"{name} outcomes", Measure.OUTCOME, _OUTCOMES, channel=channel)
            for channel, name in CHANNELS.items()
        ]

    def templates(self) -> list[FigureRow]:
        counts = +stats_tallies.summed(self._tallies(Measure.STATUS), "template_id", "key")
        by_template: dict[int, Counter[str]] = {}
        for (template_id, status), count in counts.items():
            by_template.setdefault(template_id, Counter())[status] = count
        words = _occurring(_STATUSES, sum(by_template.values(), Counter()))
        rows = [
            FigureRow(
                name,
                self._figures(Measure.STATUS, words, by_template[pk], template=key),
                self._url(template=key),
                key=key,
            )
            for pk, key, name in Template.objects.filter(pk__in=by_template).values_list("pk", "key", "name")
        ]
        return sorted(rows, key=lambda row: (-row.total.count, row.label))

    def _bars(self, measure: Measure, words: dict[str, str]) -> list[charts.Bar]:
        counts = stats_tallies.summed(self._tallies(measure), "key")
        return charts.bars(self._figures(measure, _occurring(words, counts), counts))

    def unknowns(self) -> list[charts.Bar]:
        return self._bars(Measure.UNKNOWN, WAYS)

    def delivery_times(self) -> list[charts.Bar]:
        return self._bars(Measure.DELIVERY_TIME, DELIVERY_TIMES)


def percentile(bars: list[charts.Bar], share: float) -> Figure | None:
    """The band that holds this share of the deliveries, counted from the quickest."""
    running = list(accumulate(bar.figure.count for bar in bars))
    return next((bar.figure for bar, n in zip(bars, running, strict=True) if n >= share * running[-1]), None)


def _occurring(words: dict[str, str], counts: Counter[str]) -> dict[str, str]:
    return {key: label for key, label in words.items() if counts[key] > 0}


def _between(start: datetime, end: datetime) -> dict[str, str]:
    return {"start": f"{start:%Y-%m-%dT%H:%MZ}", "end": f"{end:%Y-%m-%dT%H:%MZ}"}
