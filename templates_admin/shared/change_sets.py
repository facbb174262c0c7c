"""A change set's page, and the decisions on it. Approving asks for a credential once, for all its revisions."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import public_url, signed_in
from notifications.accounts.models import Person
from notifications.content.models import Meaning
from notifications.content.services import releases
from notifications.content.shared import selectors
from notifications.content.shared import services as change_sets
from notifications.content.shared.models import ChangeSet
from notifications.content.translations import release as translations
from notifications.core.action_views import ActionView
from notifications.core.audit.registry import events_on
from notifications.core.errors import Refused
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, requires
from notifications.ledger.revisions.release import TrialResult, try_all
from notifications.mailings.selectors import paused_by_release
from templates_admin.comparison import redline
from templates_admin.shared import services
from templates_admin.shared.editor import failures_context
from templates_admin.shared.forms import ApprovalForm, CommentForm
from templates_admin.shared.library import source_changes, summaries, timeline
from templates_admin.shared.progress import WAITING, Progress
from templates_admin.shared.services import Plan
from templates_admin.views import credentials


def _find(pk: int) -> ChangeSet:
    releases.record_due()
    return get_object_or_404(ChangeSet.objects.select_related("decision", "submitted_by"), pk=pk)


@requires(Permission.VIEW_TEMPLATES)
def change_set_detail(request: HttpRequest, pk: int) -> HttpResponse:
    progress, person = Progress(_find(pk)), signed_in(request)
    library = {**selectors.library(), **{each.key: each.wording for each in progress.versions}}
    context = {
        "progress": progress,
        "change_set": progress.change_set,
        "summary": summaries([pk]).get(pk),
        "changes": [
            (
                each,
                redline.of_shared(each.key, each.before, each.after, library),
                source_changes(each.before, each.after),
            )
            for each in progress.changes
        ],
        "members": [
            (each, progress.waits_for(each) if each.status == WAITING else None) for each in progress.members
        ],
        "plan": Plan.of(progress, person),
        "is_open": not progress.change_set.outcome or progress.having(WAITING),
        "why_cannot_approve": progress.why_cannot_decide(person),
        "can_object": not progress.why_cannot_decide(person, Meaning.REJECTED),
        "editors": Person.objects.filter(pk__in=progress.change_set.editor_ids).order_by("name"),
        "events": timeline(events_on("change_set", [pk])),
    }
    return allow_framed_mail(render(request, "templates_admin/shared/change_set.html", context))


class ChangeSetActionView(ActionView):
    object: ChangeSet
    back = "change-set"

    def get_object(self) -> ChangeSet:
        return _find(self.kwargs["pk"])

    @cached_property
    def progress(self) -> Progress:
        return Progress(self.object)


class ApproveView(ChangeSetActionView):
    permission = Permission.APPROVE_TEMPLATES
    form_class = ApprovalForm
    template_name = "templates_admin/shared/approve.html"
    heading = "Approve the change to {view.progress.subject}"

    @cached_property
    def plan(self) -> Plan:
        return Plan.of(self.progress, self.person)

    @cached_property
    def trials(self) -> dict[int, TrialResult]:
        return try_all(self.plan.released_now)

    @cached_property
    def outdated(self) -> dict[int, str]:
        return translations.obstacles([each.revision for each in self.plan.to_release])

    @cached_property
    def refusing(self) -> dict[int, TrialResult]:
        return {pk: trial for pk, trial in self.trials.items() if trial.refused}

    def get_obstacle(self) -> str:
        return self.progress.why_cannot_decide(self.person) if self.plan.is_empty else ""

    def get_state(self) -> object:
        return self.plan.hash, self.outdated, {pk: trial.fields for pk, trial in self.refusing.items()}

    def get_form(self, form_class: Any = None) -> ApprovalForm:
        form: ApprovalForm = super().get_form()
        for name, is_needed in (("override", self.refusing), ("translation_reason", self.outdated)):
            if not is_needed:
                del form.fields[name]
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        plan, revisions = self.plan, {each.revision.pk: each.revision for each in self.plan.to_release}
        outdated: dict[str, list[str]] = {}
        for pk, sentence in self.outdated.items():
            outdated.setdefault(sentence, []).append(revisions[pk].template.name)
        return super().get_context_data(
            verb=plan.verb,
            plan=plan,
            progress=self.progress,
            scheduled=[each for each in plan.to_release if each.is_for_schedule],
            signed_only=sum(each.revision.pk not in revisions for each in plan.to_sign),
            not_yours=len(self.progress.having(WAITING)) - len(plan.to_sign),
            tried=sum(trial.tried for trial in self.trials.values()),
            refusing=[(revisions[pk], trial) for pk, trial in self.refusing.items()],
            outdated=outdated.items(),
            mailings=list(paused_by_release([each.template_id for each in plan.released_now])),
            **kwargs,
        )

    def act(self, form: ApprovalForm) -> HttpResponse:
        return credentials.ask(
            self.request,
            reverse("finish-change-set", kwargs=self.kwargs),
            title=f"the change to {self.progress.subject} ({self.object})",
            hash=self.plan.hash,
            entries={**form.cleaned_data, "seen_hash": self.plan.hash},
        )


@requires(Permission.APPROVE_TEMPLATES)
def finish_approval(request: HttpRequest, pk: int) -> HttpResponse:
    """Where re-authentication returns to. It only completes what this session has already posted."""
    change_set, person = _find(pk), signed_in(request)
    try:
        if (entries := credentials.take(request)) is None:
            raise Refused("Nothing more was signed. This page shows what is done, and what still waits.")
        plan = services.approve(change_set, **entries, by=person)
        signed, released = len(plan.to_sign), len(plan.released_now)
        done = f"You signed {signed:,} revision{'s' * (signed != 1)} and released {released:,}."
        messages.success(request, "You approved the change." if plan.decides_alone else done)
    except Refused as refusal:
        messages.error(request, refusal.message)
    return redirect("change-set", pk)


class _TurnDownView(ChangeSetActionView):
    permission = Permission.APPROVE_TEMPLATES
    form_class = CommentForm
    success_message = "Your decision is on the record."
    meaning: Meaning

    def get_obstacle(self) -> str:
        return self.progress.why_cannot_decide(self.person, self.meaning)

    def get_state(self) -> object:
        return self.object.outcome

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if self.object.outcome:
            kwargs["consequence"] = (
                ""
                if self.obstacle
                else (
                    "The change is already in use, so this holds only for the revisions that wait for your signature."
                    " Their templates keep the earlier text."
                )
            )
        return super().get_context_data(**kwargs)

    def act(self, form: CommentForm) -> None:
        services.turn_down(self.object, self.meaning, **form.cleaned_data, by=self.person)


class RequestChangesView(_TurnDownView):
    meaning = Meaning.CHANGES_REQUESTED
    heading, verb = "Send back the change to {view.progress.subject}", "Request changes"
    consequence = "No template changes. Its author can edit this text and submit it again."


class RejectView(_TurnDownView):
    meaning = Meaning.REJECTED
    heading, verb, kind = "Reject the change to {view.progress.subject}", "Reject", "danger"
    consequence = "No template changes, and the next edit starts from the text before it."


class CancelView(ChangeSetActionView):
    permission = Permission.WRITE_TEMPLATES
    heading, verb = "Take back the change to {view.progress.subject}?", "Take it back"
    consequence = "No template changes, and the next edit starts from the text before it."
    success_message = "The change set is cancelled."

    def get_obstacle(self) -> str:
        return "This change set has already been decided." if self.object.outcome else ""

    def act(self, form: forms.Form) -> None:
        change_sets.cancel(self.object, by=self.person)


class ConfirmPushView(ChangeSetActionView):
    permission = Permission.WRITE_TEMPLATES
    heading, verb = "Is the change to {view.progress.subject} yours?", "It is my change"
    consequence = (
        "It was pushed in your name. If someone else wrote it, do not confirm: they could then approve their own"
        " wording."
    )
    success_message = "The change set now waits for approval."

    def get_obstacle(self) -> str:
        is_theirs = self.object.submitted_by == self.person and self.progress.is_unconfirmed
        return "" if is_theirs else "This change set does not wait for your confirmation."

    @transaction.atomic
    def act(self, form: forms.Form) -> None:
        change_sets.confirm_push(self.object, by=self.person)
        services.notify(self.object, public_url(self.request, self.get_back_url()))


class UpdateView(ChangeSetActionView):
    permission = Permission.REVIEW_TEMPLATES
    template_name = "templates_admin/shared/update.html"
    heading, verb = "Update {object}?", "Update it"

    def get_obstacle(self) -> str:
        return "" if self.progress.left_out else "This change set is up to date."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(left_out=self.progress.left_out, **kwargs)

    def act(self, form: forms.Form) -> HttpResponse:
        added, failures = change_sets.update(self.object, by=self.person)
        if added:
            services.notify(self.object, public_url(self.request, self.get_back_url()))
            messages.success(
                self.request, f"{added:,} new revision{' waits' if added == 1 else 's wait'} for approval."
            )
        if failures:
            return self.show_form(form, left_out=list(failures), **failures_context(failures))
        return redirect(self.get_back_url())
