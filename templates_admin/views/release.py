"""Releasing a revision now or later, and retiring a template."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.content import integrity, rendered_samples
from notifications.content.models import Revision
from notifications.content.services import releases
from notifications.core.errors import Refused
from notifications.core.forms import ReasonForm, posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.ledger.revisions import release as revisions_release
from templates_admin.comparison.compatibility import breaking_changes
from templates_admin.views.base import confirm, find_revision, find_template, revision_url


class ReleaseForm(forms.Form):
    at = forms.DateTimeField(
        label="When",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}),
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


def _obstacle(revision: Revision) -> str:
    try:
        releases.check_releasable(revision)
    except Refused as refusal:
        return refusal.message
    if revision.template.released_id != revision.pk:
        return ""
    is_altered = integrity.of_template(revision.template_id).template_fault
    return "" if is_altered else "This revision is already released."


@requires(Permission.RELEASE_TEMPLATES)
def release(request: HttpRequest, key: str, number: int) -> HttpResponse:
    revision, form = find_revision(key, number), ReleaseForm(posted(request))
    obstacle, current = _obstacle(revision), revision.template.released
    if not obstacle and form.is_valid():
        with refusals_shown_on(form):
            revisions_release.release_revision(revision, **form.cleaned_data, by=signed_in(request))
            messages.success(
                request,
                f"Revision {revision.number} is {'scheduled' if form.cleaned_data['at'] else 'released'}.",
            )
            return redirect("template", key)
    rehearsal = None if obstacle else revisions_release.try_on_recent_notices(revision)
    if not (rehearsal and rehearsal.refused):
        del form.fields["override"]
    verb = "Go back to" if current and current.number > revision.number else "Release"
    return confirm(
        request,
        "templates_admin/release.html",
        heading=f"{verb} {revision.title}",
        obstacle=obstacle,
        template=revision.template,
        rehearsal=rehearsal,
        breaking=breaking_changes(current.document, revision.document) if current and not obstacle else [],
        renders_differently=bool(rendered_samples.differences(rendered_samples.latest(revision.pk))),
        verb="Release",
        form=form,
        back=revision_url(revision),
    )


@requires(Permission.RELEASE_TEMPLATES)
def unschedule(request: HttpRequest, key: str) -> HttpResponse:
    template, form = find_template(key), forms.Form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            releases.cancel_schedule(template, by=signed_in(request))
            messages.success(request, "The scheduled release is called off.")
            return redirect("template", key)
    return confirm(
        request,
        heading=f"Call off the scheduled release of {template.name}?",
        consequence="The revision stays approved.",
        obstacle="" if template.scheduled_id or template.held_back_id else "No release is scheduled.",
        verb="Call it off",
        form=form,
        back=reverse("template", args=[key]),
    )


@requires(Permission.RELEASE_TEMPLATES)
def repair(request: HttpRequest, key: str) -> HttpResponse:
    template, form = find_template(key), forms.Form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            releases.repair(template, by=signed_in(request))
            messages.success(request, f"{template.name} is repaired.")
            return redirect("template", key)
    fault = integrity.of_template(template.pk).template_fault
    outcome = (
        f"New notices will use revision {template.released.number} again."
        if template.released
        else "Nothing will be released, so programs are refused until you release a revision."
    )
    return confirm(
        request,
        heading=f"Repair {template.name}?",
        consequence=fault and f"{fault} {outcome} The fault and your name go on the record.",
        obstacle="" if fault else releases.NOTHING_TO_REPAIR,
        verb="Repair",
        form=form,
        back=reverse("template", args=[key]),
    )


@requires(Permission.RELEASE_TEMPLATES)
def retire(request: HttpRequest, key: str) -> HttpResponse:
    template, form = find_template(key), ReasonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            releases.retire(template, **form.cleaned_data, by=signed_in(request))
            messages.success(request, f"{template.name} is retired.")
            return redirect("template", key)
    return confirm(
        request,
        heading=f"Retire {template.name}?",
        consequence="Programs that ask for it are refused from now on. Notices already accepted still go out."
        " Releasing an approved revision brings it back.",
        verb="Retire the template",
        kind="danger",
        form=form,
        back=reverse("template", args=[key]),
    )
