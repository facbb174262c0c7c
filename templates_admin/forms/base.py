"""The base of the editor's forms, one for each tab."""

from typing import Any

from django import forms

from notifications.content.document import Document
from notifications.content.languages import locale_named
from notifications.core.errors import Refused

Content = dict[str, Any]


def text_area(
    label: str, rows: int, hint: str = "", *, code: bool = False, wording: str = ""
) -> forms.CharField:
    """`wording` is "markup", "text" or "html", for a box that `wording_editor.html` turns into an editor."""
    attributes = {"rows": rows, "dir": "auto"}
    if code or wording == "html":
        attributes |= {"class": "code", "spellcheck": "false"}
    if wording:
        attributes["data-wording"] = wording
    return forms.CharField(
        label=label, help_text=hint, required=False, strip=False, widget=forms.Textarea(attributes)
    )


class LanguageField(forms.CharField):
    """Takes a language's English name or its code, and gives the locale."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=60, **kwargs)

    def clean(self, value: Any) -> str:
        try:
            return locale_named(typed) if (typed := super().clean(value)) else ""
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class SectionForm(forms.Form):
    """Shows part of a document, and gives that document back with what was typed. It saves nothing."""

    title = ""
    template_name = "templates_admin/section_plain.html"
    # The tab to open after saving, if it is not this one.
    next_tab = ""

    # The hash of the document that the page showed. A save changes only what differs from that document.
    base = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, *args: Any, document: Document, locale: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.document, self.locale = document, locale
        self.initial["base"] = document.hash
        self.set_up()

    def set_up(self) -> None:
        """Add the fields that depend on the document, and fill in `initial`."""
        raise NotImplementedError

    def write_into(self, content: Content) -> None:
        """Put `cleaned_data` into the document's JSON."""
        raise NotImplementedError

    def uploads(self) -> dict[str, bytes]:
        """The uploaded files' contents, by SHA-256."""
        return {}

    def edited(self) -> Document:
        """The document with what was typed."""
        content = self.document.model_dump(mode="json")
        self.write_into(content)
        try:
            return Document.parse(content)
        except Refused as refusal:
            path = f"_{refusal.field}_".replace(".", "_")
            name = next((name for name in self.fields if f"_{name}_" in path), "")
            raise Refused(refusal.message, field=name) from None
