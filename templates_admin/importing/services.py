"""Puts the wording of a Word or HTML file into a template's draft, and its fields into the contract."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from notifications.accounts.models import Person
from notifications.content import image_storage, selectors
from notifications.content.checks.problems import Problem
from notifications.content.document import MAX_SOURCE_CHARACTERS, Document
from notifications.content.languages import language_name
from notifications.content.models import Template
from notifications.content.services import drafts, templates
from notifications.content.services.base import lock_template, record_event
from notifications.content.shared.selectors import with_current
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.errors import Refused
from templates_admin.importing import html_files
from templates_admin.importing.report import ImportedEmail, Note
from templates_admin.importing.word import conversion

MAX_FILE_BYTES = 10_000_000
_CONVERTERS = {".docx": conversion.convert} | dict.fromkeys(
    (".html", ".htm", ".hbs", ".handlebars", ".mustache"), html_files.convert
)
ENDINGS = tuple(_CONVERTERS)


@dataclass(frozen=True)
class Imported:
    template: Template
    document: Document
    locale: str
    new_fields: list[str]
    to_dos: list[Note]
    notes: list[Note]
    # What else the check finds in the draft.
    problems: list[Problem]


def _convert(file_name: str, content: bytes) -> ImportedEmail:
    if not (convert := _CONVERTERS.get(PurePath(file_name).suffix.lower())):
        raise Refused("Give a Word file (.docx) or an HTML file. Word can save a .doc or an .odt as .docx.")
    if len(content) > MAX_FILE_BYTES:
        raise Refused(f"A file has at most {MAX_FILE_BYTES // 1_000_000} MB.")
    email = convert(content)
    if not (size := len((email.body + email.html).strip())):
        raise Refused("This file has no wording.")
    if size > MAX_SOURCE_CHARACTERS:
        raise Refused(f"The wording has {size:,} characters, and the limit is {MAX_SOURCE_CHARACTERS:,}.")
    return email


@transaction.atomic
def import_file(
    file_name: str,
    content: bytes,
    *,
    key: str = "",
    name: str = "",
    locale: str = "",
    subject: str = "",
    replace: bool = False,
    pushed: bool = False,
    by: Person,
) -> Imported:
    """Without a key, the name gives one, and without a name the file does. A template is created if there is none."""
    try:
        email = _convert(file_name, content)
    except Refused as refusal:
        raise Refused(refusal.message, field="file") from None
    name = name or PurePath(file_name).stem[:150]
    templates.check_key(key := key or slugify(name)[:64])
    found = Template.objects.filter(key=key).first()
    template = lock_template(
        (found or templates.create_template(key=key, name=name, by=by, pushed=pushed)).pk
    )
    before, draft = drafts.working_copy(template)
    locale = locale or before.default_locale
    if not found:
        before = Document(default_locale=locale, sender=selectors.newest_sender())
    elif not replace and locale in before.wording and before.wording[locale].email:
        message = f"The template “{key}” already has an email in {language_name(locale)}."
        raise Refused(f"{message} Choose another key or language, or choose to replace it.", field="replace")
    document = Document.parse(_with_email(before, email, locale, subject))
    image_storage.store(document.images, {file.sha256: each for file, each in email.report.images.items()})
    drafts.save_draft(template, document, version=draft.version if draft else 0, by=by)
    detail = {"in_the_name_of": by.name} if pushed else {}
    record_event(COMMAND_LINE if pushed else by.actor, "template.imported", template, locale=locale, **detail)
    to_dos, notes = (
        sorted(dict.fromkeys(each), key=lambda note: note.order)
        for each in (email.report.to_dos, email.report.notes)
    )
    problems = templates.problems_of(template, with_current(document))
    return Imported(
        template,
        document,
        locale,
        [field for field in document.fields if field not in before.fields],
        to_dos,
        notes,
        [each for each in problems if not each.message.startswith("To do")],
    )


def _with_email(before: Document, email: ImportedEmail, locale: str, subject: str) -> dict[str, Any]:
    """Fields that the template has keep their types and sample values, since programs rely on them."""
    content = before.model_dump(mode="json")
    wording = content["wording"].setdefault(locale, {})
    subject = subject or email.subject or (wording.get("email") or {}).get("subject", "")
    wording["email"] = {"subject": subject, "body": email.body, "html": email.html}
    new = {name: schema for name, schema in email.contract["properties"].items() if name not in before.fields}
    content["contract"]["properties"] = before.fields | new
    if required := [name for name in email.contract.get("required", ()) if name in new]:
        content["contract"]["required"] = [*before.required_fields, *required]
    values = {name: email.sample[name] for name in new}
    content["samples"] = {name: values | data for name, data in (before.samples or {"Typical": {}}).items()}
    content["images"] = [file.model_dump() for file in dict.fromkeys([*before.images, *email.report.images])]
    return content
