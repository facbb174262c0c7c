"""The approvals inbox, and a revision's page: what it changes, how it renders, and its comments."""

from functools import lru_cache
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from notifications.accounts.context import signed_in
from notifications.accounts.models import Person
from notifications.content import catalogue, integrity, named_approvers
from notifications.content import selectors as content_selectors
from notifications.content.checks.problems import find_problems
from notifications.content.document import Document
from notifications.content.house_rules import selectors as house_rules
from notifications.content.models import Meaning, Revision
from notifications.content.notes import RevisionNotes, notes_on
from notifications.content.services import approvals, releases
from notifications.content.shared import selectors as shared
from notifications.core.errors import Refused
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, htmx_of, requires
from notifications.mailings import selectors
from notifications.mailings.uploads import services as uploads_services
from templates_admin import own_addresses, policy_summary, preview, status
from templates_admin.comparison import documents, quotes, redline
from templates_admin.forms.preview import PreviewOptions
from templates_admin.shared import progress
from templates_admin.shared.editor import why_cannot_resubmit
from templates_admin.views import rendering_changes
from templates_admin.views.base import (
    RevisionActionView,
    change_request_context,
    find_revision,
    revision_url,
    withdrawal_reason,
)
from templates_admin.views.signatures import why_cannot_approve_and_release


class CommentForm(forms.Form):
    quote = forms.CharField(
        label="Passage (optional)",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="Paste words from the wording above, and the comment is shown beside them.",
    )
    # The id of the line in which the passage was selected.
    near = forms.CharField(required=False, max_length=100, widget=forms.HiddenInput)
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
    rows = [(each, notes[each.pk].summary, approvals.why_cannot_sign(each, person)) for each in waiting]
    for_others = [row for row in rows if _is_for_others(row[0], person)]
    context = {
        "waiting": [row for row in rows if row not in for_others],
        "for_others": [(each, named_approvers.awaited(each)) for each, _, _ in for_others],
        "decided": [
            (each, word)
            for each, word in latest
            if word in status.NEEDS_A_STEP and not each.template.retired_at
        ],
        "files": [
            (each, uploads_services.obstacle_to_confirming(each, person))
            for each in selectors.unconfirmed_uploads()
        ],
        "change_sets": [(each, each.why_cannot_decide(person)) for each in progress.unfinished()],
        "rules": house_rules.waiting(),
        "flagged": status.flagged_templates(),
        "has_address": bool(own_addresses.verified([person], "email")),
    }
    return render(request, "templates_admin/inbox.html", context)


def _is_for_others(revision: Revision, person: Person) -> bool:
    """Whether it waits for named approvers, and this person is neither one of them nor one of its authors."""
    awaited = named_approvers.awaited(revision)
    return awaited is not None and person not in awaited and person.pk not in revision.editor_ids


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


def _changes_context(
    request: HttpRequest, revision: Revision, earlier: Revision | None, notes: RevisionNotes
) -> dict[str, Any]:
    """The redline with the comments beside it, or else the source's differences."""
    before, after = earlier.document if earlier else None, revision.document
    context: dict[str, Any] = {
        "changes": documents.compare(before, after),
        "waits_changed": before and policy_summary.waits(before) != policy_summary.waits(after),
        "page_url": f"{revision_url(revision)}?{f'against={earlier.number}&' if earlier else ''}",
    }
    placed = {}
    if request.GET.get("view") != "source":
        also = {*request.GET.getlist("language"), *quotes.locales_of(notes.comments)}
        context["redline"] = redline.of_documents(before, after, also=also)
        placed = quotes.place(context["redline"], notes.comments)
    return context | {"comments": [(comment, placed.get(comment)) for comment in notes.comments]}


def _revision_context(request: HttpRequest, revision: Revision) -> dict[str, Any]:
    template, person, context = revision.template, signed_in(request), _preview_context(request, revision)
    history = status.of_each(content_selectors.revision_history(template))
    word, periods = next(facts for each, *facts in history if each == revision)
    previous = (
        template.revisions.filter(number__lt=revision.number, in_change_set=None).order_by("number").last()
    )
    notes = notes_on([revision])[revision.pk]
    return context | {
        **_changes_context(request, revision, context["earlier"], notes),
        "status": word,
        "periods": periods,
        "change_set": shared.change_set_of(revision),
        "warnings": shared.release_warnings(revision) if word in (status.WAITING, status.APPROVED) else [],
        "can_resubmit": word in (status.WAITING, status.APPROVED)
        and not why_cannot_resubmit(template, revision.pk),
        "is_waiting": word == status.WAITING,
        "awaited": named_approvers.awaited(revision) if word == status.WAITING else None,
        "can_release": word in (status.APPROVED, status.UNREVIEWED, status.SCHEDULED, status.FORMER),
        "can_approve_and_release": not why_cannot_approve_and_release(revision, person),
        "can_withdraw": revision.verdict == "approved" and not revision.is_withdrawn,
        "why_cannot_approve": approvals.why_cannot_sign(revision, person),
        "can_object": not approvals.why_cannot_sign(revision, person, Meaning.REJECTED),
        "was_pushed": approvals.was_pushed(revision),
        "is_unconfirmed": approvals.is_unconfirmed_push(revision),
        "others": [(each.number, label) for each, label, _ in history if each != revision],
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

    def act(self, form: CommentForm) -> HttpResponse:
        text, quote, place = form.cleaned_data["text"], form.cleaned_data["quote"], {}
        if quote:
            place = self._find(quote, form.cleaned_data["near"])
        approvals.add_comment(self.object, text, quote=quote, **place, by=self.person)
        return redirect(f"{self.get_back_url()}{self._query}#{place.get('passage', 'comments')}")

    @property
    def _query(self) -> str:
        against = self.request.GET.get("against", "")
        return f"?against={against}" if against.isdecimal() else ""

    def _find(self, quote: str, near: str) -> dict[str, str]:
        earlier, after = _compared_with(self.request, self.object), self.object.document
        # The languages that changed come first, and spare reading the others.
        for also in ({locale for locale in after.wording if near.startswith(f"{locale}-")}, after.wording):
            shown = redline.of_documents(earlier.document if earlier else None, after, also=also)
            if found := quotes.find(shown, quote, near):
                part, line = found
                return {"passage": line.id, "locale": part.locale}
        raise Refused(
            "These words are not in the wording. Copy them from it, or leave this empty.", field="quote"
        )
