"""A recipient's page, and the pages that send copies of their notices."""

from functools import cached_property
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.action_views import ActionView
from notifications.core.audit import services as audit
from notifications.core.ids import parse_id
from notifications.core.labels import CHANNELS
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, has, requires
from notifications.jobs.models import LongJob
from notifications.ledger import actions
from notifications.ledger.forms import DecisionForm
from notifications.ledger.models import Notice
from notifications.ledger.recipients import Recipient
from notifications.ledger.timeline.next_step import pause_note
from notifications.recipients import bulk_copies, selectors
from notifications.recipients.forms import CopyForm, MissedForm
from notifications.recipients.overview import Overview
from notifications.recipients.summaries import RecipientNotice, summarise

MOST_AT_ONCE = 100
_CARDS_ON_A_PAGE = 20


@requires(Permission.VIEW_NOTICES)
def recipient(request: HttpRequest, key: UUID) -> HttpResponse:
    person, actor = Recipient(key), signed_in(request).actor
    audit.record_lookup(actor, [key], audit.Via.PAGE)
    overview = Overview(person, in_full="full" in request.GET)
    page = page_of(
        Notice.objects.values_list("id", named=True), request, any_of=person.conditions, size=_CARDS_ON_A_PAGE
    )
    context: dict[str, Any] = {
        "key": key,
        "person": overview,
        "page": page,
        "entries": summarise([row.id for row in page.rows], actor),
        "missed": len(selectors.missed_by(person, MOST_AT_ONCE + 1))
        if has(request, Permission.SEND_COPIES)
        else 0,
        "most": MOST_AT_ONCE,
    }
    return render(request, "recipients/recipient.html", context)


class SendCopyView(ActionView):
    """The service refuses if another copy was sent after the form's `as_of`."""

    permission, form_class = Permission.SEND_COPIES, CopyForm
    heading, verb = "Send a copy of “{object.name}”", "Send a copy"
    consequence = (
        "It goes as a new notice with the very content that was stored for the first, dates and amounts included."
        " {object.risk_of_copying}"
    )

    def get_object(self) -> RecipientNotice:
        if found := summarise([self.kwargs["pk"]], self.actor):
            return found[0]
        raise Http404

    def get_back_url(self) -> str:
        notice = self.object.notice
        key = parse_id(self.request.GET.get("recipient", "")) or notice.recipient_key(notice.channels[0])
        return reverse("recipient", args=[key])

    def get_obstacle(self) -> str:
        entry: RecipientNotice = self.object
        return entry.obstacle or ("" if entry.open_channels else "None of its addresses can be sent to.")

    def get_form_kwargs(self) -> dict[str, Any]:
        channels = {
            each: f"{CHANNELS[each]}: {self.object.destination(each)}" for each in self.object.open_channels
        }
        return super().get_form_kwargs() | {"channels": channels}

    def act(self, form: CopyForm) -> None:
        arguments = form.arguments()
        channel = arguments.pop("channel") or self.object.open_channels[0]
        copies = actions.send_copies({self.kwargs["pk"]: channel}, by=self.actor, **arguments)
        messages.success(self.request, f"A copy is queued.{pause_note(copies)}")


class SendMissedView(ActionView):
    """Sends copies of the ticked notices. The form refuses one that is no longer missed."""

    permission, form_class, back = Permission.SEND_COPIES, MissedForm, "recipient"
    template_name = "recipients/missed.html"

    @cached_property
    def missed(self) -> list[UUID]:
        return selectors.missed_by(Recipient(self.kwargs["key"]), MOST_AT_ONCE + 1)

    @cached_property
    def entries(self) -> list[RecipientNotice]:
        return summarise(self.missed[:MOST_AT_ONCE], self.actor, missed=True)

    @cached_property
    def sendable(self) -> dict[str, RecipientNotice]:
        return {str(entry.notice.id): entry for entry in self.entries if not entry.obstacle}

    def get_initial(self) -> dict[str, Any]:
        return {"notices": [pk for pk, entry in self.sendable.items() if entry.is_worth_resending]}

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"notice_ids": list(self.sendable)}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        ticked = kwargs["form"]["notices"].value()
        return super().get_context_data(**kwargs) | {
            "key": self.kwargs["key"],
            "rows": [(entry, str(entry.notice.id) in ticked) for entry in self.entries],
            "any_sendable": bool(self.sendable),
            "most": MOST_AT_ONCE if len(self.missed) > MOST_AT_ONCE else None,
        }

    def act(self, form: MissedForm) -> None:
        arguments = form.arguments()
        chosen = [self.sendable[pk] for pk in arguments.pop("notices")]
        channels = {entry.notice.id: entry.open_channels[0] for entry in chosen}
        copies = actions.send_copies(channels, by=self.actor, missed=True, **arguments)
        messages.success(
            self.request, f"{len(copies)} cop{pluralize(copies, 'y is,ies are')} queued.{pause_note(copies)}"
        )


class SendSuppressedView(ActionView):
    """Previews, and then starts, copies of the suppressed notices that the query's filters match."""

    permission, form_class, back = Permission.SETTLE_CASES, DecisionForm, "notices"
    template_name = "recipients/suppressed.html"

    def get_state(self) -> object:
        """The preview is out of date once anyone has started such a job."""
        return LongJob.objects.filter(kind=bulk_copies.JOB).order_by("id").last()

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            preview=bulk_copies.preview(self.request.GET.dict(), self.actor), **kwargs
        )

    def act(self, form: DecisionForm) -> HttpResponse:
        return redirect("job", bulk_copies.start(self.request.GET.dict(), self.person, **form.arguments()).id)
