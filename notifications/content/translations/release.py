"""A legal template is released with a translation that is out of date only for a recorded reason."""

from collections.abc import Collection

from django.utils.text import get_text_list

from notifications.accounts.models import Person
from notifications.content.models import Revision
from notifications.content.services.base import record_event
from notifications.content.translations import selectors
from notifications.content.translations.history import Outdated
from notifications.core.errors import Refused

OVERRIDDEN = "release.translations_overridden"


def _outdated_legal(revisions: Collection[Revision]) -> dict[int, list[Outdated]]:
    legal = [each.pk for each in revisions if each.is_intact and each.document.policy.category == "legal"]
    return {pk: outdated for pk, outdated in selectors.in_revisions(legal).items() if outdated}


def obstacles(revisions: Collection[Revision]) -> dict[int, str]:
    """By revision id, why releasing it needs a reason. Revisions that need none are left out."""
    return {pk: selectors.describe(outdated) for pk, outdated in _outdated_legal(revisions).items()}


def require_reason(revisions: Collection[Revision], reason: str, *, by: Person) -> None:
    """Record the reason for each revision that needs one. Call it in the transaction that releases or schedules."""
    found = _outdated_legal(revisions)
    for revision in revisions:
        if not (outdated := found.get(revision.pk)):
            continue
        if not reason.strip():
            raise Refused(
                f"{revision.template.name} is a legal notice. {selectors.describe(outdated)} Have that updated or"
                " confirmed, or give a reason to release all the same.",
                field="translation_reason",
            )
        languages = get_text_list(list(selectors.languages_of(outdated)), "and")
        record_event(
            by.actor, OVERRIDDEN, revision.template, reason, revision=str(revision), languages=languages
        )
