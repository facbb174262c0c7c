import json
import shlex

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import public_url, signed_in
from notifications.accounts.services import why_admins_cannot_invite
from notifications.content.document import Sender
from notifications.content.models import Revision, Template
from notifications.core.enums import Channel
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from templates_admin import reviewers
from templates_admin.onboarding import progress, starter
from templates_admin.views.base import confirm, revision_url


class SenderForm(forms.Form):
    address = forms.EmailField(
        label="Sender's address", max_length=254, help_text="One that your provider lets you send from."
    )
    name = forms.CharField(
        label="Sender's name", max_length=100, required=False, help_text="Optional. Recipients see it."
    )


def _command(request: HttpRequest, revision: Revision) -> str:
    document = revision.document
    by_email = Channel.EMAIL in document.channels
    body = {
        "idempotency_key": "first-notice",
        "template": revision.template.key,
        "to": {"email": "YOUR_ADDRESS"} if by_email else {"phone": "YOUR_NUMBER"},
        "data": next(iter(document.samples.values()), {}),
    }
    return (
        f"curl {public_url(request, '/api/v1/notices')} \\\n"
        '  -H "Authorization: Bearer $API_KEY" -H "Content-Type: application/json" \\\n'
        f"  -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"
    )


@requires(Permission.ADMINISTER)
def guide(request: HttpRequest) -> HttpResponse:
    if not progress.is_unfinished():
        messages.success(request, "The first notice is in the ledger, so the set-up is complete.")
        return redirect("home")
    revision = progress.first_usable_revision()
    steps = progress.steps(signed_in(request), revision)
    context = {
        "steps": steps,
        "done": {step.name for step in steps if step.done},
        "revision": revision,
        "has_templates": Template.objects.filter(built_in=False).exists(),
        "approvers": reviewers.eligible(revision) if revision else [],
        "no_inviting": why_admins_cannot_invite(),
        "command": _command(request, revision) if revision else "",
    }
    return render(request, "templates_admin/getting_started.html", context)


@requires(Permission.WRITE_TEMPLATES)
def use_starter(request: HttpRequest) -> HttpResponse:
    channel, guided = starter.starter_channel(), progress.is_guided(signed_in(request))
    form = (SenderForm if channel == Channel.EMAIL else forms.Form)(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            revision = starter.submit_starter(Sender(**form.cleaned_data), by=signed_in(request))
            messages.success(
                request, f"{revision.title} is submitted. You can test it before it is approved."
            )
            return redirect("getting-started" if guided else revision_url(revision))
    taken = Template.objects.filter(key=starter.KEY).exists()
    return confirm(
        request,
        "templates_admin/starter.html",
        heading="Use the starter template",
        wording=starter.STARTER_WORDING[channel],
        obstacle=f"It is already under Templates, as {starter.KEY}." if taken else "",
        verb="Submit the template",
        form=form,
        back=reverse("getting-started" if guided else "templates"),
    )
