import django_filters
from django import forms
from django.db.models import QuerySet

from notifications.core.filters import ChoiceFilter, DatedFilterSet
from notifications.ledger.models import Decision
from notifications.ledger.timeline.sentences import SHOWN

KINDS = {label.lower(): label for label in SHOWN.values()}


class ShownFilter(DatedFilterSet):
    """Filters the decisions that observation mode only showed."""

    kind = ChoiceFilter(label="Would have been", choices=list(KINDS.items()), method="filter_kind")
    # The exact time at which observing began, for the links on the page that ends it.
    start = django_filters.IsoDateTimeFilter("at", "gte", widget=forms.HiddenInput)

    def filter_kind(self, rows: QuerySet[Decision], name: str, kind: str) -> QuerySet[Decision]:
        return rows.filter(cause__in=[cause for cause, label in SHOWN.items() if label == KINDS[kind]])
