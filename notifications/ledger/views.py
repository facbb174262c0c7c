import hashlib
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.content import selectors
from notifications.content.attachments import spell_size
from notifications.content.languages import language_name
from notifications.core import downloads
from notifications.core.addresses import mask
from notifications.core.audit.services import Actor
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.core.enums import UNSETTLED, State, Status
from notifications.core.forms import ReasonForm, posted, refusals_as_messages
from notifications.core.middleware import allow_framed_mail
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger import models
from notifications.ledger.actions import notices
from notifications.ledger.actions.notices import can_be_referred, cancel_waiting, is_waiting, refer
from notifications.ledger.attachments import storage
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import StopReason
from notifications.ledger.rules.records import Notice
from notifications.ledger.summary import summaries, told_beside_status, under_way
from notifications.ledger.timeline import entries, labels, next_step
from notifications.suppression.models import Suppression


@dataclass(frozen=True)
class AttachmentSummary:
    title: str
    size: str
    is_kept: bool
    origin: str = ""


def _attachment_summaries(notice_id: UUID, plaintext: Plaintext) -> list[AttachmentSummary]:
    """With their names only if the record's contents were opened."""
    if listed := storage.entries(plaintext.contents):
        origins = {True: "approved with the wording", False: "given by the caller"}
        return [
            AttachmentSummary(each["name"], spell_size(each["size"]), True, origins[each["fixed"]])
            for each in listed
        ]
    if not (outlines := plaintext.metadata.get("attachments")):
        return []
    is_kept = not EncryptedRecord.objects.filter(id=notice_id, contents=b"").exists()
    return [
        AttachmentSummary(f"{ending.upper()} file", spell_size(size), is_kept) for ending, size in outlines
    ]


