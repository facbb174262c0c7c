"""Approving, requesting changes, rejecting, and confirming a push. Every approval asks for a credential again."""

import time
from typing import Any

from allauth.account.adapter import get_adapter
from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode

from notifications.accounts.context import public_url, signed_in
from notifications.accounts.sessions import last_confirmed_at
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals
from notifications.core.errors import Refused
from notifications.core.permissions import Permission, requires
from templates_admin import reviewers
from templates_admin.views.base import RevisionActionView, find_revision, revision_url

_PENDING = "pending_signature"
_PENDING_SECONDS = 600


class SignatureForm(forms.Form):
    seen_hash = forms.CharField(widget=forms.HiddenInput)
    comment = forms.CharField(
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        error_messages={"required": "Tell the author why."},
    )


class ApprovalForm(SignatureForm):
    comment = forms.CharField(
        label="Comment (optional)", required=False, max_length=2000, widget=forms.Textarea({"rows": 3})
    )


class SignView(RevisionActionView):
    permission = Permission.APPROVE_TEMPLATES
    form_class: type[SignatureForm] = SignatureForm
    success_message = "Your decision is on the record."
    meaning: Meaning

    def get_initial(self) -> dict[str, Any]:
        return {"seen_hash": self.object.hash}

    def get_obstacle(self) -> str:
        return approvals.why_cannot_sign(self.object, self.person, self.meaning)

    def act(self, form: SignatureForm) -> HttpResponse | None:
        approvals.sign(self.object, meaning=self.meaning, **form.cleaned_data, by=self.person)
        return None


class RequestChangesView(SignView):
    meaning = Meaning.CHANGES_REQUESTED
    heading, verb = "Request changes to {object.title}", "Request changes"
    consequence = "It goes back to its author, who can submit it again."


class RejectView(SignView):
    meaning = Meaning.REJECTED
    heading, verb, kind = "Reject {object.title}", "Reject", "danger"
    consequence = "It will never be used, and the next draft starts from the revision before it."


class ApproveView(SignView):
    """Keeps the approval in the session and asks for the credential. `finish_approval` then signs."""

    meaning = Meaning.APPROVED
    form_class = ApprovalForm
    heading, verb = "Approve {object.title}", "Approve"
    consequence = (
        "You sign that this wording, its sender, its data fields and its delivery policy may be used. Your name,"
        " the time and the revision's hash go on the record. Next, you confirm that it is you."
    )

    def act(self, form: SignatureForm) -> HttpResponse:
        return _ask_for_credential(self.request, self.object, form.cleaned_data)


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
    """A credential given before this approval was posted does not count, however recent."""
    fresh = time.time() - asked_at < _PENDING_SECONDS
    return fresh and last_confirmed_at(request) >= asked_at


@requires(Permission.APPROVE_TEMPLATES)
def finish_approval(request: HttpRequest, key: str, number: int) -> HttpResponse:
    """Where re-authentication returns to. It only completes what this session has already posted."""
    revision, pending = find_revision(key, number), request.session.pop(_PENDING, None)
    try:
        if not (
            pending
            and pending["label"] == str(revision)
            and _gave_credential_since(request, pending["asked_at"])
        ):
            if revision.signatures.filter(person=signed_in(request)).exists():
                raise Refused("You have already signed this revision.")
            raise Refused("Nothing was signed. Choose Approve, then confirm that it is you.")
        approvals.sign(revision, meaning=Meaning.APPROVED, **pending["signed"], by=signed_in(request))
        messages.success(request, f"You approved revision {revision.number}.")
    except Refused as refusal:
        messages.error(request, refusal.message)
    return redirect(revision_url(revision))


class ConfirmPushView(RevisionActionView):
    permission = Permission.WRITE_TEMPLATES
    heading, verb = "Is revision {object.number} of {object.template.name} your change?", "It is my change"
    consequence = (
        "It was pushed from the command line in your name. If someone else wrote it, do not confirm: they could"
        " then approve their own wording."
    )
    success_message = "{object.title} now waits for approval."

    def get_obstacle(self) -> str:
        is_theirs = self.object.submitted_by == self.person and approvals.is_unconfirmed_push(self.object)
        return "" if is_theirs else "This revision does not wait for your confirmation."

    @transaction.atomic
    def act(self, form: forms.Form) -> None:
        approvals.confirm_push(self.object, by=self.person)
        reviewers.notify(self.object, public_url(self.request, revision_url(self.object)))
