from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet

from notifications.content.models import Template
from notifications.content.selectors import template_choices
from notifications.core.filters import ChoiceFilter, FilterSet
from notifications.ledger.stats.models import Tally
from reconcile.dashboard.periods import DEFAULT, PERIODS, Period


class TallyFilter(FilterSet):
    """Narrows the tallies to one period, and to one template if one is chosen."""

    period = ChoiceFilter(
        label="Asked for in the last",
        choices=[(key, period.label) for key, period in PERIODS.items()],
        empty_label=None,
        initial=DEFAULT,
        method="filter_period",
    )
    template = ChoiceFilter(label="Template", choices=template_choices, method="filter_template")

    def __init__(self, data: dict[str, str], now: datetime) -> None:
        super().__init__({**data, "period": data.get("period") or DEFAULT}, Tally.objects.all())
        self._now = now

    @property
    def chosen_period(self) -> Period:
        return PERIODS[self.values.get("period", DEFAULT)]

    @cached_property
    def chosen_template(self) -> Template | None:
        key = self.values.get("template")
        return Template.objects.filter(key=key).first() if key else None

    @cached_property
    def edges(self) -> list[datetime]:
        return self.chosen_period.edges(self._now)

    def filter_period(self, rows: QuerySet[Tally], name: str, key: str) -> QuerySet[Tally]:
        return rows.filter(span=self.chosen_period.span, start__gte=self.edges[0], start__lt=self.edges[-1])

    def filter_template(self, rows: QuerySet[Tally], name: str, key: str) -> QuerySet[Tally]:
        return rows.filter(template_id=self.chosen_template.pk) if self.chosen_template else rows.none()
