"""Approving, requesting changes, rejecting, and confirming a push. Every approval asks for a credential again."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from notifications.accounts.context import public_url, signed_in
from notifications.accounts.models import Person
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals, releases
from notifications.core import submissions
from notifications.core.errors import Refused
from notifications.core.permissions import Permission, requires
from notifications.ledger.revisions import release
from templates_admin import reviewers
from templates_admin.views import credentials
from templates_admin.views.base import RevisionActionView, find_revision, revision_url
from templates_admin.views.release import BaseReleaseView, ReleaseFindings, ReleaseForm

_SIGNS = (
    "You sign that this wording, its sender, its data fields and its delivery policy may be used. Your name,"
    " the time and the revision's hash go on the record. Next, you confirm that it is you."
)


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


def _url(name: str, revision: Revision) -> str:
    return reverse(name, args=[revision.template.key, revision.number])


class ApproveView(SignView):
    """Keeps the approval and asks for the credential. `finish_approval` then signs."""

    meaning = Meaning.APPROVED
    form_class = ApprovalForm
    template_name = "templates_admin/approve.html"
    heading, verb, consequence = "Approve {object.title}", "Approve", _SIGNS

    def get_initial(self) -> dict[str, Any]:
        return credentials.kept(self.request, _url("finish-approval", self.object)) | super().get_initial()

    def act(self, form: SignatureForm) -> HttpResponse:
        revision, finish = self.object, _url("finish-approval", self.object)
        return credentials.ask(
            self.request, finish, title=revision.title, hash=revision.hash, entries=form.cleaned_data
        )


def _without_credential(request: HttpRequest, revision: Revision, button: str) -> HttpResponse:
    if revision.signatures.filter(person=signed_in(request)).exists():
        messages.error(request, "You have already signed this revision.")
    else:
        messages.error(request, f"Nothing was signed. Choose {button}, then confirm that it is you.")
    return redirect(revision_url(revision))


@requires(Permission.APPROVE_TEMPLATES)
def finish_approval(request: HttpRequest, key: str, number: int) -> HttpResponse:
    """Where re-authentication returns to. It only completes what this session has already posted."""
    revision = find_revision(key, number)
    if (entries := credentials.take(request)) is None:
        return _without_credential(request, revision, "Approve")
    try:
        approvals.sign(revision, meaning=Meaning.APPROVED, **entries, by=signed_in(request))
        messages.success(request, f"You approved revision {revision.number}.")
    except Refused as refusal:
        messages.error(request, refusal.message)
    return redirect(revision_url(revision))


def why_cannot_approve_and_release(revision: Revision, person: Person) -> str:
    if obstacle := approvals.why_cannot_sign(revision, person):
        return obstacle
    if not person.has_perm(Permission.RELEASE_TEMPLATES):
        return "You may approve it, but not release it."
    if not approvals.is_last_approval(revision):
        return "It needs two approvals. Approve it, and the second approver can release it."
    return ""


class ApproveAndReleaseForm(ReleaseForm, ApprovalForm):
    pass


class ApproveAndReleaseView(BaseReleaseView):
    """Runs the release's checks, and asks for the credential. `finish_approval_and_release` then does both."""

    permission = Permission.APPROVE_TEMPLATES
    form_class = ApproveAndReleaseForm
    template_name = "templates_admin/approve.html"
    heading, verb, consequence = "Approve and release {object.title}", "Approve and release", _SIGNS

    @property
    def finish_url(self) -> str:
        return _url("finish-approval-and-release", self.object)

    def get_obstacle(self) -> str:
        return why_cannot_approve_and_release(self.object, self.person)

    def get_initial(self) -> dict[str, Any]:
        entries = credentials.kept(self.request, self.finish_url)
        return entries | {"at": _time(entries), "seen_hash": self.object.hash}

    def act(self, form: ApproveAndReleaseForm) -> HttpResponse:
        revision, findings, entries = self.object, self.findings, form.cleaned_data
        assert findings
        if at := entries["at"]:
            releases.check_time(at)
        release.check_callers(revision, findings.trial, entries.get("override", ""))
        if findings.outdated and not entries.get("translation_reason"):
            raise Refused("Give a reason, or have the translation updated first.", field="translation_reason")
        return credentials.ask(
            self.request,
            self.finish_url,
            title=revision.title,
            hash=revision.hash,
            entries=entries | {"at": at and at.isoformat(), "state": submissions.hash_state(findings.state)},
            outcome="schedules its release" if at else "releases it now",
        )


def _time(entries: dict[str, Any]) -> datetime | None:
    return datetime.fromisoformat(entries["at"]) if entries.get("at") else None


def _approve_and_release(revision: Revision, entries: dict[str, Any], person: Person) -> None:
    if obstacle := why_cannot_approve_and_release(revision, person):
        raise Refused(obstacle)
    findings = ReleaseFindings(revision)
    if (entries["seen_hash"], entries["state"]) != (revision.hash, submissions.hash_state(findings.state)):
        raise Refused("Something changed after you opened the page. Check it, then try again.")
    reasons = {name: entries.get(name, "") for name in ("comment", "override", "translation_reason")}
    release.approve_and_release(
        [revision], **reasons, at=_time(entries), trials={revision.pk: findings.trial}, by=person
    )


@requires(Permission.APPROVE_TEMPLATES)
def finish_approval_and_release(request: HttpRequest, key: str, number: int) -> HttpResponse:
    """The checks run again, since anything may have changed while the credential was being typed."""
    # The lock that the template's forms take.
    with submissions.locked(key):
        revision = find_revision(key, number)
        if (entries := credentials.take(request)) is None:
            return _without_credential(request, revision, "Approve and release")
        try:
            _approve_and_release(revision, entries, signed_in(request))
        except Refused as refusal:
            credentials.keep(request, request.path, entries)
            messages.error(request, f"It was neither signed nor released. {refusal.message}")
            return redirect(_url("approve-and-release", revision))
    messages.success(
        request, f"Revision {number} is approved and {'scheduled' if entries['at'] else 'released'}."
    )
    return redirect("template", key)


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
