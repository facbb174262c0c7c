import re
from dataclasses import asdict, replace
from typing import Any

from django import forms

from notifications.content.document import Document
from notifications.content.models import Template
from notifications.core.forms import DateField, ReasonForm
from notifications.core.spreadsheets.cells import DATE_ORDERS, DECIMAL_MARKS
from notifications.core.spreadsheets.tables import HEADER_SEARCH_ROWS
from notifications.mailings.models import USUAL_PACE, MailingRow, Upload
from notifications.mailings.uploads import column_map, files
from notifications.mailings.uploads.choices import Choices, EarlierFiles, LookAlikes, SendAgain, SeveralRows
from notifications.mailings.uploads.column_map import DATA, FIXED, Matching

_NOT_STATED = ("", "Not stated: reject what could be read two ways")
_UNLESS_IN_DOUBT = (
    "They are the same people where there is little doubt. The preparer must decide any others."
)


def _file(about: str) -> forms.FileField:
    return forms.FileField(
        help_text=f"{about} CSV or xlsx, of up to {files.MOST_ROWS:,} rows and {files.MOST_BYTES >> 20} MiB.",
        error_messages={"required": "Choose a file.", "empty": "The file is empty."},
    )


def _date_order() -> forms.ChoiceField:
    return forms.ChoiceField(required=False, choices=[_NOT_STATED, *DATE_ORDERS.items()])


class FileForm(forms.Form):
    file = _file("A row of column names, then a row for each recipient.")
    header_row = forms.IntegerField(
        label="Row of the column names (optional)",
        required=False,
        min_value=1,
        max_value=HEADER_SEARCH_ROWS,
        help_text="Leave it empty, unless the wrong row was found below a title.",
    )


class PaceForm(forms.Form):
    pace = forms.IntegerField(
        label="Notices a minute",
        required=False,
        initial=USUAL_PACE,
        help_text="Leave it empty for full speed. The slower it goes, the fewer are sent before bounces can pause it.",
    )


class _TemplateField(forms.ModelChoiceField[Template]):
    def label_from_instance(self, template: Template) -> str:
        return template.released.title if template.released else template.name


class NewMailingForm(FileForm, PaceForm):
    name = forms.CharField(max_length=150, error_messages={"required": "Give the mailing a name."})
    template = _TemplateField(
        Template.objects.filter(released__isnull=False)
        .select_related("released__template")
        .defer("released__document_json")
        .order_by("name"),
        to_field_name="key",
        empty_label="Choose one",
        help_text="Only released wording can be sent.",
        error_messages={"required": "Choose a template."},
    )

    field_order = ["name", "template", "file", "header_row", "pace"]


class MatchingForm(forms.Form):
    decimal_mark = forms.ChoiceField(required=False, choices=[_NOT_STATED, *DECIMAL_MARKS.items()])
    date_order = _date_order()
    include_hidden_rows = forms.BooleanField(label="Send to the hidden rows too", required=False)

    def __init__(
        self, document: Document, columns: list[tuple[str, str]], suggested: Matching, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.initial = {
            **suggested.columns,
            **{FIXED + target: text for target, text in suggested.fixed.items()},
            "decimal_mark": suggested.decimal_mark,
            "date_order": suggested.date_order,
            "include_hidden_rows": suggested.include_hidden_rows,
        }
        self._targets = column_map.targets(document)
        for target in self._targets:
            self.fields[target.name] = forms.ChoiceField(
                label=target.label if target.required else f"{target.label} (optional)",
                required=False,
                choices=[("", "No column"), *columns],
            )
            if target.name.startswith(DATA):
                self.fields[FIXED + target.name] = forms.CharField(
                    label=f"Or the same {target.label} for every row", required=False, max_length=2000
                )

    def of_recipient(self) -> list[forms.BoundField]:
        return [self[target.name] for target in self._targets if not target.name.startswith(DATA)]

    def of_data(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[t.name], self[FIXED + t.name]) for t in self._targets if t.name.startswith(DATA)]

    def matching(self) -> Matching:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        return Matching(
            {t.name: given[t.name] for t in self._targets if t.name in given},
            {t.name: given[FIXED + t.name] for t in self._targets if FIXED + t.name in given},
            self.cleaned_data["decimal_mark"],
            self.cleaned_data["date_order"],
            self.cleaned_data["include_hidden_rows"],
        )


def _radios(label: str, choices: Any, about: str = "", *, required: bool = True) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, choices=choices, help_text=about, required=required, widget=forms.RadioSelect
    )


class ChoicesForm(forms.Form):
    """Asks only what the checked file calls for."""

    earlier_files = _radios("Earlier files", EarlierFiles)
    look_alikes = _radios(
        "Look-alikes",
        [("", _UNLESS_IN_DOUBT), *LookAlikes.choices],
        "Rows that look like someone in an earlier file, under another id or address.",
        required=False,
    )
    except_rows = forms.RegexField(
        r"^\d{1,7}([\s,;]+\d{1,7})*$",
        label="Except for rows",
        required=False,
        strip=True,
        max_length=10_000,
        help_text="Optional. The numbers of the look-alikes for which the opposite holds.",
        error_messages={"invalid": "Write row numbers, as in 4, 17, 230."},
    )
    send_again = _radios(
        "People already told", SendAgain, "That includes those whose notice may have arrived."
    )
    several_rows = _radios(
        "Several rows for one recipient",
        SeveralRows,
        "Rows of this file that differ, and have the same id or, without ids, the same address.",
    )

    def __init__(self, upload: Upload, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._chosen = chosen = upload.chosen
        self.initial = asdict(chosen) | {"except_rows": ", ".join(map(str, chosen.except_rows))}
        has_look_alikes = not set(MailingRow.LOOK_ALIKES).isdisjoint(upload.counts.get("changes", ()))
        asked = {
            "earlier_files": upload.is_compared,
            "look_alikes": has_look_alikes,
            "except_rows": has_look_alikes,
            "send_again": upload.is_compared,
            "several_rows": upload.counts.get("several"),
        }
        self.fields = {name: field for name, field in self.fields.items() if asked[name]}

    def answers(self) -> list[tuple[str, str]]:
        """Each question, with the file's answer in words."""
        said = (
            (
                str(field.label),
                dict(getattr(field, "choices", ())).get(self.initial[name], self.initial[name]),
            )
            for name, field in self.fields.items()
        )
        return [(question, answer) for question, answer in said if answer]

    def clean_except_rows(self) -> list[int]:
        return sorted(set(map(int, re.findall(r"\d+", self.cleaned_data["except_rows"]))))

    def choices(self) -> Choices:
        return replace(self._chosen, **self.cleaned_data)


class ConfirmForm(forms.Form):
    digest = forms.CharField(widget=forms.HiddenInput)


class FollowUpForm(ReasonForm):
    file = _file(
        "The list of those not reached, with corrected_address, letter_date, call_date or not_needed filled in."
    )
    date_order = _date_order()

    field_order = ["file", "date_order", "reason"]


class ReportDateForm(forms.Form):
    as_of = DateField(label="As of the end of", required=False, help_text="Empty means this moment.")
