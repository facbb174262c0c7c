"""Notes about translations, for the pages of templates, revisions, drafts, clauses and layouts."""

from typing import Any

from django import template

from notifications.content.models import Revision, Template
from notifications.content.services import drafts
from notifications.content.shared.models import SharedVersion
from notifications.content.shared.selectors import with_current
from notifications.content.translations import checks, selectors
from notifications.content.translations.history import Outdated
from notifications.content.translations.selectors import SHARED, TEMPLATE
from notifications.content.translations.texts import Translatable
from templates_admin.translations import status

register = template.Library()
_NOTES = "templates_admin/translations/notes.html"


def _outdated(kind: str, key: str, outdated: list[Outdated], **query: object) -> dict[str, Any]:
    return {
        "sentence": selectors.describe(outdated),
        "url": any(not each.shared_key for each in outdated) and status.page_url(kind, key, **query),
        "shared_keys": sorted({each.shared_key for each in outdated} - {""}),
    }


def _findings(kind: str, key: str, content: Translatable) -> dict[str, Any]:
    return {
        "flags": status.titled([*checks.problems(content), *checks.flags(content)]),
        "confirmed": status.confirmed(kind, key, content),
    }


@register.inclusion_tag(_NOTES)
def translation_notes(subject: Template | Revision | SharedVersion) -> dict[str, Any]:
    """For a template, only what is out of date in the revision in use."""
    if isinstance(subject, SharedVersion):
        outdated = _outdated(SHARED, subject.key, selectors.in_version(subject), number=subject.number)
        return outdated | _findings(SHARED, subject.key, subject.wording) | {"key": subject.key}
    if isinstance(subject, Template):
        found = selectors.in_revision(subject.released) if subject.released else []
        return _outdated(TEMPLATE, subject.key, found) | {"is_in_use": True}
    key, found = subject.template.key, selectors.in_revision(subject)
    return (
        _outdated(TEMPLATE, key, found, number=subject.number)
        | _findings(TEMPLATE, key, subject.document)
        | {
            "is_legal": subject.document.policy.category == "legal"
            and subject.template.released_id != subject.pk
        }
    )


@register.inclusion_tag(_NOTES)
def draft_translation_notes(subject: Template, section: str = "") -> dict[str, Any]:
    """On a language's tab of the editor, with how its source changed. Without a tab, with every finding."""
    document = with_current(drafts.working_copy(subject)[0])
    found = selectors.in_draft(subject, document)
    context = _outdated(TEMPLATE, subject.key, found) | {"is_legal": document.policy.category == "legal"}
    if not section:
        return context | _findings(TEMPLATE, subject.key, document)
    return context | {"parts": status.outdated_parts([("", [o for o in found if o.pair.locale == section])])}
