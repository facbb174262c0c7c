"""What the console's forms share."""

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


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text="It goes on the record with your name.",
        error_messages={"required": "Give a reason."},
    )


def explained(name: str, meaning: str) -> SafeString:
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

    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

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
