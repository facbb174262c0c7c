"""Releasing a revision now or later, calling off a scheduled release, and repairing or retiring a template."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.urls import reverse

from notifications.content import integrity, rendered_samples
from notifications.content.models import Template
from notifications.content.services import releases
from notifications.core.errors import Refused
from notifications.core.forms import DateTimeField, ReasonForm
from notifications.core.permissions import Permission
from notifications.ledger.revisions.release import TrialResult, release_revision, try_on_recent_notices
from templates_admin.comparison.compatibility import breaking_changes
from templates_admin.views.base import RevisionActionView, TemplateActionView


def release_state(template: Template) -> object:
    """What is released, scheduled, held back or retired, and any fault in that."""
    report = integrity.of_template(template.pk)
    return dict(report.statement.release), report.template_fault


class ReleaseForm(forms.Form):
    at = DateTimeField(
        label="When",
        required=False,
        help_text="Leave it empty to release now. At a set time it is tried again, and held back if it would"
        " refuse callers that you have not allowed for.",
    )
    override = forms.CharField(
        label="Reason to release all the same",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="It goes on the record with your name.",
    )


class ReleaseView(RevisionActionView):
    permission = Permission.RELEASE_TEMPLATES
    form_class = ReleaseForm
    template_name = "templates_admin/release.html"
    verb = "Release"

    @cached_property
    def trial(self) -> TrialResult | None:
        return None if self.obstacle else try_on_recent_notices(self.object)

    def get_obstacle(self) -> str:
        try:
            releases.check_releasable(self.object)
        except Refused as refusal:
            return refusal.message
        template = self.object.template
        if template.released_id != self.object.pk or integrity.of_template(template.pk).template_fault:
            return ""
        return "This revision is already released."

    def get_state(self) -> object:
        # The fields, not the counts, which move with each new notice. A reason covers only refusals that were shown.
        return release_state(self.object.template), self.trial and self.trial.fields

    def get_initial(self) -> dict[str, Any]:
        """Its present time, so that opening the page again and confirming does not release it early."""
        template = self.object.template
        return {"at": template.scheduled_at} if template.scheduled_id == self.object.pk else {}

    def get_form(self, form_class: Any = None) -> ReleaseForm:
        form: ReleaseForm = super().get_form()
        if not (self.request.POST.get("override") or (self.trial and self.trial.refused)):
            del form.fields["override"]
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        revision, current = self.object, self.object.template.released
        return super().get_context_data(
            heading=f"{'Go back to' if current and current.number > revision.number else 'Release'} {revision.title}",
            trial=self.trial,
            breaking=breaking_changes(current.document, revision.document) if current and self.trial else [],
            renders_differently=bool(rendered_samples.differences(rendered_samples.latest(revision.pk))),
            **kwargs,
        )

    def act(self, form: ReleaseForm) -> None:
        release_revision(self.object, **form.cleaned_data, trial=self.trial, by=self.person)
        outcome = "scheduled" if form.cleaned_data["at"] else "released"
        messages.success(self.request, f"Revision {self.object.number} is {outcome}.")

    def get_success_url(self) -> str:
        return reverse("template", args=[self.kwargs["key"]])


class _TemplateReleaseView(TemplateActionView):
    permission = Permission.RELEASE_TEMPLATES

    def get_state(self) -> object:
        return release_state(self.object)


class UnscheduleView(_TemplateReleaseView):
    template_name = "templates_admin/unschedule.html"
    heading, verb = "Call off the scheduled release of {object.name}?", "Call it off"
    success_message = "The scheduled release is called off."

    def get_obstacle(self) -> str:
        return "" if self.object.scheduled_id or self.object.held_back_id else "No release is scheduled."

    def act(self, form: forms.Form) -> None:
        releases.cancel_schedule(self.object, by=self.person)


class RepairView(_TemplateReleaseView):
    heading, verb = "Repair {object.name}?", "Repair"
    success_message = "{object.name} is repaired."

    @cached_property
    def fault(self) -> str:
        return integrity.of_template(self.object.pk).template_fault

    def get_obstacle(self) -> str:
        return "" if self.fault else releases.NOTHING_TO_REPAIR

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        outcome = (
            f"New notices will use revision {self.object.released.number} again."
            if self.object.released
            else "Nothing will be released, so programs are refused until you release a revision."
        )
        consequence = self.fault and f"{self.fault} {outcome} The fault and your name go on the record."
        return super().get_context_data(consequence=consequence, **kwargs)

    def act(self, form: forms.Form) -> None:
        releases.repair(self.object, by=self.person)


class RetireView(_TemplateReleaseView):
    form_class = ReasonForm
    template_name = "templates_admin/retire.html"
    heading, verb, kind = "Retire {object.name}?", "Retire the template", "danger"

    def get_obstacle(self) -> str:
        return "This template is already retired." if self.object.retired_at else ""

    def act(self, form: ReasonForm) -> None:
        template = self.object
        releases.retire(template, **form.cleaned_data, by=self.person)
        called_off = (
            " Its scheduled release is called off." if template.scheduled_id or template.held_back_id else ""
        )
        messages.success(self.request, f"{template.name} is retired.{called_off}")
