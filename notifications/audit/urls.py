from dataclasses import dataclass

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import NoReverseMatch, path, reverse

from notifications.audit.models import AuditEvent
from notifications.console.access import Permission, may_follow, requires
from notifications.console.forms import DatedFilter, choice_filter
from notifications.console.navigation import Item
from notifications.console.paging import page_of
from notifications.foundation import sql
from notifications.foundation.ids import parse_id
from notifications.vault.lockers import read_ciphertexts

# Steps from one value to the next in the index, so the cost does not grow with the trail.
_ACTIONS = """
    WITH RECURSIVE found (action) AS (
        SELECT min(action) FROM audit_auditevent
        UNION ALL
        SELECT (SELECT min(action) FROM audit_auditevent WHERE action > found.action)
        FROM found WHERE action IS NOT NULL
    ) SELECT action FROM found WHERE action IS NOT NULL
"""


def _in_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize().replace("Api key", "API key")


class Filters(DatedFilter):
    action = choice_filter(
        "Action", lambda: [(action, _in_words(action)) for (action,) in sql.fetch(_ACTIONS)]
    )
    actor_id = forms.CharField(required=False, widget=forms.HiddenInput)
    object_id = forms.CharField(required=False, widget=forms.HiddenInput)

    field_order = ["action"]


@dataclass(frozen=True)
class Row:
    event: AuditEvent
    what: str
    details: list[tuple[str, object]]
    note: str
    url: str

    @property
    def object(self) -> str:
        kind, key = self.event.object_kind, self.event.object_id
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


def _shown(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(map(str, value)) or "none") if isinstance(value, list) else value


@requires(Permission.VIEW_AUDIT)
def trail(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    events = AuditEvent.objects.none()
    if filters.is_valid():
        exact = {
            name: value
            for name in ("action", "actor_id", "object_id")
            if (value := filters.cleaned_data[name])
        }
        events = filters.within_dates(AuditEvent.objects.filter(**exact))
    page = page_of(events, request)
    notes = read_ciphertexts(event.id for event in page.rows if event.has_note)
    rows = [
        Row(
            event,
            _in_words(event.action),
            [(_in_words(name), _shown(value)) for name, value in event.detail.items() if value != ""],
            notes.get(event.id, b"").decode(),
            _object_url(request, event),
        )
        for event in page.rows
    ]
    return render(request, "audit/trail.html", {"filters": filters, "page": page, "rows": rows})


urlpatterns = [path("audit/", trail, name="audit")]
navigation = [Item("Compliance", "Audit trail", "audit")]
