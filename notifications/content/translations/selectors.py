"""Which translations of a revision, a draft, a clause or a layout are out of date, and who confirmed the others."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import orjson
from django.db.models import IntegerField, QuerySet, Value
from django.db.models.functions import Cast
from django.utils.text import get_text_list

from notifications.content.document import Document, digest
from notifications.content.languages import language_name
from notifications.content.locales import in_same_language
from notifications.content.models import DraftVersion, Revision, Template
from notifications.content.shared.models import SharedVersion
from notifications.content.translations.history import History, Outdated
from notifications.content.translations.texts import Texts, part_in_sentence
from notifications.core.audit.models import AuditEvent

CONFIRMED = "translation.confirmed"
# The kinds of object on the audit trail.
TEMPLATE, SHARED = "template", "shared"


@dataclass(frozen=True)
class _Held:
    """A clause or layout in a document, with those of its locales that the document uses."""

    key: str
    hash: str
    locales: frozenset[str]


def confirmations(kind: str, keys: Collection[str]) -> QuerySet[AuditEvent]:
    return AuditEvent.objects.filter(action=CONFIRMED, object_kind=kind, object_id__in=keys).order_by("id")


def _histories(kind: str, keys: Collection[str]) -> dict[str, History]:
    confirmed = defaultdict(set)
    for key, detail in confirmations(kind, keys).values_list("object_id", "detail"):
        confirmed[key].add(detail["pair"])
    return {key: History(confirmed[key]) for key in keys}


def _read(stored: str) -> tuple[Texts, dict[str, Any]]:
    try:
        content = orjson.loads(stored)
        return Texts.from_json(content), content
    except (ValueError, LookupError, TypeError, AttributeError):
        # It was altered in the database, which the integrity check reports.
        return Texts("", {}), {}


def _held(texts: Texts, shared: dict[str, Any]) -> list[_Held]:
    return [
        _Held(
            key,
            digest(each),
            frozenset(in_same_language(locale, tuple(each["wording"])) for locale in texts.by_locale),
        )
        for key, each in shared.items()
        if len(each["wording"]) > 1
    ]


def _in_versions(keys: Collection[str]) -> dict[tuple[str, str], list[Outdated]]:
    """What is out of date in each version of these clauses and layouts, by key and hash."""
    if not keys:
        return {}
    histories = _histories(SHARED, keys)
    versions = SharedVersion.objects.filter(key__in=keys).order_by("number")
    return {
        (key, content_hash): histories[key].add_submitted(_read(stored)[0])
        for key, content_hash, stored in versions.values_list("key", "hash", "wording_json").iterator(50)
    }


def _in_held(held: list[_Held], versions: dict[tuple[str, str], list[Outdated]]) -> list[Outdated]:
    return [
        replace(outdated, shared_key=each.key)
        for each in held
        for outdated in versions.get((each.key, each.hash), ())
        if outdated.pair.locale in each.locales
    ]


def in_version(version: SharedVersion) -> list[Outdated]:
    return _in_versions([version.key])[version.key, version.hash]


def _submitted_states(template_ids: Collection[int]) -> Iterable[tuple[int, int, int, int | None, str]]:
    """Each revision after the saves that led to it: template, revision's number and id, save's number, and JSON."""
    saves = DraftVersion.objects.filter(template__in=template_ids, revision__isnull=False).values_list(
        "template", "revision__number", "revision", "number", "document_json"
    )
    revisions = Revision.objects.filter(template__in=template_ids).values_list(
        "template", "number", "pk", Cast(Value(None), IntegerField()), "document_json"
    )
    return saves.union(revisions, all=True).order_by("template", "revision__number", "number").iterator(200)


def in_revisions(revision_ids: Collection[int]) -> dict[int, list[Outdated]]:
    """By revision id, what is out of date in its own wording and in the clauses and layout that it holds."""
    rows = Revision.objects.filter(pk__in=revision_ids).values_list(
        "pk", "template", "template__key", "document_json"
    )
    keys, held = {}, {}
    for pk, template_id, key, stored in rows.iterator(200):
        texts, content = _read(stored)
        held[pk] = _held(texts, content.get("shared", {}))
        if texts.translated_locales:
            keys[template_id] = key
    versions = _in_versions({each.key for uses in held.values() for each in uses})
    found = {pk: _in_held(uses, versions) for pk, uses in held.items()}
    histories = _histories(TEMPLATE, keys.values())
    for template_id, _, pk, save, stored in _submitted_states(keys):
        history, (texts, _) = histories[keys[template_id]], _read(stored)
        if save is not None:
            history.add_draft(texts)
        elif (outdated := history.add_submitted(texts)) and pk in found:
            found[pk][:0] = outdated
    return found


def in_revision(revision: Revision) -> list[Outdated]:
    return in_revisions([revision.pk])[revision.pk]


def in_draft(template: Template, document: Document) -> list[Outdated]:
    """What is out of date in the template's working copy, and in the clauses and layout that this is given with."""
    texts, outdated = Texts.of(document), []
    if texts.translated_locales:
        history = _histories(TEMPLATE, [template.key])[template.key]
        for *_, save, stored in _submitted_states([template.pk]):
            (history.add_submitted if save is None else history.add_draft)(_read(stored)[0])
        saves = template.draft_versions.filter(revision=None).order_by("number")
        for stored in saves.values_list("document_json", flat=True).iterator(200):
            history.add_draft(_read(stored)[0])
        outdated = history.add_draft(texts)
    held = _held(texts, {key: each.model_dump(mode="json") for key, each in document.shared.items()})
    return outdated + _in_held(held, _in_versions({each.key for each in held}))


def languages_of(outdated: Iterable[Outdated]) -> list[str]:
    return sorted({language_name(each.pair.locale) for each in outdated})


def outdated_languages(revision_ids: Collection[int]) -> dict[int, list[str]]:
    """By revision id, the names of the languages that are out of date. Revisions with none are left out."""
    return {pk: languages_of(outdated) for pk, outdated in in_revisions(revision_ids).items() if outdated}


def describe(outdated: Iterable[Outdated]) -> str:
    """A sentence that names each language with its parts, or nothing."""
    parts = defaultdict(list)
    for each in outdated:
        name = f"“{each.shared_key}”" if each.shared_key else part_in_sentence(each.pair.part)
        parts[language_name(each.pair.locale)].append(name)
    listed = [f"{language} ({', '.join(names)})" for language, names in sorted(parts.items())]
    return f"The wording is out of date in {get_text_list(listed, 'and')}." if listed else ""


def summary(revision: Revision) -> str:
    return describe(in_revision(revision))
