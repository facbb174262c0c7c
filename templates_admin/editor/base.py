"""A section of the editor, and saving one without overwriting a colleague."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import QueryDict

from notifications.accounts.models import Person
from notifications.content import services
from notifications.content.document import Document, digest
from notifications.content.models import Draft, Template
from notifications.core.errors import Refused

Content = dict[str, Any]


def text_area(label: str, rows: int, hint: str = "", *, code: bool = False) -> forms.CharField:
    attributes = {"rows": rows, "dir": "auto", **({"class": "code", "spellcheck": "false"} if code else {})}
    return forms.CharField(
        label=label, help_text=hint, required=False, strip=False, widget=forms.Textarea(attributes)
    )


class Section(forms.Form):
    title = ""
    fragment = "desk/section_plain.html"
    # The tab to open after saving, if it is not this one.
    leads_to = ""
    # The digest of this section as the editor found it.
    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, document: Document, locale: str) -> None:
        super().__init__(data)
        self.document, self.locale = document, locale
        self.set_up()
        self.initial["seen"] = self.fingerprint(document)

    def set_up(self) -> None:
        """Add the fields that depend on the document, and fill in `initial`."""
        raise NotImplementedError

    def part_of(self, content: Content) -> object:
        """What this section can change."""
        raise NotImplementedError

    def write_into(self, content: Content) -> None:
        raise NotImplementedError

    def keep_files(self, template: Template, document: Document) -> None:
        """Store what was uploaded, now that this document is being saved."""

    def fingerprint(self, document: Document) -> str:
        return digest(self.part_of(document.model_dump(mode="json")))

    def edited(self) -> Document:
        """The document with what was typed."""
        content = self.document.model_dump(mode="json")
        self.write_into(content)
        try:
            return Document.parse(content)
        except Refused as refusal:
            name = next(
                (name for name in self.fields if f"_{name}_" in f"_{refusal.field}_".replace(".", "_")), ""
            )
            raise Refused(refusal.message, field=name) from None

    def accept_current(self) -> None:
        """Having been shown the colleague's version, the editor may save over it."""
        data = QueryDict(mutable=True)
        data.update(self.data)
        data["seen"] = self.initial["seen"]
        self.data = data


class Conflict(Refused):
    def __init__(self, who: str, theirs: Document, yours: Document) -> None:
        super().__init__(
            f"{who} changed this part after you opened it, so nothing was saved. What you typed is still below."
            " Take over what you need of theirs, and save again."
        )
        self.theirs, self.yours = theirs, yours


def working_copy(template: Template) -> tuple[Document, Draft | None]:
    if draft := Draft.objects.filter(template=template).select_related("saved_by").first():
        return draft.document, draft
    start = services.starting_point(template)
    return start.document if start else Document(), None


@transaction.atomic
def save(template: Template, section: Section, *, by: Person) -> bool:
    """False if nothing changed: looking makes nobody an editor. Colleagues' edits to other sections stay."""
    services.lock_template(template.pk)
    current, draft = working_copy(template)
    section.document = current
    section.initial["seen"] = section.fingerprint(current)
    edited, seen = section.edited(), section.cleaned_data["seen"]
    if edited.hash == current.hash or section.fingerprint(edited) == seen:
        return False
    if seen != section.fingerprint(current):
        raise Conflict(draft.saved_by.name if draft else "Someone", current, edited)
    section.keep_files(template, edited)
    services.save_draft(template, edited, version=draft.version if draft else 0, by=by)
    return True
