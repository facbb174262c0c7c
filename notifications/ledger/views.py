"""The list of notices, a notice's page, and the actions on them that need no case."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.content import selectors
from notifications.content.attachments import spell_size
from notifications.content.image_display import for_display
from notifications.content.languages import language_name
from notifications.core import downloads
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.addresses import mask
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.core.enums import UNSETTLED, State, Status
from notifications.core.errors import Refused
from notifications.core.forms import ReasonForm
from notifications.core.lists import ListView
from notifications.core.middleware import allow_framed_mail
from notifications.core.pagination import Page
from notifications.core.permissions import Permission, htmx_of, requires
from notifications.ledger import bulk, models, recipients
from notifications.ledger.actions import notices
from notifications.ledger.actions.notices import can_be_referred, cancel_waiting, is_waiting, refer
from notifications.ledger.attachments import storage
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.forms import DecisionForm
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import StopReason
from notifications.ledger.rules.records import Notice
from notifications.ledger.summary import NoticeSummary, summaries, told_beside_status, under_way
from notifications.ledger.timeline import entries, labels, next_step
from notifications.suppression.models import Suppression


class NoticeListView(ListView):
    permission, filterset_class, template_name = Permission.VIEW_NOTICES, NoticeFilter, "ledger/notices.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if key := self.filterset.values.get("recipient"):
            audit.record_lookup(signed_in(request).actor, [key], audit.Via.NOTICES)
        return super().get(request, *args, **kwargs)

    def get_page(self, rows: QuerySet[Any]) -> Page:
        return super().get_page(rows.values_list("id", named=True))

    def get_rows(self, page: Page) -> list[NoticeSummary]:
        return summaries([row.id for row in page.rows])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        listed = [row.notice for row in context["rows"]]
        # Those to act on may be on a later page.
        in_progress = bool(listed) and self.filterset.values["status"] == Status.PENDING
        return context | {
            "any_waiting": in_progress or any(map(is_waiting, listed)),
            "any_referable": in_progress or any(map(can_be_referred, listed)),
        }


def notice_or_404(notice_id: UUID) -> Notice:
    if notice := read_notices([notice_id]).get(notice_id):
        return notice
    raise Http404


@dataclass(frozen=True)
class AttachmentSummary:
    title: str
    size: str
    is_kept: bool
    origin: str = ""


def _attachment_summaries(notice_id: UUID, plaintext: Plaintext) -> list[AttachmentSummary]:
    """A file's name is content, so it is given only if the contents were revealed."""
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


def _role(notice: Notice) -> str:
    if notice.id == notice.duty_id:
        return "The first notice"
    if notice.replaces_id:
        return "Issued again"
    return "To a corrected address" if duties.is_correction(notice) else "A copy"


def notice_context(notice_id: UUID, *, revealed_to: Actor | None = None) -> dict[str, Any]:
    """Everything that a page shows about one notice."""
    notice = notice_or_404(notice_id)
    revealed = revealed_to is not None
    plaintext = (
        notices.reveal(notice_id, by=revealed_to)
        if revealed_to
        else decrypt_records([notice_id]).get(notice_id)
    )
    metadata, contents = (plaintext.metadata, plaintext.contents) if plaintext else ({}, {})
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
        "recipient": recipients.of_notice(notice.recipient_id_key, notice.email_key, notice.sms_key),
        "addresses": {
            channel: to if revealed else mask(to) for channel, to in metadata.get("to", {}).items()
        },
        "contents": contents,
        "email": for_display(contents["email"]) if "email" in contents else None,
        "attachments": _attachment_summaries(notice_id, plaintext) if plaintext else [],
        "revealed": revealed,
        "events": events,
        "attempts": [(a, status.displayed_state(notice, a), labels.WHYS[a.why]) for a in notice.attempts],
        "cases": [(case, labels.CASES[case.cause]) for case in notice.open_cases],
        "live": not revealed and notice.status in UNSETTLED,
        "version": hashlib.sha256(repr((statuses, events, upcoming)).encode()).hexdigest()[:16],
    }


