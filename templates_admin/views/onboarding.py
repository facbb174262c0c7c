"""The guide to a new instance, and its starter template."""

import json
import shlex
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import public_url, signed_in
from notifications.accounts.services import why_admins_cannot_invite
from notifications.content.document import Sender
from notifications.content.models import Revision, Template
from notifications.core.action_views import ActionView
from notifications.core.enums import Channel
from notifications.core.permissions import Permission, requires
from templates_admin import onboarding, reviewers
from templates_admin.views.base import revision_url


class SenderForm(forms.Form):
    address = forms.EmailField(
        label="Sender's address", max_length=254, help_text="One that your provider lets you send from."
    )
    name = forms.CharField(
        label="Sender's name", max_length=100, required=False, help_text="Optional. Recipients see it."
    )


def _curl_command(request: HttpRequest, revision: Revision) -> str:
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
    if not onboarding.is_unfinished():
        messages.success(request, "The first notice is in the ledger, so the set-up is complete.")
        return redirect("home")
    revision = onboarding.first_usable_revision()
    steps = onboarding.steps(signed_in(request), revision)
    context = {
        "steps": steps,
        "done": {step.name for step in steps if step.done},
        "revision": revision,
        "has_templates": Template.objects.filter(built_in=False).exists(),
        "approvers": reviewers.eligible(revision) if revision else [],
        "no_inviting": why_admins_cannot_invite(),
        "command": _curl_command(request, revision) if revision else "",
    }
    return render(request, "templates_admin/getting_started.html", context)


class StarterView(ActionView):
    permission = Permission.WRITE_TEMPLATES
    template_name = "templates_admin/starter.html"
    heading, verb = "Use the starter template", "Submit the template"

    @cached_property
    def channel(self) -> Channel:
        return onboarding.starter_channel()

    def get_form_class(self) -> type[forms.Form]:
        return SenderForm if self.channel == Channel.EMAIL else forms.Form

    def get_obstacle(self) -> str:
        is_taken = Template.objects.filter(key=onboarding.STARTER_KEY).exists()
        return f"It is already under Templates, as {onboarding.STARTER_KEY}." if is_taken else ""

    def get_state(self) -> object:
        return self.channel

    def get_back_url(self) -> str:
        return reverse("getting-started" if onboarding.is_guided(self.person) else "templates")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(wording=onboarding.STARTER_WORDING[self.channel], **kwargs)

    def act(self, form: forms.Form) -> HttpResponse:
        revision = onboarding.submit_starter(Sender(**form.cleaned_data), by=self.person)
        messages.success(
            self.request, f"{revision.title} is submitted. You can test it before it is approved."
        )
        return redirect("getting-started" if onboarding.is_guided(self.person) else revision_url(revision))
