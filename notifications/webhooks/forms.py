from typing import Any

from django import forms

from notifications.core.forms import DatedFilter, choice_filter, label_with_hint
from notifications.webhooks.event_types import TYPES
from notifications.webhooks.models import Delivery


class EndpointForm(forms.Form):
    name = forms.CharField(
        max_length=80,
        help_text="The system that it belongs to. Alerts call it by this name.",
        error_messages={"required": "Give it a name."},
    )
    url = forms.CharField(
        label="Address",
        max_length=2000,
        help_text="It gets one signed JSON POST for each event. Only its host is shown again.",
        error_messages={"required": "Give the endpoint's address."},
    )
    types = forms.MultipleChoiceField(
        label="Events",
        choices=[(kind, label_with_hint(kind, meaning)) for kind, meaning in TYPES.items()],
        initial=list(TYPES),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one type of event."},
    )


class EditForm(EndpointForm):
    url = forms.CharField(
        label="New address",
        max_length=2000,
        required=False,
        help_text="Leave it empty to keep the present one. The secret stays the same.",
    )


class EnableForm(forms.Form):
    skip = forms.BooleanField(label="Skip the events that it has not been sent", required=False)


class RotateForm(forms.Form):
    leaked = forms.BooleanField(label="The present secret has leaked: stop using it at once", required=False)


def _moment(label: str, **more: Any) -> forms.DateTimeField:
    return forms.DateTimeField(label=label, widget=forms.DateTimeInput({"type": "datetime-local"}), **more)


class ReplayForm(forms.Form):
    since = _moment("From", error_messages={"required": "Give the date and time to start from."})
    until = _moment("To", required=False, help_text="Leave it empty for now.")
    only_failed = forms.BooleanField(
        label="Only those that are being retried or were given up", required=False
    )


class LogFilter(DatedFilter):
    state = choice_filter("Outcome", Delivery.State.choices)
    subject = forms.UUIDField(
        label="Notice or suppression id",
        required=False,
        error_messages={"invalid": "Give the whole id of a notice or a suppression."},
    )

    field_order = ["state", "subject"]
