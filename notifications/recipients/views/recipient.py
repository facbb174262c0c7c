from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.addresses import mask
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.ids import parse_id
from notifications.core.labels import CHANNELS
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, has, requires
from notifications.ledger import actions
from notifications.ledger.forms import DecisionForm
from notifications.ledger.rules import duties
from notifications.recipients import catching_up, selectors
from notifications.recipients.entries import Entry, entries_for
from notifications.recipients.views.missed import MOST_AT_ONCE
from notifications.suppression.models import Suppression
from notifications.suppression.selectors import matching, with_addresses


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
    entries = entries_for([row.id for row in page.rows], signed_in(request).actor)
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


def _risk_of_copying(entry: Entry) -> str:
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
    entry = next(iter(entries_for([pk], signed_in(request).actor)), None)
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
            return redirect("job", catching_up.start(query, person, **form.arguments()).id)
    context = {"form": form, "preview": catching_up.preview(query, person.actor)}
    return render(request, "recipients/suppressed.html", context)
