from typing import Any

from django import forms

from notifications.core.addresses import MAX_TYPED_LENGTH
from notifications.core.forms import ReasonForm
from notifications.evidence.models import Hold
from notifications.ledger.forms import DecisionForm, IdOrNumberMixin
from notifications.recipients.coverage import Coverage


class HoldForm(IdOrNumberMixin, ReasonForm):
    """For a recipient, it gives `cleaned_data["coverage"]`."""

    scope = forms.ChoiceField(label="What to hold", choices=Hold.Scope, widget=forms.RadioSelect)
    target = forms.CharField(
        label="Which one",
        required=False,
        max_length=MAX_TYPED_LENGTH,
        help_text="The recipient's id, address or number, the notice's id, or the template's key.",
    )

    field_order = ["scope", "target"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("scope") == Hold.Scope.RECIPIENT and (recipient := self.find_recipient("target")):
            given["coverage"] = Coverage.found({given["target"]: recipient})
        return given


class CopyForm(DecisionForm):
    channel = forms.ChoiceField(label="Send it to", required=False)

    field_order = ["channel"]

    def __init__(self, channels: dict[str, str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["channel"].choices = channels  # type: ignore[attr-defined]


class MissedForm(DecisionForm):
    notices = forms.MultipleChoiceField(
        error_messages={
            "required": "Tick at least one notice.",
            "invalid_choice": "One of these can no longer be sent, or has been. Nothing was done, so look again.",
        }
    )

    # Or the reason would take the focus, and scroll past the list.
    field_order = ["notices"]

    def __init__(self, notice_ids: list[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["notices"].choices = [(pk, pk) for pk in notice_ids]  # type: ignore[attr-defined]
