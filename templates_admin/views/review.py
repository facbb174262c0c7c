"""The inbox, and a revision beside the one before it, with its comments."""

from functools import lru_cache
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from notifications.accounts.context import signed_in
from notifications.accounts.models import Person
from notifications.content import catalogue, integrity
from notifications.content.checks.problems import find_problems
from notifications.content.document import Document
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals, releases
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.forms import posted
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, requires
from notifications.mailings import selectors
from notifications.mailings.uploads import services as uploads_services
from templates_admin import own_addresses, policy_summary, preview, status
from templates_admin.comparison import documents
from templates_admin.views import rendering
from templates_admin.views.base import PreviewOptions, find_revision, revision_url, sent_back


class CommentForm(forms.Form):
    text = forms.CharField(
        label="Comment",
        max_length=10_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Suggesting a change here is not editing, so you can still approve.",
    )


@requires(Permission.REVIEW_TEMPLATES)
def inbox(request: HttpRequest) -> HttpResponse:
    releases.record_due()
    person = signed_in(request)
    latest = [
        (each, status.of(each, each.number)) for each in status.latest_revisions().order_by("submitted_at")
    ]
    context = {
        "waiting": [
            (each, approvals.why_cannot_sign(each, person)) for each, word in latest if word == status.WAITING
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


def _before_and_after(request: HttpRequest, earlier: Revision | None, revision: Revision) -> dict[str, Any]:
    view = PreviewOptions(request.GET, revision.document)

    def shown(each: Revision, data: dict[str, Any]) -> preview.Preview:
        return preview.render_preview(
            catalogue.compiled(each.pk).renderer, data, locale=view.locale, zone=view.time_zone
        )

    before = earlier and shown(earlier, view.sample_data)
    if earlier and before and before.errors:
        # The contract has changed too much for one sample to serve both.
        before = shown(earlier, next(iter(earlier.document.samples.values()), {}))
    return {"viewpoint": view, "before": before, "after": shown(revision, view.sample_data)}


@lru_cache(maxsize=32)
def _findings(document_json: str) -> list[preview.LocatedProblem]:
    """What today's checks find. They may be stricter than those that the revision passed."""
    document = Document.model_validate_json(document_json)
    return preview.locate(find_problems(document), document)


def _page(request: HttpRequest, revision: Revision, form: CommentForm) -> HttpResponse:
    if fault := integrity.fault_of(revision):
        altered = {"revision": revision, "template": revision.template, "fault": fault}
        return render(request, "templates_admin/altered_revision.html", altered)
    numbers = list(revision.template.revisions.order_by("-number").values_list("number", flat=True))
    against = {str(number): number for number in numbers}.get(request.GET.get("against", ""))
    earlier = revision.template.revisions.get(number=against) if against else documents.baseline(revision)
    # An altered row would hide what this revision changes.
    earlier = None if earlier and integrity.fault_of(earlier) else earlier
    word = status.of(revision, numbers[0])
    previous = revision.template.revisions.filter(number=revision.number - 1).first()
    note_ids = [revision.withdrawal.note_id] if revision.is_withdrawn else []
    context = {
        "revision": revision,
        "template": revision.template,
        "standing": word,
        "is_waiting": word == status.WAITING,
        "can_release": word in (status.APPROVED, status.UNREVIEWED, status.SCHEDULED),
        "can_withdraw": revision.verdict == "approved" and not revision.is_withdrawn,
        "obstacle": approvals.why_cannot_sign(revision, signed_in(request)),
        "can_object": not approvals.why_cannot_sign(revision, signed_in(request), Meaning.REJECTED),
        "was_pushed": approvals.was_pushed(revision),
        "is_unconfirmed": approvals.is_unconfirmed_push(revision),
        "earlier": earlier,
        "others": [number for number in numbers if number != revision.number],
        "changes": documents.compare(earlier.document if earlier else None, revision.document),
        "sentences": policy_summary.describe(revision.document),
        "editors": Person.objects.filter(pk__in=revision.editor_ids).order_by("name"),
        "signatures": revision.signatures.order_by("at"),
        "comments": revision.comments.order_by("at"),
        "withdrawal_reason": b"".join(read_ciphertexts(note_ids).values()).decode(),
        "form": form,
        "rendering": rendering.summary(revision, signed_in(request)),
        "findings": [] if revision.template.built_in else _findings(revision.document_json),
        **sent_back(previous if word == status.WAITING else None),
        **({} if revision.template.built_in else _before_and_after(request, earlier, revision)),
    }
    return allow_framed_mail(render(request, "templates_admin/revision.html", context))


@requires(Permission.VIEW_TEMPLATES)
def revision(request: HttpRequest, key: str, number: int) -> HttpResponse:
    return _page(request, find_revision(key, number), CommentForm())


@requires(Permission.REVIEW_TEMPLATES)
def comment(request: HttpRequest, key: str, number: int) -> HttpResponse:
    found, form = find_revision(key, number), CommentForm(posted(request))
    if form.is_valid():
        approvals.add_comment(found, form.cleaned_data["text"], by=signed_in(request))
        return redirect(revision_url(found) + "#comments")
    return _page(request, found, form)
