"""The Inbox and Replies pages, and the page behind an unsubscribe link."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.csrf import csrf_exempt

from notifications.core.action_views import ActionView, ButtonView
from notifications.core.addresses import mask
from notifications.core.enums import Source
from notifications.core.errors import Refused
from notifications.core.lists import ListView
from notifications.core.pagination import Page, page_of
from notifications.core.permissions import Permission, requires
from notifications.ledger import unsubscribe_links
from notifications.ledger.summary import summaries
from notifications.suppression import selectors as suppressions
from reconcile.bounces.mime import MAX_BYTES
from reconcile.inbox import mail, replies, storage
from reconcile.inbox.filters import InboundEventFilter
from reconcile.inbox.forms import RepliesForm, UploadForm
from reconcile.inbox.models import EventOutcome, InboundEvent

_SOURCES: dict[str, str] = {Source.WEBHOOK: "Webhook", Source.FEED: "Feed", Source.MAIL: "Returned mail"}
_TONES: dict[str, str] = {
    EventOutcome.UNMATCHED: "warn",
    EventOutcome.UNREADABLE: "bad",
    EventOutcome.APPLIED: "good",
    EventOutcome.HONOURED: "good",
    EventOutcome.REVIEW: "review",
    EventOutcome.STILL_SUPPRESSED: "warn",
}
_UPLOADED: dict[str, str] = {
    EventOutcome.APPLIED: "The mail is now evidence on this notice.",
    EventOutcome.UNMATCHED: "The mail carries no reference of ours, so it changes nothing. It is kept for 30 days.",
    EventOutcome.UNREADABLE: "The file could not be read as a mail. It is kept for 30 days.",
    EventOutcome.HONOURED: "The mail asks to stop, so optional email to its sender is suppressed.",
    EventOutcome.REVIEW: "The mail may ask to stop, so it waits for a person under Replies.",
    mail.REPEAT: "This mail came before, so nothing was added.",
}
_SHOWN_BYTES = 200_000


def _event_row(item: InboundEvent) -> dict[str, Any]:
    return {"item": item, "source": _SOURCES[item.source], "tone": _TONES.get(item.fate, "neutral")}


def _reply_rows(items: list[InboundEvent], *, revealed: bool) -> list[dict[str, Any]]:
    keys = [each.recipient_key for each in items if each.recipient_key]
    suppressed = set(
        suppressions.active().filter(recipient_key__in=keys).values_list("recipient_key", flat=True)
    )
    return [
        {
            "item": item,
            "erased": event is None,
            "sender": (sender or event.address if revealed else sender and mask(sender)) if event else "",
            "text": event.text if event and revealed else "",
            "suppressed": item.recipient_key in suppressed,
        }
        for item, sender, event in replies.decrypt(items)
    ]


class InboxView(ListView):
    permission = Permission.VIEW_CASES
    filterset_class = InboundEventFilter
    template_name = "inbox/inbox.html"

    def get_rows(self, page: Page) -> list[dict[str, Any]]:
        notice_ids = [item.notice_id for item in page.rows if item.notice_id]
        notices = {summary.notice.id: summary for summary in summaries(notice_ids)}
        return [{**_event_row(item), "about": notices.get(item.notice_id)} for item in page.rows]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(replies=replies.waiting().count(), **kwargs)


def _render_event(
    request: HttpRequest, item: InboundEvent, *, revealed: bool = False, **more: Any
) -> HttpResponse:
    context = {
        **_event_row(item),
        "reply": _reply_rows([item], revealed=revealed)[0] if item.review_reason else None,
        "has_body": bool(storage.read([item.id])),
        "revealed": revealed,
    }
    return render(request, "inbox/event.html", context | more)


@requires(Permission.VIEW_CASES)
def event_detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _render_event(request, get_object_or_404(InboundEvent, pk=pk))


class RevealEventView(ButtonView):
    permission = Permission.REVEAL
    model = InboundEvent
    back = "inbound-event"
    repeatable = True

    def act(self, form: forms.Form) -> HttpResponse:
        raw = storage.reveal(self.object.pk, by=self.actor)
        body = raw[:_SHOWN_BYTES].decode(errors="replace")
        return _render_event(self.request, self.object, revealed=True, body=body, cut=len(raw) > _SHOWN_BYTES)


class UploadMailView(ActionView):
    permission = Permission.SETTLE_CASES
    form_class = UploadForm
    heading, verb, back = "Upload returned mail", "Upload mail", "inbox"
    consequence = (
        "A bounce or a complaint counts only for the attempt whose reference it carries."
        " It may suppress that recipient and start a fallback."
    )

    def act(self, form: UploadForm) -> HttpResponse | None:
        result = mail.ingest_upload(form.cleaned_data["file"].read(MAX_BYTES + 1), by=self.actor)
        messages.success(self.request, _UPLOADED[result.outcome])
        return redirect("notice", result.notice_id) if result.outcome == EventOutcome.APPLIED else None


def _render_replies(request: HttpRequest, page: Page, *, revealed: bool) -> HttpResponse:
    context = {
        "page": page,
        "rows": _reply_rows(page.rows, revealed=revealed),
        "count": replies.waiting().count(),
        "revealed": revealed,
    }
    return render(request, "inbox/replies.html", context)


@requires(Permission.VIEW_CASES)
def reply_list(request: HttpRequest) -> HttpResponse:
    return _render_replies(request, page_of(replies.waiting(), request, newest_first=False), revealed=False)


class RevealRepliesView(ButtonView):
    permission = Permission.REVEAL
    back = "replies"
    repeatable = True

    def get_back_url(self) -> str:
        # The pager's links on a revealed page come here, and lead to that page of the masked list.
        return f"{super().get_back_url()}?{self.request.GET.urlencode()}".rstrip("?")

    def act(self, form: forms.Form) -> HttpResponse:
        page = page_of(replies.waiting(), self.request, newest_first=False)
        replies.record_reveal(page.rows, by=self.actor)
        return _render_replies(self.request, page, revealed=True)


class DecideRepliesView(ButtonView):
    """Decides the ticked replies that still wait, and says what became of the others."""

    permission = Permission.CHANGE_SUPPRESSIONS
    form_class = RepliesForm
    back = "replies"
    # What is said of the replies that were decided now.
    done: str
    # The other decision, and what is said of replies that a colleague has decided so.
    other_fate: EventOutcome
    other_advice: str

    def decide(self, ids: list[UUID], address: str) -> int:
        """Returns how many were still waiting."""
        raise NotImplementedError

    def act(self, form: RepliesForm) -> None:
        ids = form.cleaned_data["id"]
        if decided := self.decide(ids, form.cleaned_data["address"]):
            messages.success(self.request, self.done.format(f"{decided:,} repl{pluralize(decided, 'y,ies')}"))
        if decided < len(ids):
            otherwise = InboundEvent.objects.filter(id__in=ids, fate=self.other_fate).count()
            advice = self.other_advice.format(otherwise) if otherwise else ""
            warning = f"Already decided, and left as that was: {len(ids) - decided:,}. {advice}".strip()
            if not decided:
                raise Refused(warning)
            messages.warning(self.request, warning)

    def show_form(self, form: RepliesForm, **context: Any) -> HttpResponse:
        """A refusal of one reply is shown on that reply's page, with the address as it was typed."""
        back = super().show_form(form)
        ids = form.cleaned_data["id"] if form.is_valid() else []
        if len(ids) == 1 and (item := InboundEvent.objects.filter(id=ids[0]).first()):
            return _render_event(self.request, item, typed_address=form.cleaned_data["address"])
        return back


