"""Reading the audit trail: its filters, and its exports."""

from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.db.models import QuerySet

from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.errors import Refused
from notifications.core.forms import DatedFilter, choice_filter
from notifications.core.ids import parse_id

NameLookup = Callable[[Iterable[str]], dict[str, str]]
_name_lookups: dict[str, NameLookup] = {}


def _distinct(column: str) -> str:
    """Steps from one value to the next in the column's index, so the cost does not grow with the trail."""
    return f"""
        WITH RECURSIVE found (value) AS (
            SELECT min({column}) FROM audit_auditevent
            UNION ALL
            SELECT (SELECT min({column}) FROM audit_auditevent WHERE {column} > value)
            FROM found WHERE value IS NOT NULL
        )
    """


def in_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize().replace("Api key", "API key")


def _actions() -> list[tuple[str, str]]:
    rows = sql.fetch(_distinct("action") + "SELECT value FROM found WHERE value IS NOT NULL")
    return [(action, in_words(action)) for (action,) in rows]


def _actors() -> list[tuple[str, str]]:
    rows = sql.fetch(
        _distinct("actor_id") + "SELECT value, actor_name, actor_kind FROM found, LATERAL"
        " (SELECT * FROM audit_auditevent WHERE actor_id = value ORDER BY id DESC LIMIT 1) latest ORDER BY 2"
    )
    return [(key, f"{name} (API key)" if kind == "api_key" else name) for key, name, kind in rows]


def actor_id_of(username: str | None) -> str:
    if username is None:
        return ""
    if person := get_user_model().objects.filter(username__iexact=username).first():
        return str(person.pk)
    raise Refused("Nobody has that username.")


class _Who(forms.ChoiceField):
    def valid_value(self, value: str) -> bool:
        """Someone who has done nothing yet has an empty trail."""
        return value.isprintable()


class EventFilter(DatedFilter):
    actor_id = _Who(label="Who", required=False, choices=lambda: [("", "Anyone"), *_actors()])
    action = choice_filter("Action", _actions)
    object_id = forms.CharField(label="Object's id or key", required=False, max_length=200)
    object_kind = forms.CharField(required=False, max_length=100, widget=forms.HiddenInput)

    field_order = ["actor_id", "action", "object_id"]

    def clean_object_id(self) -> str:
        typed: str = self.cleaned_data["object_id"]
        return str(parse_id(typed) or typed)

    def clean_object_kind(self) -> str:
        # It only tells apart objects that share an id.
        return str(self.cleaned_data["object_kind"]) if self.cleaned_data.get("object_id") else ""

    def events(self) -> QuerySet[AuditEvent]:
        if not self.is_valid():
            return AuditEvent.objects.none()
        names = ("actor_id", "action", "object_id", "object_kind")
        exact = {name: value for name in names if (value := self.cleaned_data[name])}
        return self.within_dates(AuditEvent.objects.filter(**exact))


def notes_of(events: list[Any]) -> dict[Any, str]:
    noted = [event.id for event in events if event.has_note]
    texts = read_ciphertexts(noted)
    return {key: texts.get(key, b"(erased or unreadable)").decode() for key in noted}


def register_object_names(kind: str, look_up: NameLookup) -> None:
    """Have the trail show objects of this kind by name. `look_up` maps their ids to names."""
    _name_lookups[kind] = look_up


def object_names(events: list[AuditEvent]) -> dict[tuple[str, str], str]:
    """What the events' objects are called today, by kind and id."""
    return {
        (kind, key): name
        for kind, look_up in _name_lookups.items()
        for key, name in look_up({event.object_id for event in events if event.object_kind == kind}).items()
    }
