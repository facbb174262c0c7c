"""What each choice asks for. Fields beyond the reason go to its action under their own names."""

from typing import Any

from django import forms
from django.utils import timezone

from notifications.accounts.models import Person
from notifications.accounts.roles import PERMISSIONS
from notifications.core import clock
from notifications.core.addresses import MAX_TYPED_LENGTH
from notifications.core.forms import DateField
from notifications.core.permissions import Permission
from notifications.ledger.forms import DecisionForm


def _reason(label: str, *, required: bool = True) -> forms.CharField:
    return forms.CharField(
        label=label if required else f"{label} (optional)",
        required=required,
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="It goes on the record with your name.",
        error_messages={"required": "Write something here."},
    )


def _acceptance(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, error_messages={"required": "Tick this to send."})


class OptionalReasonForm(DecisionForm):
    reason = _reason("Reason", required=False)


class NoteForm(DecisionForm):
    reason = _reason("Note")


class AttestForm(DecisionForm):
    reason = _reason("How you know")


class SendForm(DecisionForm):
    accept_risk = _acceptance("I accept that the recipient may get this notice twice")


class AttestAndSendForm(SendForm):
    reason = _reason("How you know")


class AssignForm(OptionalReasonForm):
    owner = forms.ModelChoiceField(
        Person.objects.filter(
            is_active=True,
            roles__overlap=[role for role, may in PERMISSIONS.items() if Permission.SETTLE_CASES in may],
        ).order_by("name"),
        label="Assign to",
        required=False,
        empty_label="Nobody",
    )

    field_order = ["owner"]

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        owner = arguments.pop("owner")
        return {**arguments, "owner_id": owner and owner.pk, "owner_name": owner.name if owner else ""}


class AttachForm(OptionalReasonForm):
    provider_id = forms.CharField(
        label="The provider's id for the message",
        max_length=400,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )

    field_order = ["provider_id"]


class CorrectionForm(DecisionForm):
    address = forms.CharField(
        label="Corrected email address or phone number",
        max_length=MAX_TYPED_LENGTH,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )
    accept_risk = _acceptance("I have checked that this address belongs to the recipient")

    field_order = ["address"]


class ContactForm(DecisionForm):
    means = forms.ChoiceField(
        label="How the recipient was told", choices=[("letter", "By letter"), ("call", "In a call")]
    )
    on = DateField(label="On", initial=lambda: timezone.localdate(clock.now()))
    reason = _reason("Details, such as the tracking number or who answered")

    field_order = ["means", "on"]

    def clean_on(self) -> str:
        if self.cleaned_data["on"] > timezone.localdate(clock.now()):
            raise forms.ValidationError("Record it once it has happened. This date is in the future.")
        return str(self.cleaned_data["on"])