class SuppressRepliesView(DecideRepliesView):
    done = "Suppressed whoever sent {}."
    other_fate = EventOutcome.DISMISSED
    other_advice = (
        "Dismissed, and so not suppressed: {:,}. Find them in the Inbox, and add any that asks to stop"
        " under Suppressions."
    )

    def decide(self, ids: list[UUID], address: str) -> int:
        try:
            return replies.suppress(ids, by=self.actor, address=address)
        except Refused as refusal:
            raise Refused(f"{refusal.message} Nothing was changed.") from None


class DismissRepliesView(DecideRepliesView):
    done = "Dismissed {}."
    other_fate = EventOutcome.HONOURED
    other_advice = "Suppressed: {:,}. If that is wrong, lift it under Suppressions."

    def decide(self, ids: list[UUID], address: str) -> int:
        return replies.dismiss(ids, by=self.actor)


@requires(Permission.ANYONE)
@csrf_exempt
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """Link scanners fetch this page, so only a POST changes anything. Mail programs post with no form (RFC 8058)."""
    attempt = unsubscribe_links.attempt_for(token)
    if attempt and request.method == "POST":
        unsubscribe_links.unsubscribe(attempt)
    context = {"known": bool(attempt), "done": attempt and unsubscribe_links.is_unsubscribed(attempt)}
    return render(request, "inbox/unsubscribe.html", context, status=200 if attempt else 404)
