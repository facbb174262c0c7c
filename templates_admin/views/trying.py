"""Sending oneself a test of a revision."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from notifications.accounts.context import signed_in
from notifications.content.languages import language_name
from notifications.content.models import Revision
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.labels import CHANNELS
from notifications.core.permissions import Permission, requires
from templates_admin import own_addresses
from templates_admin.onboarding import progress
from templates_admin.views.base import confirm, find_revision, revision_url
from templates_admin.views.own_mail import last_sent


class TestForm(forms.Form):
    def __init__(self, data: Any, revision: Revision) -> None:
        super().__init__(data)
        document = revision.document
        self.fields["channel"] = forms.ChoiceField(
            choices=[(each, CHANNELS[each]) for each in document.channels]
        )
        self.fields["sample"] = forms.ChoiceField(choices=[(name, name) for name in document.samples])
        self.fields["locale"] = forms.ChoiceField(
            label="Language", choices=[(each, language_name(each)) for each in document.wording]
        )


@requires(Permission.REVIEW_TEMPLATES)
def send_test(request: HttpRequest, key: str, number: int) -> HttpResponse:
    found, person = find_revision(key, number), signed_in(request)
    form = TestForm(posted(request), found)
    if form.is_valid():
        with refusals_shown_on(form):
            own_addresses.send_test(found, **form.cleaned_data, by=person)
            messages.success(request, "The test is queued, and in the ledger.")
            return redirect(request.path)
    own = [
        address
        for channel in found.document.channels
        for address in own_addresses.verified([person], channel)
    ]
    return confirm(
        request,
        "templates_admin/test.html",
        heading=f"Send yourself a test of {found.title}",
        own=own,
        sent=last_sent(person, "revision.tested", key, revision=str(found)),
        guided=progress.is_guided(person),
        obstacle="" if own else "You have no verified address for this template's channels.",
        verb="Send the test",
        form=form,
        back=revision_url(found),
    )
