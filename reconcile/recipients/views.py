from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.console.access import Permission, has, requires
from notifications.console.forms import posted, refusals_shown_on
from notifications.console.paging import page_of
from notifications.console.words import CHANNELS
from notifications.content.models import Template
from notifications.foundation.ids import parse_id
from notifications.ledger import actions
from notifications.ledger.actions.following import obstacles_to_copying
from notifications.ledger.book import read_notices
from notifications.ledger.rules.records import Notice
from notifications.recipients.addresses import mask
from notifications.suppression.models import Suppression
from notifications.suppression.reading import with_addresses
from notifications.vault.lockers import open_lockers
from reconcile.recipients import finding, sentences
from reconcile.review.forms import DecisionForm


class CopyForm(DecisionForm):
    channel = forms.ChoiceField(label="Send it to", required=False)

    field_order = ["channel"]


@dataclass(frozen=True)
class Entry:
    notice: Notice
    name: str
    # Masked, by channel.
    addresses: dict[str, str]
    sentence: str
    obstacle: str


def _entries(request: HttpRequest, ids: list[UUID]) -> list[Entry]:
    notices, lockers = read_notices(ids), open_lockers(ids)
    templates = Template.objects.in_bulk({notice.template_id for notice in notices.values()})
    delivered_at = sentences.delivery_times(ids)
    obstacles = obstacles_to_copying(notices, signed_in(request).actor)
    entries = []
    for notice in reversed(notices.values()):
        name = templates[notice.template_id].name
        addresses = lockers[notice.id].label["to"] if notice.id in lockers else {}
        masked = {channel: mask(address) for channel, address in addresses.items()}
        sentence = sentences.sentence(notice, name, delivered_at)
        entries.append(Entry(notice, name, masked, sentence, obstacles[notice.id]))
    return entries


def _suppressions(keys: set[UUID | None]) -> list[tuple[Suppression, str]]:
    rows = list(Suppression.objects.filter(recipient_key__in=list(filter(None, keys))).order_by("-id"))
    return [(row, mask(address) if address else "Erased") for row, address in with_addresses(rows)]


@requires(Permission.VIEW_NOTICES)
def recipient(request: HttpRequest, key: UUID) -> HttpResponse:
    theirs = finding.notices_of(key)
    page = page_of(theirs.values_list("id", named=True), request)
    entries = _entries(request, [row.id for row in page.rows])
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
        "suppressions": suppressions,
        "blocked": any(not row.lifted_at for row, _ in suppressions),
    }
    return render(request, "recipients/recipient.html", context)


@requires(Permission.SEND_COPIES)
def send_copy(request: HttpRequest, pk: UUID) -> HttpResponse:
    form = CopyForm(posted(request))
    entry = next(iter(_entries(request, [pk])), None)
    if entry is None:
        raise Http404
    notice = entry.notice
    channels = [c for c in notice.channels if c not in notice.blocked and c in entry.addresses]
    field = form.fields["channel"]
    assert isinstance(field, forms.ChoiceField)
    field.choices = [(channel, f"{CHANNELS[channel]}: {entry.addresses[channel]}") for channel in channels]
    key = parse_id(request.GET.get("recipient", "")) or notice.recipient_key(notice.channels[0])
    back = reverse("recipient", args=[key])
    if not entry.obstacle and form.is_valid():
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
        " amounts included. The recipient may end up with both.",
        "obstacle": entry.obstacle,
        "verb": "Send a copy",
        "back": back,
    }
    return render(request, "console/confirm.html", context)
