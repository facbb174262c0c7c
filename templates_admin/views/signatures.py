"""Approving, requesting changes and rejecting. Every approval asks for the credential again."""

import time
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.authentication import get_authentication_records
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode

from notifications.accounts.context import public_url, signed_in
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals
from notifications.core.errors import Refused
from notifications.core.forms import posted, refusals_as_messages, refusals_shown_on
from notifications.core.permissions import Permission, requires
from templates_admin import reviewers
from templates_admin.views.base import confirm, find_revision, revision_url

_PENDING = "pending_signature"
_PATIENCE_SECONDS = 600
_WORDS = {
    Meaning.APPROVED: (
        "Approve",
        "You sign that this wording, its sender, its data fields and its delivery policy may be used. Your name,"
        " the time and the revision's hash go on the record. Next, you confirm that it is you.",
    ),
    Meaning.CHANGES_REQUESTED: ("Request changes to", "It goes back to its author, who can submit it again."),
    Meaning.REJECTED: (
        "Reject",
        "It will never be used, and the next draft starts from the revision before it.",
    ),
}


class SignatureForm(forms.Form):
    seen_hash = forms.CharField(widget=forms.HiddenInput)
    comment = forms.CharField(
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        error_messages={"required": "Tell the author why."},
    )


@requires(Permission.APPROVE_TEMPLATES)
def sign(request: HttpRequest, key: str, number: int, meaning: Meaning) -> HttpResponse:
    revision, person = find_revision(key, number), signed_in(request)
    form = SignatureForm(posted(request), initial={"seen_hash": revision.hash})
    if meaning == Meaning.APPROVED:
        form.fields["comment"].required, form.fields["comment"].label = False, "Comment (optional)"
    obstacle = approvals.why_cannot_sign(revision, person, meaning)
    if not obstacle and form.is_valid():
        with refusals_shown_on(form):
            if meaning == Meaning.APPROVED:
                return _ask_for_credential(request, revision, form.cleaned_data)
            approvals.sign(revision, meaning=meaning, **form.cleaned_data, by=person)
            messages.success(request, "Your decision is on the record.")
            return redirect(revision_url(revision))
    verb, consequence = _WORDS[meaning]
    return confirm(
        request,
        heading=f"{verb} {revision.title}",
        consequence=consequence,
        obstacle=obstacle,
        verb=verb.removesuffix(" to"),
        kind="danger" if meaning == Meaning.REJECTED else "primary",
        form=form,
        back=revision_url(revision),
    )


@requires(Permission.WRITE_TEMPLATES)
def confirm_push(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision, person, form = find_revision(key, number), signed_in(request), forms.Form(posted(request))
    is_theirs = revision.submitted_by == person and approvals.is_unconfirmed_push(revision)
    if form.is_valid():
        with refusals_shown_on(form):
            approvals.confirm_push(revision, by=person)
            reviewers.notify(revision, public_url(request, revision_url(revision)))
            messages.success(request, f"{revision.title} now waits for approval.")
            return redirect(revision_url(revision))
    return confirm(
        request,
        heading=f"Is revision {revision.number} of {revision.template.name} your change?",
        consequence="It was pushed from the command line in your name. If someone else wrote it, do not confirm:"
        " they could then approve their own wording.",
        obstacle="" if is_theirs else "This revision does not wait for your confirmation.",
        verb="It is my change",
        form=form,
        back=revision_url(revision),
    )


def _ask_for_credential(request: HttpRequest, revision: Revision, signed: dict[str, Any]) -> HttpResponse:
    methods = get_adapter().get_reauthentication_methods(request.user)
    if not methods:
        raise Refused("Your account has no password or second factor to sign with.")
    finish = reverse("finish-approval", args=[revision.template.key, revision.number])
    request.session[_PENDING] = {
        "label": str(revision),
        "title": revision.title,
        "asked_at": time.time(),
        "next": finish,
        "signed": signed,
    }
    return redirect(f"{methods[0]['url']}?{urlencode({'next': finish})}")


def _gave_credential_since(request: HttpRequest, asked_at: float) -> bool:
    """One given earlier does not count, however recent: each signature has its own."""
    records = get_authentication_records(request, request.user)
    fresh = time.time() - asked_at < _PATIENCE_SECONDS
    return fresh and any(record.get("reauthenticated") and record["at"] >= asked_at for record in records)


@requires(Permission.APPROVE_TEMPLATES)
def finish_approval(request: HttpRequest, key: str, number: int) -> HttpResponse:
    """Where re-authentication returns to. It only completes what this session has already posted."""
    revision, pending = find_revision(key, number), request.session.pop(_PENDING, None)
    with refusals_as_messages(request):
        if not (
            pending
            and pending["label"] == str(revision)
            and _gave_credential_since(request, pending["asked_at"])
        ):
            raise Refused("Nothing was signed. Choose Approve, then confirm that it is you.")
        approvals.sign(revision, meaning=Meaning.APPROVED, **pending["signed"], by=signed_in(request))
        messages.success(request, f"You approved revision {revision.number}.")
    return redirect(revision_url(revision))
