from collections.abc import Collection
from typing import Any

from django import forms

from notifications.core.forms import DateField, ReasonForm, label_with_hint
from notifications.mailings.models import Settlement
from notifications.mailings.reports.progress import PUBLISHED


class FigureForm(forms.Form):
    show = forms.ChoiceField(required=False, choices=[(each.value, each.label) for each in PUBLISHED])


class SettleForm(ReasonForm):
    CORRECT = "correct"
    _WAYS = {
        CORRECT: ("Send it to a corrected address", "The stored notice goes there as it is."),
        Settlement.Means.LETTER: ("A letter was sent", "They count as reached, on your word."),
        Settlement.Means.CALL: ("They were told in a call", "They count as reached, on your word."),
        Settlement.Means.ATTESTED: (
            "The earlier address reached them",
            "You know that it is theirs. They count as reached, on your word.",
        ),
        Settlement.Means.NOT_NEEDED: (
            "They do not need the notice",
            "They count as dropped: not reached, and not an open failure.",
        ),
    }

    way = forms.ChoiceField(
        label="How", widget=forms.RadioSelect, error_messages={"required": "Choose how it is settled."}
    )
    address = forms.CharField(label="The corrected address", required=False, max_length=320)
    on = DateField(label="The date of the letter or the call", required=False)

    field_order = ["way", "address", "on"]

    def __init__(self, ways: Collection[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        offered = [(str(way), label_with_hint(*words)) for way, words in self._WAYS.items() if way in ways]
        self.fields["way"].choices = offered  # type: ignore[attr-defined]
        if self.CORRECT not in ways:
            del self.fields["address"]

    def clean(self) -> None:
        way, address = self.cleaned_data.get("way"), self.cleaned_data.get("address")
        if way == self.CORRECT and not address and "address" not in self.errors:
            self.add_error("address", "Give the corrected address.")
        elif way and way != self.CORRECT and address:
            self.add_error("address", "Nothing would be sent here. Clear it, or choose to send to it.")
        if (
            way
            and way not in (Settlement.Means.LETTER, Settlement.Means.CALL)
            and self.cleaned_data.get("on")
        ):
            self.add_error("on", "Only a letter or a call has a date. Clear it, or choose one of those.")
