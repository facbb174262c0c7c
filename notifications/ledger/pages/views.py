import hashlib
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.audit import services as audit
from notifications.console.access import Permission, requires
from notifications.console.forms import choice_filter
from notifications.console.middleware import allow_framed_mail
from notifications.console.paging import page_of
from notifications.console.words import STATUSES
from notifications.content import catalogue
from notifications.content.models import Template
from notifications.foundation.ids import parse_id
from notifications.foundation.terms import State, Status
from notifications.ledger import finding, models
from notifications.ledger.actions.cancelling import is_waiting
from notifications.ledger.book import read_notices
from notifications.ledger.pages import attachments, outlook, timeline, words
from notifications.ledger.pages.figures import FigureFilter
from notifications.ledger.rules import standing
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.terms import Stop
from notifications.recipients.addresses import mask
from notifications.suppression.models import Suppression
from notifications.vault.lockers import open_lockers


class Filters(FigureFilter):
    status = choice_filter("Status", [(status, word.label) for status, word in STATUSES.items()])
    template = choice_filter("Template", lambda: Template.objects.order_by("key").values_list("key", "key"))
    match = forms.CharField(required=False, max_length=100, widget=forms.HiddenInput)

    field_order = ["status", "template", "channel"]

    def notices(self) -> Any:
        if not self.is_valid():
            return models.Notice.objects.none()
        notices = finding.filtered(**{name: self.cleaned_data[name] for name in self.field_order})
        if match := self.cleaned_data["match"]:
            notices = notices.filter(
                finding.with_keys([key for part in match.split(".") if (key := parse_id(part))])
            )
        return self.within_dates(self.narrowed(notices))


@dataclass(frozen=True)
class Row:
    notice: Notice
    revision: str
    recipient: str
    channel: str

    @property
    def under_way(self) -> str:
        return under_way(self.notice)


def under_way(notice: Notice) -> str:
    """The state of the attempt that a notice in progress has come to."""
    return standing.current_attempt(notice).state if notice.status == Status.PENDING else ""


def _suppressions_in_the_way(notice: Notice) -> list[Suppression]:
    """Those that stopped an attempt of this notice, or that its failure caused."""
    stopped = [
        a for a in notice.attempts if a.reason == Stop.SUPPRESSED or a.state == State.PERMANENT_FAILURE
    ]
    keys = [key for attempt in stopped if (key := notice.recipient_key(attempt.channel))]
    rows = Suppression.objects.filter(recipient_key__in=keys)
    return list(rows.exclude(lifted_at__lt=notice.created_at).order_by("id"))


def rows_for(notice_ids: list[UUID]) -> list[Row]:
    """What a list shows of each notice, in the order given."""
    notices, lockers = read_notices(set(notice_ids)), open_lockers(set(notice_ids))
    rows = []
    for notice in (notices[notice_id] for notice_id in notice_ids):
        channel = standing.current_attempt(notice).channel
        recipient = mask(lockers[notice.id].label["to"][channel]) if notice.id in lockers else "Erased"
        rows.append(Row(notice, catalogue.compiled(notice.revision_id).label, recipient, channel))
    return rows


@requires(Permission.VIEW_NOTICES)
def notices(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = page_of(filters.notices().values_list("id", named=True), request)
    context = {
        "filters": filters,
        "page": page,
        "rows": rows_for([row.id for row in page.rows]),
    }
    return render(request, "ledger/notices.html", context)


def story(notice_id: UUID, *, revealed: bool = False) -> dict[str, Any]:
    """Everything that a page shows about one notice."""
    notice = read_notices([notice_id]).get(notice_id)
    if notice is None:
        raise Http404
    locker = open_lockers([notice_id], contents=revealed).get(notice_id)
    label = locker.label if locker else {}
    events = timeline.build(notice, with_raw=revealed)
    revision = catalogue.compiled(notice.revision_id)
    upcoming = outlook.what_next(notice)
    return {
        "notice": notice,
        "revision": revision.label,
        "template_key": revision.label.partition("@")[0],
        "revision_number": revision.label.partition("@")[2],
        "meaning": outlook.where_it_stands(notice),
        "under_way": under_way(notice),
        "waiting": is_waiting(notice),
        "suppressions": _suppressions_in_the_way(notice),
        "next": upcoming,
        "label": label,
        "addresses": {channel: to if revealed else mask(to) for channel, to in label.get("to", {}).items()},
        "contents": locker.contents if locker else {},
        "attachments": attachments.rows(notice_id, locker) if locker else [],
        "revealed": revealed,
        "events": events,
        "attempts": [(a, standing.shown_state(notice, a), words.WHYS[a.why]) for a in notice.attempts],
        "cases": [(case, words.CASES[case.cause]) for case in notice.open_cases],
        "live": not revealed and notice.status in (Status.PENDING, Status.REVIEW_REQUIRED),
        "version": hashlib.sha256(repr((notice.status, events, upcoming)).encode()).hexdigest()[:16],
    }


def render_live(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """A page that refreshes itself. An unchanged one is not swapped, so the reader is not disturbed."""
    if request.GET.get("version") == context["version"] and "HX-Request" in request.headers:
        return HttpResponse(status=204)
    return render(request, template, context)


@requires(Permission.VIEW_NOTICES)
def notice(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_live(request, "ledger/notice.html", story(pk))


@requires(Permission.REVEAL)
@require_POST
def reveal(request: HttpRequest, pk: UUID) -> HttpResponse:
    context = story(pk, revealed=True)
    audit.record(signed_in(request).actor, [audit.Entry("notice.revealed", "notice", pk)])
    return allow_framed_mail(render(request, "ledger/notice.html", context))