def render_live(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render a page that refreshes itself. An unchanged one is not swapped, so the reader is not disturbed."""
    if htmx_of(request) and "version" in request.GET:
        if request.GET["version"] == context["version"]:
            return HttpResponse(status=204)
        # The messages are outside the part that is swapped, so rendering them would use them up unseen.
        context = context | {"messages": (), "main_only": True}
    return render(request, template, context)


@requires(Permission.VIEW_NOTICES)
def notice_detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_live(request, "ledger/notice.html", notice_context(pk))


class RevealView(ButtonView):
    permission, back, repeatable = Permission.REVEAL, "notice", True

    def act(self, form: forms.Form) -> HttpResponse:
        context = notice_context(self.kwargs["pk"], revealed_to=self.actor)
        return allow_framed_mail(render(self.request, "ledger/notice.html", context))


class DownloadAttachmentView(ButtonView):
    permission, model, repeatable = Permission.REVEAL, models.Notice, True

    def get_back_url(self) -> str:
        return reverse("notice", args=[self.kwargs["pk"]])

    def act(self, form: forms.Form) -> HttpResponse:
        if file := notices.open_attachment(self.object, self.kwargs["number"], by=self.actor):
            return downloads.attachment(file.content, file.name)
        raise Http404


class NoticeActionView(ActionView):
    permission, form_class, back = Permission.SETTLE_CASES, ReasonForm, "notice"

    def get_object(self) -> Notice:
        return notice_or_404(self.kwargs["pk"])


_NOT_WAITING = "Nothing of this notice is waiting to be sent."
_OF_A_COPY = "This copy is not sent. The notice that it copies stays as it is, and can be copied again."
_OF_A_DUTY = (
    "It is not sent, and nor is any retry, fallback, copy, correction or reissue. This cannot be undone:"
    " to send it after all, its caller must post it under a new key."
)


class CancelNoticeView(NoticeActionView):
    verb, kind = "Cancel the notice", "danger"

    def get_obstacle(self) -> str:
        return "" if is_waiting(self.object) else _NOT_WAITING

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        name = selectors.revision_without_wording(self.object.revision_id).template.name
        return super().get_context_data(
            heading=f"Cancel this “{name}” notice?",
            consequence=_OF_A_COPY if duties.is_copy(self.object) else _OF_A_DUTY,
            way_out="Keep it",
            **kwargs,
        )

    def act(self, form: ReasonForm) -> None:
        cancelled = cancel_waiting([self.object.id], by=self.actor, note=form.cleaned_data["reason"])
        if not cancelled:
            raise Refused(_NOT_WAITING)
        if duties.is_copy(self.object):
            messages.success(
                self.request, "The copy is cancelled. The notice that it copies stays as it was."
            )
        elif duties.cancelled_in_time(cancelled[0]):
            messages.success(self.request, "The notice is cancelled. Nothing reached the recipient.")
        else:
            messages.error(self.request, "Nothing more is sent, but an earlier attempt may have arrived.")


_NOT_IN_DOUBT = "It is not in doubt now, or it already has a case."


class ReferNoticeView(NoticeActionView):
    heading, verb = "Review this notice now?", "Open a case"
    consequence = f"It gets a case in the review queue. {bulk.REFERRAL_EFFECT}"

    def get_obstacle(self) -> str:
        return "" if can_be_referred(self.object) else _NOT_IN_DOUBT

    def act(self, form: ReasonForm) -> HttpResponse:
        if referred := refer([self.object.id], by=self.actor, note=form.cleaned_data["reason"]):
            return redirect("case", referred[0].open_cases[0].id)
        raise Refused(_NOT_IN_DOUBT)


class ListActionView(ActionView):
    """Cancels, or opens a case on, the notices of the list that the query string gives."""

    permission, form_class, template_name = Permission.SETTLE_CASES, DecisionForm, "ledger/list_action.html"

    @cached_property
    def query(self) -> dict[str, str]:
        return NoticeFilter(self.request.GET).query

    @cached_property
    def candidates(self) -> QuerySet[models.Notice]:
        return bulk.candidates(self.kwargs["name"], self.query, self.get_form().shown_at)

    def get_obstacle(self) -> str:
        return "" if self.candidates.exists() else bulk.LIST_ACTIONS[self.kwargs["name"]].none

    def get_back_url(self) -> str:
        return reverse("notices", query=self.query)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        name = self.kwargs["name"]
        by_template = self.candidates.values_list("template__name").annotate(n=Count("id"))
        counts, action = list(by_template.order_by("-n", "template__name")), bulk.LIST_ACTIONS[name]
        return super().get_context_data(
            counts=counts,
            heading=bulk.list_action_title(name, sum(n for _, n in counts)) if counts else action.verb,
            consequence=action.consequence,
            verb=action.verb,
            kind=action.kind,
            way_out="Leave them",
            **kwargs,
        )

    def act(self, form: DecisionForm) -> HttpResponse:
        job = bulk.start_list_action(self.kwargs["name"], self.query, self.person, **form.arguments())
        return redirect("job", job.id)
