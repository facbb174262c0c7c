"""Telling approvers that this version renders a revision's samples differently, and letting them accept that."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from notifications.accounts.context import signed_in
from notifications.accounts.models import Person
from notifications.content import rendered_samples
from notifications.content.languages import language_name
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from templates_admin.comparison import word_diff
from templates_admin.views.base import confirm, find_revision, revision_url

_MOST_SHOWN = 30
_PARTS = {
    ("email", "subject"): "subject",
    ("email", "text"): "plain text",
    ("email", "html"): "HTML",
    ("email", "reply_to"): "address for replies",
    ("sms", "text"): "text message",
}


class AcceptanceForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)


def summary(revision: Revision, person: Person) -> dict[str, Any]:
    """The context of `desk/rendering_changes.html`."""
    record = rendered_samples.latest(revision.pk)
    # HTML last, since the plain text mostly shows the same change more readably.
    differences = sorted(rendered_samples.differences(record), key=lambda each: each.part == "html")
    shown = [
        (
            f"{each.sample}, {language_name(each.locale)}: {_PARTS.get((each.channel, each.part), each.part)}",
            each.part == "html",
            word_diff.as_html(word_diff.compare(each.before, each.after)),
        )
        for each in differences[:_MOST_SHOWN]
    ]
    return {
        "record": record,
        "was_approved": revision.signatures.filter(meaning=Meaning.APPROVED).exists(),
        "differences": shown,
        "not_shown": len(differences) - len(shown),
        "can_accept": not approvals.why_cannot_accept_rendering(revision, person),
    }


@requires(Permission.APPROVE_TEMPLATES)
def accept(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision, person = find_revision(key, number), signed_in(request)
    shown = summary(revision, person)
    form = AcceptanceForm(posted(request), initial={"seen": rendered_samples.fingerprint(shown["record"])})
    obstacle = approvals.why_cannot_accept_rendering(revision, person)
    if not obstacle and form.is_valid():
        with refusals_shown_on(form):
            approvals.accept_rendering(revision, **form.cleaned_data, by=person)
            messages.success(request, "How its samples render is on the record.")
            return redirect(revision_url(revision))
    return confirm(
        request,
        "templates_admin/accept_rendering.html",
        heading=f"Accept how {revision.title}, renders",
        rendering=shown,
        obstacle=obstacle,
        verb="Accept",
        form=form,
        back=revision_url(revision),
    )
