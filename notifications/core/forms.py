"""What the console's forms share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from notifications.core.errors import Refused
from notifications.core.ids import first_id_at


class Renderer(TemplatesSetting):
    form_template_name = "console/form.html"
    field_template_name = "console/field.html"


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """Turn a service's refusal into the form's error, so that what was typed is kept."""
    try:
        yield
    except Refused as refusal:
        form.add_error(refusal.field if refusal.field in form.fields else None, refusal.message)


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    """The same for a button that has no form."""
    try:
        yield
    except Refused as refusal:
        messages.error(request, refusal.message)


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


def label_with_hint(name: str, meaning: str) -> SafeString:
    """The label of a choice that needs a sentence."""
    return format_html('<span>{} <span class="hint">{}</span></span>', name, meaning)


def choice_filter(label: str, choices: Any, everything: str = "Any") -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label,
        required=False,
        choices=lambda: [("", everything), *(choices() if callable(choices) else choices)],
    )


def text_filter(label: str) -> forms.CharField:
    """Only for names that are kept in clear, since what is typed goes into the URL."""
    return forms.CharField(label=label, required=False, max_length=150)


class DatedFilter(forms.Form):
    """Filters rows whose ids sort by time. Days are the reader's."""

    since = DateField(label="From", required=False)
    until = DateField(label="To", required=False)

    def within_dates(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        if since := self.cleaned_data["since"]:
            rows = rows.filter(id__gte=first_id_at(_start_of(since)))
        if (until := self.cleaned_data["until"]) and until < date.max:
            rows = rows.filter(id__lt=first_id_at(_start_of(until + timedelta(days=1))))
        return rows


def _start_of(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())


def check_filters(filters: forms.Form) -> None:
    """For a command or an export, which has no page on which to show the error."""
    for name, errors in filters.errors.items():
        raise Refused(f"{name}: {errors[0]}")
