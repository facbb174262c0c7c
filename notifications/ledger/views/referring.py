"""Opening a case on a notice whose submission is still being checked."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.core.forms import ReasonForm, posted
from notifications.core.permissions import Permission, requires
from notifications.ledger.actions.referring import can_be_referred, refer
from notifications.ledger.locked_notices import read_notices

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
