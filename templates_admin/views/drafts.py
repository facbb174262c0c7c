"""Submitting or discarding a draft."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import public_url, signed_in
from notifications.content import selectors
from notifications.content.checks.problems import cautions, find_problems, optional_but_needed
from notifications.content.models import Draft, Revision
from notifications.content.services import drafts
from notifications.content.services.drafts import working_copy
from notifications.core.errors import Refused
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from templates_admin import preview, reviewers
from templates_admin.comparison import documents
from templates_admin.views.base import confirm, find_template, revision_url, sent_back


class DraftForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)

    def version_of(self, draft: Draft) -> int:
        """The draft's version, provided that it is the draft which the page showed."""
        if self.cleaned_data["seen"] != draft.document.hash:
            self.data = {**{name: self.data.get(name) for name in self.fields}, "seen": draft.document.hash}
            raise Refused(
                f"{draft.saved_by.name} changed the draft after you opened this page. Look at it again."
            )
        return draft.version


class SubmitForm(DraftForm):
    summary = forms.CharField(
        label="What changed, and why",
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Approvers read this first.",
    )


def _submitted(revision: Revision, told: int) -> str:
    short = revision.approvals_needed - len(reviewers.eligible(revision))
    if short > 0:
        return (
            f"Revision {revision.number} is submitted, but too few people can approve it. Ask an admin to give the"
            f" approver role to {short} more who did not change it."
        )
    return f"Revision {revision.number} is submitted. " + (
        f"Approvers told by email: {told}." if told else "It is under Approvals."
    )


@requires(Permission.WRITE_TEMPLATES)
def submit(request: HttpRequest, key: str) -> HttpResponse:
    template = find_template(key)
    document, draft = working_copy(template)
    if draft is None:
        messages.error(request, "There is no draft to submit: nothing has changed since the last revision.")
        return redirect("template", key)
    form = SubmitForm(posted(request), initial={"seen": document.hash})
    if form.is_valid():
        with refusals_shown_on(form), transaction.atomic():
            revision = drafts.submit_draft(
                template,
                version=form.version_of(draft),
                summary=form.cleaned_data["summary"],
                by=signed_in(request),
            )
            told = reviewers.notify(revision, public_url(request, revision_url(revision)))
            messages.success(request, _submitted(revision, told))
            return redirect(revision_url(revision))
    problems = preview.locate(find_problems(document), document)
    in_use = template.released.document if template.released else None
    changes = None if problems else documents.compare(in_use, document)
    context: dict[str, Any] = {"template": template, "form": form, "problems": problems, "changes": changes}
    context |= sent_back(selectors.starting_point(template))
    context["needed"] = [] if problems else optional_but_needed(document)
    context["cautions"] = [] if problems else cautions(document)
    return render(request, "templates_admin/submit.html", context)


@requires(Permission.WRITE_TEMPLATES)
def discard(request: HttpRequest, key: str) -> HttpResponse:
    template = find_template(key)
    document, draft = working_copy(template)
    if draft is None:
        return redirect("template", key)
    form = DraftForm(posted(request), initial={"seen": document.hash})
    if form.is_valid():
        with refusals_shown_on(form):
            drafts.discard_draft(template, version=form.version_of(draft), by=signed_in(request))
            messages.success(request, "The draft is discarded.")
            return redirect("template", key)
    return confirm(
        request,
        heading=f"Discard the draft of {template.name}?",
        consequence=f"{draft.saved_by.name} saved it last. Everything since the last revision is lost.",
        verb="Discard the draft",
        kind="danger",
        form=form,
        back=reverse("template", args=[key]),
    )
