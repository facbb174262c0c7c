"""Releasing a revision now or later, calling off a scheduled release, and repairing or retiring a template."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.urls import reverse

from notifications.content import integrity, periods_in_use, rendered_samples
from notifications.content.models import Revision, Template
from notifications.content.services import releases
from notifications.content.shared.selectors import release_warnings
from notifications.content.translations import release as translations
from notifications.core.errors import Refused
from notifications.core.forms import DateTimeField, ReasonForm
from notifications.core.permissions import Permission
from notifications.ledger.revisions.release import release_revision, try_on_recent_notices
from notifications.mailings.selectors import paused_by_release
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
    translation_reason = forms.CharField(
        label="Reason to release with a translation that is out of date",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="It goes on the record with your name.",
    )


class ReleaseFindings:
    """What an approver must know before a release. `release_findings.html` shows it."""

    def __init__(self, revision: Revision) -> None:
        current = revision.template.released
        self.trial = try_on_recent_notices(revision)
        self.breaking = breaking_changes(current.document, revision.document) if current else []
        self.renders_differently = bool(rendered_samples.differences(rendered_samples.latest(revision.pk)))
        self.outdated = translations.obstacles([revision]).get(revision.pk, "")
        self.warnings = release_warnings(revision)
        self.mailings = list(paused_by_release([revision.template_id]))
        # The fields, not the counts, which move with each new notice. A reason covers only what was shown.
        self.state = release_state(revision.template), self.trial.fields, self.outdated, self.warnings


class BaseReleaseView(RevisionActionView):
    """A form that releases, and asks for a reason only where one is needed."""

    @cached_property
    def findings(self) -> ReleaseFindings | None:
        return None if self.obstacle else ReleaseFindings(self.object)

    def get_state(self) -> object:
        return self.findings.state if self.findings else release_state(self.object.template)

    def get_form(self, form_class: Any = None) -> ReleaseForm:
        form: ReleaseForm = super().get_form()
        found = self.findings
        needs = {"override": found and found.trial.refused, "translation_reason": found and found.outdated}
        for name, is_needed in needs.items():
            if not (is_needed or self.request.POST.get(name)):
                del form.fields[name]
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(findings=self.findings, **kwargs)


class ReleaseView(BaseReleaseView):
    permission = Permission.RELEASE_TEMPLATES
    form_class = ReleaseForm
    template_name = "templates_admin/release.html"
    verb = "Release"

    def get_obstacle(self) -> str:
        try:
            releases.check_releasable(self.object)
        except Refused as refusal:
            return refusal.message
        template = self.object.template
        if template.released_id != self.object.pk or integrity.of_template(template.pk).template_fault:
            return ""
        return "This revision is already released."

    def get_initial(self) -> dict[str, Any]:
        """Its present time, so that opening the page again and confirming does not release it early."""
        template = self.object.template
        return {"at": template.scheduled_at} if template.scheduled_id == self.object.pk else {}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        revision = self.object
        was_in_use = any(period.end for period in periods_in_use.of_revisions([revision])[revision.pk])
        heading = f"{'Go back to' if was_in_use else 'Release'} {revision.title}"
        return super().get_context_data(heading=heading, **kwargs)

    def act(self, form: ReleaseForm) -> None:
        assert self.findings
        release_revision(self.object, **form.cleaned_data, trial=self.findings.trial, by=self.person)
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
