import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.urls import NoReverseMatch, reverse

from notifications.core import times
from notifications.core.action_views import ButtonView
from notifications.core.audit import exports, selectors
from notifications.core.audit.filters import EventFilter
from notifications.core.audit.models import AuditEvent
from notifications.core.downloads import download
from notifications.core.ids import parse_id
from notifications.core.lists import ListView
from notifications.core.pagination import Page
from notifications.core.permissions import Permission, may_follow

_REVISION = re.compile(r"([\w-]+)@(\d+)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d")


@dataclass(frozen=True)
class EventRow:
    event: AuditEvent
    what: str
    details: list[tuple[str, object]]
    note: str
    url: str
    name: str

    @property
    def object(self) -> str:
        kind, key = selectors.in_words(self.event.object_kind), self.event.object_id
        if self.name:
            return self.name
        if parse_id(key):
            return f"{kind} …{key[-6:]}"
        return f"{kind} {key}" if key.isdigit() else key


def _object_url(request: HttpRequest, event: AuditEvent) -> str:
    """An object's page is the route named after its kind."""
    try:
        url = reverse(event.object_kind, args=[event.object_id])
    except NoReverseMatch:
        return ""
    return url if may_follow(request, url) else ""


def _format_detail(event: AuditEvent, name: str, value: object) -> object:
    if name in ("kind", "cause", "reason", "resolution") and isinstance(value, str):
        return value.replace("_", " ")
    if isinstance(value, str) and _MOMENT.fullmatch(value):
        with suppress(ValueError):
            return times.format_time(datetime.fromisoformat(value))
    if revision := _REVISION.fullmatch(str(value)):
        key, number = revision.groups()
        return number if key == event.object_id else f"{number} of {key}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(map(str, value)) or "none") if isinstance(value, list) else value


class TrailView(ListView):
    permission = Permission.VIEW_AUDIT
    filterset_class = EventFilter
    template_name = "audit/trail.html"

    def get_rows(self, page: Page) -> list[EventRow]:
        notes, names = selectors.notes_of(page.rows), selectors.object_names(page.rows)
        return [
            EventRow(
                event,
                selectors.in_words(event.action),
                [
                    (selectors.in_words(name), _format_detail(event, name, value))
                    for name, value in event.detail.items()
                    if value != ""
                ],
                notes.get(event.id, ""),
                _object_url(self.request, event),
                names.get((event.object_kind, event.object_id), ""),
            )
            for event in page.rows
        ]


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, name) for name in exports.FORMATS])


class ExportView(ButtonView):
    permission = Permission.VIEW_AUDIT
    form_class = ExportForm
    repeatable = True

    def get_back_url(self) -> str:
        return reverse("audit", query=self.request.GET)

    def act(self, form: ExportForm) -> HttpResponseBase:
        file_format = form.cleaned_data["format"]
        pieces = exports.export(EventFilter(self.request.GET), file_format, by=self.actor)
        return download(pieces, f"audit-trail.{file_format}")
