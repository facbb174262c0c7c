"""Cancelling a notice that is waiting to be sent."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.console.access import Permission, requires
from notifications.console.forms import ReasonForm, posted
from notifications.content import naming
from notifications.ledger.actions.cancelling import cancel, cancelled_in_time, is_waiting
from notifications.ledger.book import read_notices


@requires(Permission.SETTLE_CASES)
def cancel_notice(request: HttpRequest, pk: UUID) -> HttpResponse:
    notice = read_notices([pk]).get(pk)
    if notice is None:
        raise Http404
    form = ReasonForm(posted(request))
    if is_waiting(notice) and form.is_valid():
        after = cancel([pk], by=signed_in(request).actor, note=form.cleaned_data["reason"])[pk]
        if cancelled_in_time(after):
            messages.success(request, "The notice is cancelled. Nothing reached the recipient.")
        else:
            messages.error(request, "Nothing more is sent, but an earlier attempt may have arrived.")
        return redirect("notice", pk)
    context = {
        "form": form,
        "heading": f"Cancel this “{naming.of(notice.revision_id).template.name}” notice?",
        "consequence": "It is not sent, and nor is any retry, fallback or waiting copy. This cannot be undone:"
        " to send it after all, its caller must post it under a new key.",
        "obstacle": "" if is_waiting(notice) else "Nothing of this notice is waiting to be sent.",
        "verb": "Cancel the notice",
        "way_out": "Keep it",
        "kind": "danger",
        "back": reverse("notice", args=[pk]),
    }
    return render(request, "console/confirm.html", context)
