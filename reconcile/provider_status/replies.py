"""Reading the replies that may ask to stop, and deciding them."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.core.addresses import mask
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.suppression import selectors
from reconcile.inbox import replies
from reconcile.inbox.models import Fate, InboundEvent

_DECIDED_OTHERWISE = {
    Fate.DISMISSED: " Dismissed, and so not suppressed: {:,}. Find them in the Inbox, and add any that asks to stop"
    " under Suppressions.",
    Fate.HONOURED: " Suppressed: {:,}. If that is wrong, lift it under Suppressions.",
}


def described(events: list[InboundEvent], *, revealed: bool) -> list[dict[str, Any]]:
    keys = [each.recipient_key for each in events if each.recipient_key]
    suppressed = set(
        selectors.active().filter(recipient_key__in=keys).values_list("recipient_key", flat=True)
    )
    return [
        {
            "item": item,
            "erased": event is None,
            "sender": (sender or event.address if revealed else sender and mask(sender)) if event else "",
            "text": event.text if event and revealed else "",
            "suppressed": item.recipient_key in suppressed,
        }
        for item, sender, event in replies.decrypt(events)
    ]


def _show(request: HttpRequest, *, revealed: bool) -> HttpResponse:
    page = page_of(replies.waiting(), request, newest_first=False)
    if revealed:
        replies.record_reveal(page.rows, by=signed_in(request).actor)
    context = {
        "page": page,
        "rows": described(page.rows, revealed=revealed),
        "count": replies.waiting().count(),
        "revealed": revealed,
    }
    return render(request, "sources/replies.html", context)


@requires(Permission.VIEW_CASES)
def waiting(request: HttpRequest) -> HttpResponse:
    return _show(request, revealed=False)


@requires(Permission.REVEAL)
def reveal(request: HttpRequest) -> HttpResponse:
    # The pager's links from a revealed page come here too, and lead to a masked one.
    return _show(request, revealed=request.method == "POST")


def _chosen(request: HttpRequest) -> list[UUID]:
    return list({key for text in request.POST.getlist("id") if (key := parse_id(text))})


def _report(request: HttpRequest, ids: list[UUID], decided: int, done: str, other: Fate) -> HttpResponse:
    """`other` is the decision that this person did not choose."""
    if decided:
        messages.success(request, done.format(f"{decided:,} repl{pluralize(decided, 'y,ies')}"))
    if not ids:
        messages.error(request, "Select at least one reply.")
    elif decided < len(ids):
        otherwise = InboundEvent.objects.filter(id__in=ids, fate=other).count()
        advice = _DECIDED_OTHERWISE[other].format(otherwise) if otherwise else ""
        messages.warning(request, f"Already decided, and left as that was: {len(ids) - decided:,}.{advice}")
    return redirect("replies")


@requires(Permission.CHANGE_SUPPRESSIONS)
@require_POST
def suppress(request: HttpRequest) -> HttpResponse:
    ids = _chosen(request)
    try:
        decided = replies.suppress(ids, by=signed_in(request).actor, address=request.POST.get("address", ""))
    except Refused as refusal:
        messages.error(request, f"{refusal.message} Nothing was changed.")
        return redirect("arrival", ids[0]) if len(ids) == 1 else redirect("replies")
    return _report(request, ids, decided, "Suppressed whoever sent {}.", Fate.DISMISSED)


@requires(Permission.CHANGE_SUPPRESSIONS)
@require_POST
def dismiss(request: HttpRequest) -> HttpResponse:
    ids = _chosen(request)
    decided = replies.dismiss(ids, by=signed_in(request).actor)
    return _report(request, ids, decided, "Dismissed {}.", Fate.HONOURED)
