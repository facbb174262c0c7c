"""Verifying one's own address, and sending a test of a revision to it."""

from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from notifications.accounts.models import Person
from notifications.content.document import Document
from notifications.content.languages import language_name
from notifications.core.action_views import ActionView
from notifications.core.audit.models import AuditEvent
from notifications.core.enums import State
from notifications.core.labels import CHANNELS
from notifications.core.permissions import Permission
from notifications.ledger.models import Notice
from notifications.ledger.views import notice_context
from templates_admin import onboarding, own_addresses
from templates_admin.models import OwnAddress
from templates_admin.views.base import RevisionActionView

_FAILURES = (State.TRANSIENT_FAILURE, State.PERMANENT_FAILURE)


def _last_sent(person: Person, action: str, object_id: object, **detail: str) -> dict[str, Any] | None:
    """For `sent.html`: what became of the code or the test that this person last sent to themselves."""
    events = AuditEvent.objects.filter(action=action, object_id=object_id, actor_id=person.actor.id)
    event = events.filter(detail__has_key="notice", detail__contains=detail).order_by("-id").first()
    # Retention may have purged the notice.
    if event is None or not Notice.objects.filter(pk=event.detail["notice"]).exists():
        return None
    context = notice_context(UUID(event.detail["notice"]))
    last = next((each for each in reversed(context["events"]) if each.state), None)
    taken = last is not None and last.state in (State.ACCEPTED, State.DELIVERED)
    return context | {
        "taken": taken,
        "live": context["live"] and not taken,
        "state": last.state if last else "",
        "evidence": last.sentence if last else "",
        "troubled": last is not None and last.state in _FAILURES,
    }


class AddressForm(forms.Form):
    address = forms.CharField(label="Your email address or mobile number", max_length=400)


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=20, widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})
    )


class OwnAddressesView(ActionView):
    """Two forms: one sends a code to an address, and the other takes that code."""

    permission = Permission.REVIEW_TEMPLATES
    template_name = "templates_admin/own_addresses.html"

    def get_form_class(self) -> type[forms.Form]:
        return CodeForm if "code" in self.request.POST else AddressForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = kwargs["form"]
        return super().get_context_data(
            own=own_addresses.read(OwnAddress.objects.filter(person=self.person).order_by("channel")),
            sent=_last_sent(self.person, own_addresses.CODE_SENT, self.person.pk),
            address_form=form if isinstance(form, AddressForm) else AddressForm(),
            code_form=form if isinstance(form, CodeForm) else CodeForm(),
            awaits_code=OwnAddress.objects.filter(person=self.person, verified=False).exists(),
            **kwargs,
        )

    def act(self, form: forms.Form) -> HttpResponse:
        if isinstance(form, AddressForm):
            own_addresses.send_code(self.person, form.cleaned_data["address"])
            messages.success(self.request, "The code is queued. It works for 15 minutes.")
            return redirect("own-addresses")
        own_addresses.confirm(self.person, form.cleaned_data["code"])
        messages.success(self.request, "The address is verified.")
        return redirect("getting-started" if onboarding.is_guided(self.person) else "own-addresses")


class TestForm(forms.Form):
    def __init__(self, *, document: Document, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["channel"] = forms.ChoiceField(
            choices=[(each, CHANNELS[each]) for each in document.channels]
        )
        self.fields["sample"] = forms.ChoiceField(choices=[(name, name) for name in document.samples])
        self.fields["locale"] = forms.ChoiceField(
            label="Language", choices=[(each, language_name(each)) for each in document.wording]
        )


class SendTestView(RevisionActionView):
    permission = Permission.REVIEW_TEMPLATES
    form_class = TestForm
    template_name = "templates_admin/test.html"
    heading, verb = "Send yourself a test of {object.title}", "Send the test"
    success_message = "The test is queued, and in the ledger."

    @cached_property
    def addresses(self) -> list[str]:
        channels = self.object.document.channels
        return [each for channel in channels for each in own_addresses.verified([self.person], channel)]

    def get_obstacle(self) -> str:
        return "" if self.addresses else "You have no verified address for this template's channels."

    def get_state(self) -> object:
        return self.addresses

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"document": self.object.document}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            own=self.addresses,
            sent=_last_sent(self.person, "revision.tested", self.kwargs["key"], revision=str(self.object)),
            guided=onboarding.is_guided(self.person),
            **kwargs,
        )

    def act(self, form: TestForm) -> None:
        own_addresses.send_test(self.object, **form.cleaned_data, by=self.person)

    def get_success_url(self) -> str:
        return self.request.path
