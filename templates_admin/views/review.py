"""The approvals inbox, and a revision's page: what it changes, how it renders, and its comments."""

from functools import lru_cache
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from notifications.accounts.context import signed_in
from notifications.accounts.models import Person
from notifications.content import catalogue, integrity
from notifications.content.checks.problems import find_problems
from notifications.content.document import Document
from notifications.content.models import Meaning, Revision
from notifications.content.notes import notes_on
from notifications.content.services import approvals, releases
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, htmx_of, requires
from notifications.mailings import selectors
from notifications.mailings.uploads import services as uploads_services
from templates_admin import own_addresses, policy_summary, preview, status
from templates_admin.comparison import documents
from templates_admin.forms.preview import PreviewOptions
from templates_admin.views import rendering_changes
from templates_admin.views.base import (
    RevisionActionView,
    change_request_context,
    find_revision,
    withdrawal_reason,
)


class CommentForm(forms.Form):
    text = forms.CharField(
        label="Comment",
        max_length=10_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Suggesting a change here is not editing, so you can still approve."
        " Addresses and phone numbers are shown masked.",
    )


@requires(Permission.REVIEW_TEMPLATES)
def inbox(request: HttpRequest) -> HttpResponse:
    releases.record_due()
    person = signed_in(request)
    latest = status.latest()
    waiting = [each for each, word in latest if word == status.WAITING]
    notes = notes_on(waiting)
    context = {
        "waiting": [
            (each, notes[each.pk].summary, approvals.why_cannot_sign(each, person)) for each in waiting
        ],
        "decided": [
            (each, word)
            for each, word in latest
            if word in status.NEEDS_A_STEP and not each.template.retired_at
        ],
        "files": [
            (each, uploads_services.obstacle_to_confirming(each, person))
            for each in selectors.unconfirmed_uploads()
        ],
        "flagged": status.flagged_templates(),
        "has_address": bool(own_addresses.verified([person], "email")),
    }
    return render(request, "templates_admin/inbox.html", context)


def _compared_with(request: HttpRequest, revision: Revision) -> Revision | None:
    """The revision that the page compares with: the one that was asked for, or else its baseline."""
    revisions = revision.template.revisions
    numbers = {str(number): number for number in revisions.values_list("number", flat=True)}
    against = numbers.get(request.GET.get("against", ""))
    earlier = revisions.get(number=against) if against else documents.baseline(revision)
    # An altered row would hide what this revision changes.
    return None if earlier and integrity.fault_of(earlier) else earlier


def _preview_context(request: HttpRequest, revision: Revision) -> dict[str, Any]:
    """For `revision_preview.html`: one sample, under the earlier revision and under this one."""
    earlier = _compared_with(request, revision)
    context: dict[str, Any] = {"revision": revision, "template": revision.template, "earlier": earlier}
    if revision.template.built_in:
        return context
    options, before = PreviewOptions(request.GET, revision.document), None
    if earlier:
        renderer = catalogue.compiled(earlier.pk).renderer
        if (before := options.preview(renderer)).errors:
            # The contract has changed too much for one sample to serve both.
            own_sample = next(iter(earlier.document.samples.values()), {})
            before = preview.render_preview(
                renderer, own_sample, locale=options.locale, zone=options.time_zone
            )
    after = options.preview(catalogue.compiled(revision.pk).renderer)
    return context | {"options": options, "before": before, "after": after}


@lru_cache(maxsize=32)
def _problems(document_json: str) -> list[preview.LocatedProblem]:
    """What today's checks find. They may be stricter than those that the revision passed."""
    document = Document.model_validate_json(document_json)
    return preview.locate(find_problems(document), document)


def _revision_context(request: HttpRequest, revision: Revision) -> dict[str, Any]:
    template, person, context = revision.template, signed_in(request), _preview_context(request, revision)
    numbers = list(template.revisions.order_by("-number").values_list("number", flat=True))
    word, earlier = status.of(revision, numbers[0]), context["earlier"]
    previous = template.revisions.filter(number=revision.number - 1).first()
    notes = notes_on([revision])[revision.pk]
    return context | {
        "status": word,
        "is_waiting": word == status.WAITING,
        "can_release": word in (status.APPROVED, status.UNREVIEWED, status.SCHEDULED),
        "can_withdraw": revision.verdict == "approved" and not revision.is_withdrawn,
        "why_cannot_approve": approvals.why_cannot_sign(revision, person),
        "can_object": not approvals.why_cannot_sign(revision, person, Meaning.REJECTED),
        "was_pushed": approvals.was_pushed(revision),
        "is_unconfirmed": approvals.is_unconfirmed_push(revision),
        "others": [number for number in numbers if number != revision.number],
        "changes": documents.compare(earlier.document if earlier else None, revision.document),
        "sentences": policy_summary.describe(revision.document),
        "editors": Person.objects.filter(pk__in=revision.editor_ids).order_by("name"),
        "signatures": [
            (each, notes.of_signers.get(each.person_id)) for each in revision.signatures.order_by("at")
        ],
        "notes": notes,
        "withdrawal_reason": withdrawal_reason(revision),
        "rendering": rendering_changes.summary(revision, person),
        "problems": [] if template.built_in else _problems(revision.document_json),
        **change_request_context(previous if word == status.WAITING else None),
    }


@requires(Permission.VIEW_TEMPLATES)
def revision_detail(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision, is_preview = find_revision(key, number), htmx_of(request).target == "rendered"
    if fault := integrity.fault_of(revision):
        if is_preview:
            return HttpResponseClientRefresh()
        context = {"revision": revision, "template": revision.template, "fault": fault}
        return render(request, "templates_admin/altered_revision.html", context)
    if is_preview:
        return render(request, "templates_admin/revision_preview.html", _preview_context(request, revision))
    context = _revision_context(request, revision) | {"form": CommentForm()}
    return allow_framed_mail(render(request, "templates_admin/revision.html", context))


class CommentView(RevisionActionView):
    """Its form is on the revision's page, which it shows again with any error."""

    permission = Permission.REVIEW_TEMPLATES
    form_class = CommentForm
    heading = "Comment on {object.title}"

    def get_obstacle(self) -> str:
        return integrity.fault_of(self.object)

    def get_template_names(self) -> list[str]:
        return super().get_template_names() if self.obstacle else ["templates_admin/revision.html"]

    def show_form(self, form: CommentForm, **context: Any) -> HttpResponse:
        page = {} if self.obstacle else _revision_context(self.request, self.object)
        return allow_framed_mail(super().show_form(form, **page, **context))

    def act(self, form: CommentForm) -> None:
        approvals.add_comment(self.object, form.cleaned_data["text"], by=self.person)

    def get_success_url(self) -> str:
        return f"{self.get_back_url()}#comments"
