"""Imports a translator's XLIFF. Each unit is taken or refused by itself, so a mended file can be imported again."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import langcodes
from django.db import transaction
from pydantic import ValidationError

from notifications.accounts.models import Person
from notifications.content.document import Document, SharedWording, known_locale
from notifications.content.languages import language_name
from notifications.content.models import Template
from notifications.content.services import drafts
from notifications.content.services.base import lock_template
from notifications.content.shared import selectors as shared
from notifications.content.shared import services as shared_services
from notifications.content.shared.models import ChangeSet
from notifications.content.translations import checks
from notifications.content.translations.selectors import SHARED, TEMPLATE
from notifications.content.translations.texts import ATTACHMENTS, PART_NAMES, Translatable, without_spacing
from notifications.content.translations.working_copies import WorkingCopy
from notifications.core.audit import services as audit
from notifications.core.errors import Refused
from notifications.core.locks import Lock
from notifications.core.validation import refusals
from templates_admin.translations import protection, xliff
from templates_admin.translations.exporting import fingerprint
from templates_admin.translations.xliff import Unit


class Outcome(StrEnum):
    REFUSED = "refused"
    IMPORTED = "imported"
    UNTRANSLATED = "not translated"
    UNCHANGED = "unchanged"


@dataclass
class UnitResult:
    kind: str
    key: str
    unit: Unit
    outcome: Outcome
    remarks: list[str] = field(default_factory=list)

    @property
    def part_name(self) -> str:
        return PART_NAMES.get(self.unit.part, self.unit.part)


@dataclass
class Report:
    results: list[UnitResult]
    # It holds the clauses and layouts that changed, since these have no draft.
    change_set: ChangeSet | None

    @property
    def has_refusals(self) -> bool:
        return any(each.outcome == Outcome.REFUSED for each in self.results)

    @property
    def summary(self) -> str:
        counts = Counter(each.outcome for each in self.results)
        return "Units: " + ", ".join(f"{counts[each]:,} {each}" for each in Outcome if counts[each]) + "."


@transaction.atomic
def import_file(content: bytes, *, overwrite: bool = False, pushed: bool = False, by: Person) -> Report:
    """`overwrite` replaces what colleagues changed since the export. `pushed` is for the command line."""
    grouped = defaultdict[tuple[str, str], list[Unit]](list)
    for unit in xliff.read(content):
        kind, key, _ = _origin(unit)
        grouped[kind, key].append(unit)
    # The library first and then templates by id, as a change set locks them.
    Lock.SHARED_WORDING.acquire()
    keys = [key for kind, key in grouped if kind == TEMPLATE]
    templates = Template.objects.filter(key__in=keys, built_in=False).order_by("pk")
    owners: dict[tuple[str, str], Any] = {(TEMPLATE, each.key): lock_template(each.pk) for each in templates}
    owners |= {(SHARED, key): version for key, version in shared.starting_versions().items()}
    results, changed = [], {}
    for (kind, key), units in grouped.items():
        if (kind, key) not in owners:
            remark = f"There is no {'template' if kind == TEMPLATE else 'clause or layout'} with this key."
            results += [UnitResult(kind, key, unit, Outcome.REFUSED, [remark]) for unit in units]
            continue
        copy = WorkingCopy.of(owners[kind, key])
        results += (own := _judge_all(copy, units, overwrite))
        if isinstance(translated := _apply(copy, own), SharedWording):
            changed[key] = translated
        elif translated:
            _, draft = drafts.working_copy(owners[kind, key])
            drafts.save_draft(owners[kind, key], translated, version=draft.version if draft else 0, by=by)
    change_set = _submit_shared(changed, [each for each in results if each.kind == SHARED], pushed, by)
    _record(results, pushed, by)
    return Report(results, change_set)


def _origin(unit: Unit) -> tuple[str, str, str]:
    """The kind and key that the unit was exported from, and the locale that it was exported for."""
    match unit.original.split("/"):
        case [kind, key, locale] if kind in (TEMPLATE, SHARED):
            return kind, key, locale
    raise Refused(
        f"This file was not exported from Notice Ledger: it names “{unit.original[:80]}” as its original."
    )


def _with_locale(unit: Unit, copy: WorkingCopy) -> Unit:
    """Tools turn `de` into `de-DE`, which is no new language. An agency may also use one file for several."""
    exported = _origin(unit)[2]
    try:
        locale = known_locale(unit.locale or exported)
        known = [known_locale(exported), *copy.texts.by_locale]
    except ValueError:
        raise Refused(
            f"The target language “{(unit.locale or exported)[:80]}” is not a known locale."
        ) from None
    if locale not in known:
        locale = next((each for each in known if _in_full(each) == _in_full(locale)), locale)
    return replace(unit, locale=locale, exported=unit.exported if locale == exported else fingerprint(""))


def _in_full(locale: str) -> str:
    return langcodes.Language.get(locale).maximize().to_tag()


def _judge_all(copy: WorkingCopy, units: list[Unit], overwrite: bool) -> list[UnitResult]:
    units = [_with_locale(unit, copy) for unit in units]
    counts, results = Counter((unit.locale, unit.part) for unit in units), []
    for unit in units:
        is_repeated = counts[unit.locale, unit.part] > 1
        outcome, remark = (
            (Outcome.REFUSED, "The file has this unit more than once.")
            if is_repeated
            else _judge(copy, unit, overwrite)
        )
        results.append(UnitResult(copy.kind, copy.key, unit, outcome, [remark] if remark else []))
    return results


def _judge(copy: WorkingCopy, unit: Unit, overwrite: bool) -> tuple[Outcome, str]:
    texts, target = copy.texts, without_spacing(unit.target)
    source, present = texts.source.get(unit.part, ""), texts.by_locale.get(unit.locale, {}).get(unit.part, "")
    outdated = next(
        (o for o in copy.outdated if (o.pair.locale, o.pair.part) == (unit.locale, unit.part)), None
    )
    is_copy = target == without_spacing(unit.source)
    if not target or (is_copy and unit.state in ("new", xliff.NEEDS_TRANSLATION)):
        return Outcome.UNTRANSLATED, ""
    if unit.locale == texts.source_locale:
        return Outcome.REFUSED, f"{language_name(unit.locale)} is the source, which an import never changes."
    if target == without_spacing(present) or fingerprint(target) == unit.exported:
        return Outcome.UNCHANGED, "It is still out of date. If it is right, confirm it." if outdated else ""
    if not source or unit.part == ATTACHMENTS:
        return Outcome.REFUSED, "The source has no such part."
    if without_spacing(unit.source) != without_spacing(source):
        return Outcome.REFUSED, "The source has changed since the export. Export it again."
    if fingerprint(present) != unit.exported and not overwrite:
        return Outcome.REFUSED, "Someone has changed this translation since the export. Their text stays."
    if unit.has_empty_segment:
        return Outcome.REFUSED, "Some of its segments are not translated."
    its_source = outdated.earlier_source if outdated else source
    if fault := protection.fault(
        unit.target, source, unit.part, present=present if its_source else "", its_source=its_source
    ):
        return Outcome.REFUSED, fault
    if "\n" in source and "\n" not in unit.target.strip() and not unit.part.endswith("html"):
        return Outcome.IMPORTED, "It is one line, while the source has several."
    return Outcome.IMPORTED, "It is the same as the source." if is_copy else ""


def _imported(results: list[UnitResult]) -> list[UnitResult]:
    return [each for each in results if each.outcome == Outcome.IMPORTED]


def _refuse(results: list[UnitResult], remark: str) -> None:
    for each in _imported(results):
        each.outcome, each.remarks = Outcome.REFUSED, [remark]


def _apply(copy: WorkingCopy, results: list[UnitResult]) -> Translatable | None:
    """The wording with the imported units, if there are any."""
    if not (imported := _imported(results)):
        return None
    content = copy.content.model_dump(mode="json")
    for each in imported:
        *channel, name = each.unit.part.split(".")
        texts = content["wording"].setdefault(each.unit.locale, {})
        if channel:
            texts[channel[0]] = texts.get(channel[0]) or {}
            texts = texts[channel[0]]
        texts[name] = each.unit.target.strip() if name == "subject" else each.unit.target
    try:
        translated = (
            Document.parse(content) if copy.kind == TEMPLATE else SharedWording.model_validate(content)
        )
    except ValidationError as error:
        _refuse(results, refusals(error)[0].message)
        return None
    except Refused as refusal:
        _refuse(results, refusal.message)
        return None
    by_path = {f"wording.{each.unit.locale}.{each.unit.part}": each for each in imported}
    for flag in checks.flags(translated):
        if flag.part in by_path:
            by_path[flag.part].remarks.append(flag.message)
    return translated


def _submit_shared(
    changed: dict[str, SharedWording], results: list[UnitResult], pushed: bool, by: Person
) -> ChangeSet | None:
    if not changed:
        return None
    library = {key: version.wording for key, version in shared.starting_versions().items()} | changed
    for key, wording in list(changed.items()):
        if problems := shared_services.problems_of(key, wording, library):
            _refuse([each for each in results if each.key == key], " ".join(p.message for p in problems[:3]))
            del changed[key]
    try:
        return shared_services.submit(changed, summary="Imported from XLIFF.", by=by, pushed=pushed)
    except shared_services.DependentsFail as refusal:
        revision, problems = next(iter(refusal.failures.items()))
        _refuse(results, f"{refusal.message} {revision.template.name}: {problems[0].message}")
    except Refused as refusal:
        _refuse(results, refusal.message)
    return None


def _record(results: list[UnitResult], pushed: bool, by: Person) -> None:
    counts = Counter((each.kind, each.key, each.unit.locale) for each in _imported(results))
    origin = {"in_the_name_of": by.name} if pushed else {}
    entries = [
        audit.Entry("translation.imported", kind, key, {"locale": locale, "units": units, **origin})
        for (kind, key, locale), units in counts.items()
    ]
    audit.record(audit.COMMAND_LINE if pushed else by.actor, entries)
