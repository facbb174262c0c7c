"""What the console's forms share."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.forms.renderers import TemplatesSetting
from django.utils.html import format_html
from django.utils.safestring import SafeString

from notifications.core.addresses import MeantAs
from notifications.core.errors import IdOrNumber, Refused

FoundT = TypeVar("FoundT")


class Renderer(TemplatesSetting):
    form_template_name = "console/form.html"
    field_template_name = "console/field.html"


class _PickerField(forms.Field):
    """A date or a time in a text box, to which `console.js` adds the browser's picker.

    A browser's own date and time boxes post nothing when they are half filled, which would pass for empty.
    """

    picker: str
    pattern: str
    placeholder: str

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"data-picker": self.picker, "placeholder": self.placeholder, "autocomplete": "off"}

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and (value := value.strip()) and not re.fullmatch(self.pattern, value):
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid")
        return super().to_python(value or None)


class DateField(_PickerField, forms.DateField):
    picker, pattern, placeholder = "date", r"\d{4}-\d\d-\d\d", "YYYY-MM-DD"
    widget = forms.DateInput(format="%Y-%m-%d")
    default_error_messages = {"invalid": "Give a whole date, as in 2030-01-31."}


class TimeField(_PickerField, forms.TimeField):
    # Two digits for the hour, since 9:00 may be meant as the evening.
    picker, pattern, placeholder = "time", r"\d\d:\d\d(:\d\d)?", "HH:MM"
    widget = forms.TimeInput(format="%H:%M")
    default_error_messages = {"invalid": "Give a whole time on the 24-hour clock, as in 08:00 or 21:30."}


class DateTimeField(_PickerField, forms.DateTimeField):
    picker, placeholder = "datetime-local", "YYYY-MM-DD HH:MM"
    pattern = rf"{DateField.pattern}[ T]{TimeField.pattern}(\.\d+)?(Z|[+-]\d\d:\d\d)?"
    widget = forms.DateTimeInput(format="%Y-%m-%d %H:%M")
    default_error_messages = {
        "invalid": "Give a date and a time on the 24-hour clock, as in 2030-01-31 21:30."
    }


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="It goes on the record with your name.",
        error_messages={"required": "Give a reason."},
    )


class _EmptyHiddenInput(forms.HiddenInput):
    def format_value(self, value: Any) -> None:
        return None


class IdOrNumberForm(forms.Form):
    """Asks "id or phone number?", but only about text that could be either."""

    meant_as = forms.ChoiceField(
        label="Which do you mean?",
        choices={"id": "The recipient with this id", "address": "The phone number"},
        required=False,
        # An answer is kept only while the question shows, so that it does not carry over to other text.
        widget=_EmptyHiddenInput,
    )

    def read_recipients(self, field: str, read: Callable[[Any, MeantAs | None], FoundT]) -> FoundT | None:
        """Call it from `clean`. `read` takes the field's value and the answer. None means that there is an error."""
        if field not in self.cleaned_data:
            return None
        try:
            try:
                return read(self.cleaned_data[field], None)
            except IdOrNumber:
                self._ask_after(field)
                return read(self.cleaned_data[field], self.cleaned_data.get("meant_as") or None)
        except Refused as refusal:
            self.add_error("meant_as" if isinstance(refusal, IdOrNumber) else field, refusal.message)
            return None

    def _ask_after(self, field: str) -> None:
        question: Any = self.fields["meant_as"]
        question.widget = forms.RadioSelect(choices=question.choices)
        names = [name for name in self.fields if name != "meant_as"]
        self.order_fields([*names[: names.index(field) + 1], "meant_as"])


def label_with_hint(name: str, meaning: str) -> SafeString:
    """The label of a choice that needs a sentence."""
    return format_html('<span>{} <span class="hint">{}</span></span>', name, meaning)
