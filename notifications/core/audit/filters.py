from typing import Any

from django import forms
from django.db.models import QuerySet
from django_filters.fields import ChoiceField

from notifications.core.audit import selectors
from notifications.core.audit.models import AuditEvent
from notifications.core.filters import ChoiceFilter, DatedFilterSet, TextFilter
from notifications.core.ids import parse_id


class _ActorField(ChoiceField):
    def valid_value(self, value: Any) -> bool:
        """Someone who has done nothing yet is not among the choices, and has an empty trail."""
        return str(value).isprintable()


class _ActorFilter(ChoiceFilter):
    field_class = _ActorField


class EventFilter(DatedFilterSet):
    actor_id = _ActorFilter(label="Who", empty_label="Anyone", choices=selectors.actor_choices)
    action = ChoiceFilter(label="Action", choices=selectors.action_choices)
    object_id = TextFilter(label="Object's id or key", max_length=200, method="filter_object_id")
    object_kind = TextFilter(widget=forms.HiddenInput, method="filter_object_kind")

    class Meta:
        model = AuditEvent
        fields: list[str] = []

    def filter_object_id(self, events: QuerySet[AuditEvent], name: str, typed: str) -> QuerySet[AuditEvent]:
        return events.filter(object_id=str(parse_id(typed) or typed))

    def filter_object_kind(self, events: QuerySet[AuditEvent], name: str, kind: str) -> QuerySet[AuditEvent]:
        """It only tells apart objects that share an id."""
        return events.filter(object_kind=kind) if self.values["object_id"] else events
