"""A draft as a whole: submitting it, discarding it, and its history of versions."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import public_url
from notifications.content import attachment_storage, selectors
from notifications.content.checks.problems import Problem, cautions, optional_but_needed
from notifications.content.document import Document
from notifications.content.models import Draft, DraftVersion, Revision, Template
from notifications.content.services import drafts, templates
from notifications.content.shared.selectors import with_current
from notifications.core.pagination import PAGE_SIZE
from notifications.core.permissions import Permission, requires
from templates_admin import preview, reviewers
from templates_admin.comparison.documents import compare
from templates_admin.forms.conflicts import box_name
from templates_admin.views.base import (
    TemplateActionView,
    change_request_context,
    find_template,
    revision_url,
    withdrawal_reason,
)


def starting_point_context(template: Template) -> dict[str, Any]:
    """The revision that the draft follows, with why it was withdrawn or sent back."""
    start = selectors.starting_point(template)
    return {"start": start, "withdrawal_reason": withdrawal_reason(start), **change_request_context(start)}


class DraftActionView(TemplateActionView):
    """A form that acts only on the draft which its page showed."""

    permission = Permission.WRITE_TEMPLATES

    @cached_property
    def working_copy(self) -> tuple[Document, Draft | None]:
        return drafts.working_copy(self.object)

    @property
    def document(self) -> Document:
        return self.working_copy[0]

    @property
    def draft(self) -> Draft | None:
        return self.working_copy[1]

    @property
    def draft_version(self) -> int:
        return self.draft.version if self.draft else 0

    def get_state(self) -> object:
        return self.document.hash, self.draft_version

    def form_stale(self, form: Any, changed: set[str]) -> HttpResponse:
        if self.obstacle or not self.draft:
            return super().form_stale(form, changed)
        who = self.draft.saved_by.name
        return self.refuse(form, f"{who} changed the draft after you opened this page. Look at it again.")


class SubmitForm(forms.Form):
    summary = forms.CharField(
        label="What changed, and why",
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Approvers read this first.",
    )


class SubmitView(DraftActionView):
    form_class = SubmitForm
    heading = "Submit {object.name} for approval"
    # Those that only submitting found.
    problems: list[Problem] | None = None

    @cached_property
    def document(self) -> Document:
        """With the clauses and the layout that submitting would put in."""
        return with_current(self.working_copy[0])

    def get_state(self) -> object:
        return {"draft": (self.working_copy[0].hash, self.draft_version), "shared": self.document.hash}

    def form_stale(self, form: Any, changed: set[str]) -> HttpResponse:
        if changed == {"shared"} and not self.obstacle:
            return self.refuse(
                form,
                "A clause or the layout that it uses changed after you opened this page. Look at it again.",
            )
        return super().form_stale(form, changed)

    def get_obstacle(self) -> str:
        return (
            "" if self.draft else "There is no draft to submit: nothing has changed since the last revision."
        )

    def get_template_names(self) -> list[str]:
        return super().get_template_names() if self.obstacle else ["templates_admin/submit.html"]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context, document = super().get_context_data(**kwargs), self.document
        if self.obstacle:
            return context
        if problems := self.problems or templates.problems_of(self.object, document):
            return context | {"problems": preview.locate(problems, document)}
        released = self.object.released
        return context | {
            "document": document,
            "changes": compare(released.document if released else None, document),
            "needed": optional_but_needed(document),
            "cautions": cautions(document),
            **starting_point_context(self.object),
        }

    @transaction.atomic
    def act(self, form: SubmitForm) -> HttpResponse:
        try:
            revision = drafts.submit_draft(
                self.object, version=self.draft_version, summary=form.cleaned_data["summary"], by=self.person
            )
        except templates.NotReady as refusal:
            self.problems = refusal.problems
            raise
        notified = reviewers.notify(revision, public_url(self.request, revision_url(revision)))
        messages.success(self.request, _submitted_message(revision, notified))
        return redirect(revision_url(revision))


def _submitted_message(revision: Revision, notified: int) -> str:
    lacking = revision.approvals_needed - len(reviewers.eligible(revision))
    if lacking > 0:
        return (
            f"Revision {revision.number} is submitted, but too few people can approve it. Ask an admin to give the"
            f" approver role to {lacking} more who did not change it."
        )
    return f"Revision {revision.number} is submitted. " + (
        f"Approvers told by email: {notified}." if notified else "It is under Approvals."
    )


class DiscardView(DraftActionView):
    heading, verb, kind = "Discard the draft of {object.name}?", "Discard the draft", "danger"
    success_message = "The draft is discarded."

    def get_obstacle(self) -> str:
        return "" if self.draft else "There is no draft: it has been submitted or discarded."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if self.draft:
            kwargs["consequence"] = (
                f"{self.draft.saved_by.name} saved it last. Everything since the last revision is lost, also from"
                " the draft history."
            )
        return super().get_context_data(**kwargs)

    def act(self, form: forms.Form) -> None:
        drafts.discard_draft(self.object, version=self.draft_version, by=self.person)


@requires(Permission.WRITE_TEMPLATES)
def history(request: HttpRequest, key: str) -> HttpResponse:
    template = find_template(key)
    versions = template.draft_versions.select_related("saved_by", "revision").order_by("-number")
    listed = versions.defer("document_json", "revision__document_json")
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "template": template,
        "draft": Draft.objects.filter(template=template).defer("document_json").first(),
        "page": page,
        "rows": [(each, [box_name(tuple(path)) for path in each.changed_paths]) for each in page],
    }
    return render(request, "templates_admin/history.html", context)


@requires(Permission.WRITE_TEMPLATES)
def version_detail(request: HttpRequest, key: str, number: int) -> HttpResponse:
    template = find_template(key)
    version = get_object_or_404(template.draft_versions, number=number)
    before = drafts.find_document(template, version.previous_hash)
    context = {
        "template": template,
        "version": version,
        "is_current": Draft.objects.filter(template=template, version=number).exists(),
        "changes": compare(before, version.document) if before and before.wording else None,
        "contents": compare(None, version.document),
    }
    return render(request, "templates_admin/version.html", context)


class RestoreView(DraftActionView):
    template_name = "templates_admin/restore.html"
    heading, verb = "Restore version {view.restored.number} of {object.name}?", "Restore it"
    success_message = "Version {view.restored.number} is restored."

    @cached_property
    def restored(self) -> DraftVersion:
        return get_object_or_404(self.object.draft_versions, number=self.kwargs["number"])

    def get_state(self) -> object:
        # The number of a discarded version is used again.
        return super().get_state(), self.restored.hash

    def get_obstacle(self) -> str:
        is_same = self.restored.hash == self.document.hash
        return "The editor already holds this version's content." if is_same else ""

    def get_back_url(self) -> str:
        return reverse("draft-history", args=[self.object.key])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        restored = self.restored.document
        missing = [
            f.name for f in restored.attachments if not attachment_storage.is_stored(self.object.pk, f.sha256)
        ]
        return super().get_context_data(
            version=self.restored, changes=compare(self.document, restored), missing_files=missing, **kwargs
        )

    def act(self, form: forms.Form) -> None:
        drafts.restore_version(self.restored, version=self.draft_version, by=self.person)
