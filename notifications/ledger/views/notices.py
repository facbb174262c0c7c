import hashlib
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.content import naming
from notifications.content.languages import language_name
from notifications.core.addresses import mask
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import UNSETTLED, State, Status
from notifications.core.middleware import allow_framed_mail
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger.actions import revealing
from notifications.ledger.actions.cancelling import is_waiting
from notifications.ledger.actions.referring import can_be_referred
from notifications.ledger.filters import Filters, rows_for, told_beside_status, under_way
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import Stop
from notifications.ledger.rules.records import Notice
from notifications.ledger.timeline import entries, labels, next_step
from notifications.ledger.views import attachments
from notifications.suppression.models import Suppression


def _suppressions_in_the_way(notice: Notice) -> list[Suppression]:
    """Those that stopped an attempt of this notice, or that its failure caused."""
    stopped = [
        a for a in notice.attempts if a.reason == Stop.SUPPRESSED or a.state == State.PERMANENT_FAILURE
    ]
    keys = [key for attempt in stopped if (key := notice.recipient_key(attempt.channel))]
    rows = Suppression.objects.filter(recipient_key__in=keys)
    active_last = sorted(rows.exclude(lifted_at__lt=notice.created_at), key=lambda r: (not r.lifted_at, r.id))
    # An address may have several grounds, which would all read the same.
    return list({(row.recipient_key, row.reason, row.scope): row for row in active_last}.values())


@requires(Permission.VIEW_NOTICES)
def notices(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = page_of(filters.notices().values_list("id", named=True), request)
    rows = rows_for([row.id for row in page.rows])
    # Those to act on may be on a later page.
    in_progress = bool(rows) and request.GET.get("status") == Status.PENDING
    context = {
        "filters": filters,
        "page": page,
        "rows": rows,
        "some_waiting": in_progress or any(is_waiting(row.notice) for row in rows),
        "some_referable": in_progress or any(can_be_referred(row.notice) for row in rows),
    }
    return render(request, "ledger/notices.html", context)


def _role(notice: Notice) -> str:
    if notice.id == notice.duty_id:
        return "The first notice"
    if notice.replaces_id:
        return "Issued again"
    return "To a corrected address" if duties.is_correction(notice) else "A copy"


def story(notice_id: UUID, *, revealed_to: Actor | None = None) -> dict[str, Any]:
    """Everything that a page shows about one notice."""
    notice = read_notices([notice_id]).get(notice_id)
    if notice is None:
        raise Http404
    revealed = revealed_to is not None
    plaintext = (
        revealing.reveal(notice_id, by=revealed_to)
        if revealed_to
        else decrypt_records([notice_id]).get(notice_id)
    )
    label = plaintext.metadata if plaintext else {}
    events = entries.build(notice, with_raw=revealed)
    upcoming = next_step.what_next(notice)
    statuses = [each.status for each in duties.members(notice)]
    return {
        "notice": notice,
        "revision": naming.of(notice.revision_id),
        "language": language_name(notice.locale),
        "meaning": next_step.where_it_stands(notice),
        "told": labels.TOLD[duties.told(notice)],
        "told_beside_status": told_beside_status(notice),
        "relatives": [(each, _role(each)) for each in duties.members(notice) if each is not notice],
        "under_way": under_way(notice),
        "waiting": is_waiting(notice),
        "referable": can_be_referred(notice),
        "suppressions": _suppressions_in_the_way(notice),
        "next": upcoming,
        "label": label,
        "addresses": {channel: to if revealed else mask(to) for channel, to in label.get("to", {}).items()},
        "contents": plaintext.contents if plaintext else {},
        "attachments": attachments.rows(notice_id, plaintext) if plaintext else [],
        "revealed": revealed,
        "events": events,
        "attempts": [(a, status.shown_state(notice, a), labels.WHYS[a.why]) for a in notice.attempts],
        "cases": [(case, labels.CASES[case.cause]) for case in notice.open_cases],
        "live": not revealed and notice.status in UNSETTLED,
        "version": hashlib.sha256(repr((statuses, events, upcoming)).encode()).hexdigest()[:16],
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
    context = story(pk, revealed_to=signed_in(request).actor)
    return allow_framed_mail(render(request, "ledger/notice.html", context))
