from datetime import datetime
from typing import Any

from django import forms

from notifications.core import clock
from notifications.core.addresses import MAX_TYPED_LENGTH
from notifications.core.forms import IdOrNumberForm, ReasonForm
from notifications.ledger import recipients
from notifications.ledger.recipients import Recipient


class DecisionForm(ReasonForm):
    """A reason, and the time at which the page was shown. Anything newer than that stops the action."""

    as_of = forms.DateTimeField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # As text, since the widget would drop the microseconds and the zone.
        self.initial.setdefault("as_of", clock.now().isoformat())
        self.fields[next(iter(self.fields))].widget.attrs["autofocus"] = not self.is_bound

    @property
    def shown_at(self) -> datetime:
        """When the page was first shown, which is now for a form that has not been posted."""
        self.is_valid()
        return (self.is_bound and self.cleaned_data.get("as_of")) or clock.now()

    def arguments(self) -> dict[str, Any]:
        arguments = {name: value for name, value in self.cleaned_data.items() if name != "accept_risk"}
        arguments["note"] = arguments.pop("reason")
        return arguments


class IdOrNumberMixin(IdOrNumberForm):
    def find_recipient(self, field: str) -> Recipient | None:
        """Call it from `clean`. None means that the form has an error."""
        return self.read_recipients(field, recipients.find)


class RecipientForm(IdOrNumberMixin):
    """Gives `cleaned_data["recipient"]`. Post it, since the text must not enter a URL."""

    who = forms.CharField(
        label="Email address, phone number or recipient id",
        max_length=MAX_TYPED_LENGTH,
        widget=forms.SearchInput({"autocomplete": "off"}),
        error_messages={"required": "Give an email address, a phone number or a recipient id."},
    )

    def clean(self) -> dict[str, Any]:
        self.cleaned_data["recipient"] = self.find_recipient("who")
        return self.cleaned_data
