"""The editor's forms for the data fields and the samples."""

import re
from typing import Any

from django import forms

from notifications.core.errors import Refused
from templates_admin import field_types
from templates_admin.forms.base import Content, SectionForm

_SPARE_ROWS = 3
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_LIQUID_WORDS = {"true", "false", "nil", "null", "empty", "blank", "now", "today", "forloop"}


def _example(label: str, hint: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=hint, required=False, widget=forms.Textarea({"rows": 1}))


class _TableForm(SectionForm):
    """A form with a row for each field or sample. A row posts its original name, by which it is matched."""

    def originals(self, names: list[str], spare: int) -> list[str]:
        if not self.is_bound:
            return [*names, *[""] * spare]
        return [str(value) for key, value in self.data.items() if key.startswith("original_")]

    def add(self, name: str, row: int, field: forms.Field, initial: object) -> Any:
        self.fields[f"{name}_{row}"], self.initial[f"{name}_{row}"] = field, initial
        return self[f"{name}_{row}"]

    def start_row(self, row: int, original: str, name_label: str) -> dict[str, Any]:
        hidden = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)
        return {
            "original": self.add("original", row, hidden, original),
            "name": self.add(
                "name", row, forms.CharField(label=name_label, required=False, max_length=200), original
            ),
            "remove": self.add(
                "remove", row, forms.BooleanField(label=f"Remove {original}", required=False), False
            ),
        }

    def kept_name(self, row: int, taken: Any, *, is_filled: bool) -> str:
        """The row's name, or nothing if the row is removed or unused."""
        name: str = self.cleaned_data[f"name_{row}"]
        if self.cleaned_data[f"remove_{row}"]:
            return ""
        if not name and (is_filled or self.cleaned_data[f"original_{row}"]):
            raise Refused("Give it a name.", field=f"name_{row}")
        if name in taken:
            raise Refused("This name is used twice.", field=f"name_{row}")
        return name


class FieldsForm(_TableForm):
    title = "Data fields"
    template_name = "templates_admin/section_fields.html"

    def set_up(self) -> None:
        document = self.document
        sample = next(iter(document.samples.values()), {})
        self.rows = []
        for row, original in enumerate(self.originals(list(document.fields), _SPARE_ROWS)):
            schema = document.fields.get(original, field_types.KINDS["text"].schema)
            kind, of = field_types.kind_of(schema), f"of field {row + 1}"
            choices = [
                (k, each.label)
                for k, each in field_types.KINDS.items()
                if k != field_types.CUSTOM or k == kind
            ]
            required = forms.BooleanField(label=f"Field {row + 1} is required", required=False)
            self.rows.append(
                {
                    **self.start_row(row, original, f"Name {of}"),
                    "kind": self.add(
                        "kind", row, forms.ChoiceField(label=f"Type {of}", choices=choices), kind
                    ),
                    "required": self.add(
                        "required", row, required, not original or original in document.required_fields
                    ),
                    "example": self.add(
                        "example", row, _example(f"Example {of}"), field_types.as_text(sample, original, kind)
                    ),
                    "rules": field_types.further_rules(schema),
                }
            )

    def write_into(self, content: Content) -> None:
        old, typed = self.document.fields, self.cleaned_data
        kept: dict[str, int] = {}
        for row in range(len(self.rows)):
            if name := self.kept_name(row, kept, is_filled=bool(typed[f"example_{row}"])):
                if name not in old and (not _NAME.fullmatch(name) or name in _LIQUID_WORDS):
                    raise Refused(
                        "Use letters, digits and _ with no spaces, as in due_date.", field=f"name_{row}"
                    )
                kept[name] = row
        renamed = {typed[f"original_{row}"]: name for name, row in kept.items() if typed[f"original_{row}"]}
        self._write_contract(content["contract"], kept, renamed)
        samples = {
            title: {renamed.get(k, k): v for k, v in data.items() if k in renamed or k not in old}
            for title, data in content["samples"].items()
        }
        content["samples"] = samples = samples or {"Typical": {}}
        first = next(iter(samples.values()))
        for name, row in kept.items():
            kind = typed[f"kind_{row}"]
            same_kind = field_types.kind_of(old.get(typed[f"original_{row}"])) == kind
            shown = field_types.as_text(first, name, kind) if same_kind else None
            field_types.put(first, name, typed[f"example_{row}"], kind, shown=shown, field=f"example_{row}")

    def _write_contract(self, contract: Content, kept: dict[str, int], renamed: dict[str, str]) -> None:
        """Whatever the table does not show stays as it is."""
        old, typed = self.document.fields, self.cleaned_data
        properties = {
            name: field_types.with_kind(old.get(typed[f"original_{row}"]), typed[f"kind_{row}"])
            for name, row in kept.items()
        }
        ticked = [name for name, row in kept.items() if typed[f"required_{row}"]]
        before = [renamed.get(name, name) for name in self.document.required_fields]
        still = [name for name in before if name in ticked or not (name in old or name in kept)]
        for keyword, value in (
            ("properties", properties),
            ("required", list(dict.fromkeys([*still, *ticked]))),
        ):
            if value or keyword in contract:
                contract[keyword] = value


class SamplesForm(_TableForm):
    title = "Samples"
    template_name = "templates_admin/section_samples.html"

    def set_up(self) -> None:
        self.kinds = {name: field_types.kind_of(schema) for name, schema in self.document.fields.items()}
        self.rows = []
        for row, original in enumerate(self.originals(list(self.document.samples), 1)):
            sample = self.document.samples.get(original, {})
            values = [
                self.add(
                    f"value_{name}",
                    row,
                    _example(name, field_types.KINDS[kind].hint),
                    field_types.as_text(sample, name, kind),
                )
                for name, kind in self.kinds.items()
            ]
            self.rows.append({**self.start_row(row, original, "Sample's name"), "examples": values})

    def write_into(self, content: Content) -> None:
        samples: Content = {}
        for row in range(len(self.rows)):
            typed = {name: self.cleaned_data[f"value_{name}_{row}"] for name in self.kinds}
            if title := self.kept_name(row, samples, is_filled=any(typed.values())):
                sample = samples[title] = dict(
                    content["samples"].get(self.cleaned_data[f"original_{row}"], {})
                )
                for name, kind in self.kinds.items():
                    shown = field_types.as_text(sample, name, kind)
                    field_types.put(sample, name, typed[name], kind, shown=shown, field=f"value_{name}_{row}")
        content["samples"] = samples
