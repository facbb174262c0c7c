from django import forms

from notifications.core.forms import DateTimeField, label_with_hint
from notifications.webhooks.event_types import TYPES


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


class ReplayForm(forms.Form):
    since = DateTimeField(label="From", error_messages={"required": "Give the date and time to start from."})
    until = DateTimeField(label="To", required=False, help_text="Leave it empty for now.")
    only_failed = forms.BooleanField(
        label="Only those that are being retried or were given up", required=False
    )
