from django import forms
from django.db.models import QuerySet
from django_filters import UUIDFilter

from notifications.core.filters import ChoiceFilter, FilterSet
from notifications.core.labels import CHANNELS
from notifications.suppression import selectors
from notifications.suppression.forms import reason_choices
from notifications.suppression.models import POSSIBLE_REASONS, Suppression


class SuppressionFilter(FilterSet):
    state = ChoiceFilter(
        label="Status", choices=[("lifted", "Lifted"), ("all", "Active or lifted")], empty_label="Active"
    )
    channel = ChoiceFilter(label="Channel", choices=list(CHANNELS.items()))
    reason = ChoiceFilter(label="Reason", choices=reason_choices(POSSIBLE_REASONS))
    import_id = UUIDFilter(label="Import", widget=forms.HiddenInput)

    class Meta:
        model = Suppression
        fields: list[str] = []

    def filter_queryset(self, queryset: QuerySet[Suppression]) -> QuerySet[Suppression]:
        """The API, the export and the bulk lift use the same query."""
        return queryset & selectors.matching(**self.values)
