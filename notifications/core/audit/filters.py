from typing import Any

import django_filters
from django import forms
from django.db.models import Q, QuerySet
from django_filters.fields import ChoiceField

from notifications.core.audit import selectors
from notifications.core.audit.history import LOOKS, History
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import look_actions
from notifications.core.filters import ChoiceFilter, DatedFilterSet, TextFilter
from notifications.core.ids import parse_id


class _ActorField(ChoiceField):
    def valid_value(self, value: Any) -> bool:
        """Someone who has done nothing yet is not among the choices, and has an empty trail."""
        return str(value).isprintable()


class _ActorFilter(ChoiceFilter):
    field_class = _ActorField


class _HistoryField(forms.Field):
    widget = forms.HiddenInput

    def to_python(self, value: Any) -> History | None:
        if not value or isinstance(value, History):
            return value or None
        if history := History.parse(value):
            return history
        raise forms.ValidationError("The audit trail knows of no such thing.")


class _HistoryFilter(django_filters.Filter):
    field_class = _HistoryField

    def filter(self, qs: QuerySet[AuditEvent], value: History | None) -> QuerySet[AuditEvent]:
        return qs


def _action_choices() -> list[tuple[str, str]]:
    return [(LOOKS, "Any look-up, reveal or export"), *selectors.action_choices()]


class EventFilter(DatedFilterSet):
    """`qs` leaves `about` out. Read it with `any_of`, which pages each of a history's conditions by its index."""

    about = _HistoryFilter()
    actor_id = _ActorFilter(label="Who", empty_label="Anyone", choices=selectors.actor_choices)
    action = ChoiceFilter(label="Action", choices=_action_choices, method="filter_action")
    # For the command. The page turns it into `about`.
    object_id = TextFilter(max_length=200, widget=forms.HiddenInput, method="filter_object_id")

    class Meta:
        model = AuditEvent
        fields: list[str] = []

    @property
    def history(self) -> History | None:
        return self.values.get("about")

    @property
    def any_of(self) -> list[Q]:
        return self.history.conditions if self.history else []

    def filter_action(self, events: QuerySet[AuditEvent], name: str, action: str) -> QuerySet[AuditEvent]:
        return events.filter(action__in=look_actions() if action == LOOKS else [action])

    def filter_object_id(self, events: QuerySet[AuditEvent], name: str, typed: str) -> QuerySet[AuditEvent]:
        return events.filter(object_id=str(parse_id(typed) or typed))
