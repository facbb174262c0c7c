import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from notifications.core.forms import IdOrNumberForm, ReasonForm
from notifications.core.labels import REASONS
from notifications.suppression import manual, recipient_ids, rules
from notifications.suppression.imports.reader import Result
from notifications.suppression.models import POSSIBLE_REASONS, Scope

MAX_TYPED_ADDRESSES = 5000
MAX_FILE_BYTES = 500 << 20
# A workbook is slow to read, and an interrupted job reads it again from the top.
MAX_WORKBOOK_BYTES = 20 << 20


def reason_choices(reasons: Iterable[str]) -> list[tuple[str, str]]:
    return [(str(reason), REASONS[reason].capitalize()) for reason in reasons]


def _reasons_in_force() -> list[tuple[str, str]]:
    return reason_choices(rules.in_force().reasons)


def _note() -> forms.CharField:
    return forms.CharField(
        label="Why",
        max_length=manual.MAX_NOTE_LENGTH,
        widget=forms.Textarea({"rows": 3}),
        help_text="It goes on the record with your name.",
        error_messages={"required": "Say why."},
    )


class AddressesForm(IdOrNumberForm):
    addresses = forms.CharField(
        label="Email addresses, phone numbers or recipient ids",
        max_length=MAX_TYPED_ADDRESSES * 200,
        widget=forms.Textarea({"rows": 5, "autocomplete": "off", "spellcheck": "false"}),
        help_text=f"One on each line, up to {MAX_TYPED_ADDRESSES:,}. An id stands for each of its addresses.",
        error_messages={"required": "Give at least one address."},
    )

    def clean_addresses(self) -> list[str]:
        # A mail program copies `"Family, Given" <a@example.com>; b@example.com`.
        pieces = re.findall(r'(?:"[^"\r\n]{0,200}"|[^,;\r\n])+', self.cleaned_data["addresses"])
        found = [piece.strip() for piece in pieces if piece.strip()]
        if not 0 < len(found) <= MAX_TYPED_ADDRESSES:
            raise forms.ValidationError(
                f"Give between 1 and {MAX_TYPED_ADDRESSES:,} addresses. A file can hold more."
            )
        return found

    def clean(self) -> dict[str, Any]:
        addresses = self.read_recipients(
            "addresses", lambda typed, answer: recipient_ids.expand(typed, if_unclear=answer, to_change=True)
        )
        self.cleaned_data.pop("meant_as", None)
        return self.cleaned_data | {"addresses": addresses}


class AddForm(AddressesForm):
    reason = forms.ChoiceField(
        choices=_reasons_in_force, widget=forms.RadioSelect, error_messages={"required": "Choose a reason."}
    )
    scope = forms.ChoiceField(
        label="Block",
        choices=[(Scope.ALL, "All notices, legal ones included"), (Scope.OPTIONAL, "Optional notices only")],
        widget=forms.RadioSelect,
        help_text="An unsubscribe from email usually blocks optional notices only.",
        error_messages={"required": "Choose what to block."},
    )
    note = _note()


class LiftAddressesForm(AddressesForm):
    reason = forms.ChoiceField(
        label="Lift those with this reason",
        required=False,
        choices=[("", "Any"), *reason_choices(POSSIBLE_REASONS)],
    )
    note = _note()
    # A hash of the grounds that the preview showed.
    previewed = forms.CharField(required=False, widget=forms.HiddenInput)


class LiftForm(ReasonForm):
    # The newest ground on record when the page was made. One that came later is not lifted.
    newest = forms.UUIDField(required=False, widget=forms.HiddenInput)


class LiftOneForm(LiftForm):
    everything = forms.BooleanField(label="Lift the other grounds too", required=False)

    field_order = ["everything"]


class LiftMatchingForm(LiftForm):
    newest = forms.UUIDField(widget=forms.HiddenInput)


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text=f"CSV or JSON of up to {MAX_FILE_BYTES >> 20} MiB, or xlsx of up to {MAX_WORKBOOK_BYTES >> 20} MiB.",
        error_messages={"required": "Choose a file.", "empty": "The file is empty."},
    )
    reason = forms.ChoiceField(
        label="Reason for rows that give none",
        required=False,
        choices=lambda: [("", "Tell it from the file"), *_reasons_in_force()],
        help_text="A provider's export needs none. A plain list of addresses does.",
    )

    def clean_file(self) -> "UploadedFile[Any]":
        file: UploadedFile[Any] = self.cleaned_data["file"]
        if (file.size or 0) > (MAX_WORKBOOK_BYTES if file.read(2) == b"PK" else MAX_FILE_BYTES):
            raise forms.ValidationError(
                "The file is too large. Split it, or use the suppressions import command."
            )
        return file


class ReportPageForm(forms.Form):
    """The query string of an import's report."""

    only = forms.ChoiceField(required=False, choices=[(result.value, result.value) for result in Result])
    skip = forms.IntegerField(required=False, min_value=0)


class RulesForm(forms.Form):
    reasons = forms.MultipleChoiceField(
        label="Suppress an address when",
        choices=reason_choices(POSSIBLE_REASONS),
        widget=forms.CheckboxSelectMultiple,
        help_text="An opt-out always suppresses.",
    )
    note = _note()