@requires(Permission.REVEAL)
@require_POST
def download_attachment(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    notice = get_object_or_404(models.Notice, pk=pk)
    with refusals_as_messages(request):
        if file := notices.open_attachment(notice, number, by=signed_in(request).actor):
            return downloads.attachment(file.content, file.name)
        raise Http404
    return redirect("notice", pk)


def _suppressions_in_the_way(notice: Notice) -> list[Suppression]:
    """Those that stopped an attempt of this notice, or that its failure caused."""
    stopped = [
        a for a in notice.attempts if a.reason == StopReason.SUPPRESSED or a.state == State.PERMANENT_FAILURE
    ]
    keys = [key for attempt in stopped if (key := notice.recipient_key(attempt.channel))]
    rows = Suppression.objects.filter(recipient_key__in=keys)
    active_last = sorted(rows.exclude(lifted_at__lt=notice.created_at), key=lambda r: (not r.lifted_at, r.id))
    # An address may have several grounds, which would all read the same.
    return list({(row.recipient_key, row.reason, row.scope): row for row in active_last}.values())


@requires(Permission.VIEW_NOTICES)
def notice_list(request: HttpRequest) -> HttpResponse:
    filters = NoticeFilter(request.GET)
    page = page_of(filters.notices().values_list("id", named=True), request)
    rows = summaries([row.id for row in page.rows])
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


def notice_context(notice_id: UUID, *, revealed_to: Actor | None = None) -> dict[str, Any]:
    """Everything that a page shows about one notice."""
    notice = read_notices([notice_id]).get(notice_id)
    if notice is None:
        raise Http404
    revealed = revealed_to is not None
    plaintext = (
        notices.reveal(notice_id, by=revealed_to)
        if revealed_to
        else decrypt_records([notice_id]).get(notice_id)
    )
    metadata = plaintext.metadata if plaintext else {}
    events = entries.build(notice, with_raw=revealed)
    upcoming = next_step.describe(notice)
    statuses = [each.status for each in duties.members(notice)]
    return {
        "notice": notice,
        "revision": selectors.revision_without_wording(notice.revision_id),
        "language": language_name(notice.locale),
        "meaning": next_step.status_meaning(notice),
        "told": labels.TOLD[duties.told(notice)],
        "told_beside_status": told_beside_status(notice),
        "relatives": [(each, _role(each)) for each in duties.members(notice) if each is not notice],
        "under_way": under_way(notice),
        "waiting": is_waiting(notice),
        "referable": can_be_referred(notice),
        "suppressions": _suppressions_in_the_way(notice),
        "next": upcoming,
        "metadata": metadata,
        "addresses": {
            channel: to if revealed else mask(to) for channel, to in metadata.get("to", {}).items()
        },
        "contents": plaintext.contents if plaintext else {},
        "attachments": _attachment_summaries(notice_id, plaintext) if plaintext else [],
        "revealed": revealed,
        "events": events,
        "attempts": [(a, status.displayed_state(notice, a), labels.WHYS[a.why]) for a in notice.attempts],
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
def notice_detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_live(request, "ledger/notice.html", notice_context(pk))


@requires(Permission.REVEAL)
@require_POST
def reveal(request: HttpRequest, pk: UUID) -> HttpResponse:
    context = notice_context(pk, revealed_to=signed_in(request).actor)
    return allow_framed_mail(render(request, "ledger/notice.html", context))


_OF_A_COPY = "This copy is not sent. The notice that it copies stays as it is, and can be copied again."
_OF_A_DUTY = (
    "It is not sent, and nor is any retry, fallback, copy, correction or reissue. This cannot be undone:"
    " to send it after all, its caller must post it under a new key."
)


@requires(Permission.SETTLE_CASES)
def cancel_notice(request: HttpRequest, pk: UUID) -> HttpResponse:
    notice = read_notices([pk]).get(pk)
    if notice is None:
        raise Http404
    form = ReasonForm(posted(request))
    if form.is_valid():
        cancelled = cancel_waiting([pk], by=signed_in(request).actor, note=form.cleaned_data["reason"])
        if not cancelled:
            messages.error(request, "Nothing of this notice is waiting to be sent, so nothing was done.")
        elif duties.is_copy(notice):
            messages.success(request, "The copy is cancelled. The notice that it copies stays as it was.")
        elif duties.cancelled_in_time(cancelled[0]):
            messages.success(request, "The notice is cancelled. Nothing reached the recipient.")
        else:
            messages.error(request, "Nothing more is sent, but an earlier attempt may have arrived.")
        return redirect("notice", pk)
    context = {
        "form": form,
        "heading": f"Cancel this “{selectors.revision_without_wording(notice.revision_id).template.name}” notice?",
        "consequence": _OF_A_COPY if duties.is_copy(notice) else _OF_A_DUTY,
        "obstacle": "" if is_waiting(notice) else "Nothing of this notice is waiting to be sent.",
        "verb": "Cancel the notice",
        "way_out": "Keep it",
        "kind": "danger",
        "back": reverse("notice", args=[pk]),
    }
    return render(request, "console/confirm.html", context)


CONSEQUENCE = (
    "Nothing is sent, and the checks go on: evidence that settles the doubt still closes the case."
    " Otherwise a person decides, in place of any resend or fallback that the policy would make for it."
)


@requires(Permission.SETTLE_CASES)
def refer_notice(request: HttpRequest, pk: UUID) -> HttpResponse:
    form = ReasonForm(posted(request))
    if form.is_valid():
        for referred in refer([pk], by=signed_in(request).actor, note=form.cleaned_data["reason"]):
            return redirect("case", referred.open_cases[0].id)
    notice = read_notices([pk]).get(pk)
    if notice is None:
        raise Http404
    context = {
        "form": form,
        "heading": "Review this notice now?",
        "consequence": f"It gets a case in the review queue. {CONSEQUENCE}",
        "obstacle": "" if can_be_referred(notice) else "It is not in doubt now, or it already has a case.",
        "verb": "Open a case",
        "back": reverse("notice", args=[pk]),
    }
    return render(request, "console/confirm.html", context)
