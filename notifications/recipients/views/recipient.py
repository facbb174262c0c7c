from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.addresses import mask
from notifications.core.enums import Status
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.ids import parse_id
from notifications.core.labels import CHANNELS
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, has, requires
from notifications.ledger import actions
from notifications.ledger.forms import DecisionForm
from notifications.ledger.rules import duties
from notifications.recipients import bulk_copies, selectors
from notifications.recipients.summaries import NoticeSummary, summarise
from notifications.suppression.models import Suppression
from notifications.suppression.selectors import matching, with_addresses

MOST_AT_ONCE = 100


class MissedForm(DecisionForm):
    notices = forms.MultipleChoiceField(
        error_messages={
            "required": "Tick at least one notice.",
            "invalid_choice": "One of these can no longer be sent, or has been. Nothing was done, so look again.",
        }
    )

    # Or the reason would take the focus, and scroll past the list.
    field_order = ["notices"]


def _is_wanted(entry: NoticeSummary) -> bool:
    """What failed may fail again, and what is optional may be what they opted out of."""
    never_left = not any(each.sent_at for member in duties.members(entry.notice) for each in member.attempts)
    is_suppressed = entry.notice.status == Status.SUPPRESSED and (entry.notice.duty is None or never_left)
    return is_suppressed and entry.notice.policy.category != "optional"


@requires(Permission.SEND_COPIES)
def send_missed(request: HttpRequest, key: UUID) -> HttpResponse:
    by = signed_in(request).actor
    ids = selectors.missed_by(key, MOST_AT_ONCE + 1)
    entries = summarise(ids[:MOST_AT_ONCE], by, missed=True)
    sendable = {str(entry.notice.id): entry for entry in entries if not entry.obstacle}
    form = MissedForm(
        posted(request), initial={"notices": [pk for pk, entry in sendable.items() if _is_wanted(entry)]}
    )
    field = form.fields["notices"]
    assert isinstance(field, forms.ChoiceField)
    field.choices = [(pk, pk) for pk in sendable]
    if form.is_valid():
        with refusals_shown_on(form):
            arguments = form.arguments()
            chosen = [sendable[pk] for pk in arguments.pop("notices")]
            copies = actions.send_copies(
                {e.notice.id: e.open_channels[0] for e in chosen}, by=by, missed=True, **arguments
            )
            messages.success(request, f"{len(copies)} cop{pluralize(copies, 'y is,ies are')} queued.")
            return redirect("recipient", key)
    context = {
        "key": key,
        "form": form,
        "rows": [(entry, str(entry.notice.id) in form["notices"].value()) for entry in entries],
        "any_sendable": bool(sendable),
        "most": MOST_AT_ONCE if len(ids) > MOST_AT_ONCE else None,
    }
    return render(request, "recipients/missed.html", context)


class CopyForm(DecisionForm):
    channel = forms.ChoiceField(label="Send it to", required=False)

    field_order = ["channel"]


def _suppressions(keys: set[UUID | None]) -> list[tuple[Suppression, str]]:
    rows = list(Suppression.objects.filter(recipient_key__in=list(filter(None, keys))).order_by("-id"))
    return [(row, mask(address) if address else "Erased") for row, address in with_addresses(rows)]


@requires(Permission.VIEW_NOTICES)
def recipient(request: HttpRequest, key: UUID) -> HttpResponse:
    theirs = selectors.notices_of(key)
    page = page_of(theirs.values_list("id", named=True), request)
    entries = summarise([row.id for row in page.rows], signed_in(request).actor)
    keys = {key, *(each for e in entries for each in (e.notice.email_key, e.notice.sms_key))}
    suppressions = _suppressions(keys) if has(request, Permission.VIEW_SUPPRESSIONS) else []
    addresses = [address for entry in entries for address in entry.addresses.values()]
    searched = [a for e in entries for c, a in e.addresses.items() if e.notice.recipient_key(c) == key]
    context: dict[str, Any] = {
        "key": key,
        "page": page,
        "entries": entries,
        "title": next(iter([*searched, *addresses, *(address for _, address in suppressions)]), ""),
        "addresses": dict.fromkeys(addresses),
        "missed": len(selectors.missed_by(key, MOST_AT_ONCE + 1)),
        "most": MOST_AT_ONCE,
        "suppressions": suppressions,
        "blocks": list(matching().filter(id__in=[row.id for row, _ in suppressions])),
    }
    return render(request, "recipients/recipient.html", context)


def _risk_of_copying(entry: NoticeSummary) -> str:
    if entry.sent_afresh_as:
        risk = "It has already been copied once, so the recipient may end up with two."
    elif not duties.never_arrived(entry.notice):
        risk = "The recipient may end up with both."
    else:
        risk = "The first did not arrive."
    if entry.notice.needs_attachments:
        risk += " A text message goes without the attachments, so it does not count as telling them."
    if entry.not_before:
        risk += f" It is scheduled, so the copy waits until {entry.not_before}."
    return risk


@requires(Permission.SEND_COPIES)
def send_copy(request: HttpRequest, pk: UUID) -> HttpResponse:
    form = CopyForm(posted(request))
    entry = next(iter(summarise([pk], signed_in(request).actor)), None)
    if entry is None:
        raise Http404
    notice = entry.notice
    channels = entry.open_channels
    field = form.fields["channel"]
    assert isinstance(field, forms.ChoiceField)
    field.choices = [(channel, f"{CHANNELS[channel]}: {entry.way(channel)}") for channel in channels]
    key = parse_id(request.GET.get("recipient", "")) or notice.recipient_key(notice.channels[0])
    back = reverse("recipient", args=[key])
    if channels and not entry.obstacle and form.is_valid():
        with refusals_shown_on(form):
            arguments = form.arguments()
            channel = arguments.pop("channel") or channels[0]
            actions.send_copies({pk: channel}, by=signed_in(request).actor, **arguments)
            messages.success(request, "A copy is queued.")
            return redirect(back)
    context = {
        "form": form,
        "heading": f"Send a copy of “{entry.name}”",
        "consequence": "It goes as a new notice with the very content that was stored for the first, dates and"
        f" amounts included. {_risk_of_copying(entry)}",
        "obstacle": entry.obstacle,
        "verb": "Send a copy",
        "back": back,
    }
    return render(request, "console/confirm.html", context)


@requires(Permission.SETTLE_CASES)
def send_suppressed(request: HttpRequest) -> HttpResponse:
    person, query, form = signed_in(request), request.GET.dict(), DecisionForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect("job", bulk_copies.start(query, person, **form.arguments()).id)
    context = {"form": form, "preview": bulk_copies.preview(query, person.actor)}
    return render(request, "recipients/suppressed.html", context)
