"""Cancelling a notice that is waiting to be sent."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.content import naming
from notifications.core.forms import ReasonForm, posted
from notifications.core.permissions import Permission, requires
from notifications.ledger.actions.cancelling import cancel_waiting, is_waiting
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties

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
        "heading": f"Cancel this “{naming.of(notice.revision_id).template.name}” notice?",
        "consequence": _OF_A_COPY if duties.is_copy(notice) else _OF_A_DUTY,
        "obstacle": "" if is_waiting(notice) else "Nothing of this notice is waiting to be sent.",
        "verb": "Cancel the notice",
        "way_out": "Keep it",
        "kind": "danger",
        "back": reverse("notice", args=[pk]),
    }
    return render(request, "console/confirm.html", context)
