"""Changing clauses and layouts. A change makes a change set, with a new revision of each template that uses them."""

import re
from collections.abc import Collection, Mapping

from django.db import transaction

from notifications.accounts.models import Person
from notifications.content import image_storage, integrity
from notifications.content.checks.problems import Problem
from notifications.content.checks.shared_wording import find_shared_problems
from notifications.content.document import Document, SharedWording
from notifications.content.engine.shared import with_shared
from notifications.content.models import Revision, Template
from notifications.content.services import approvals, templates
from notifications.content.services.base import lock_template
from notifications.content.shared import selectors
from notifications.content.shared.decisions import decide, record_event
from notifications.content.shared.models import ChangeSet, ChangeSetRevision, Outcome
from notifications.content.translations import checks as translation_checks
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.errors import Refused
from notifications.core.locks import Lock

# The problems that a change would bring, for each revision that it cannot be carried into.
Failures = dict[Revision, list[Problem]]


class DependentsFail(Refused):
    def __init__(self, failures: Failures) -> None:
        count = len({revision.template_id for revision in failures})
        super().__init__(
            f"Nothing was submitted, because {count:,} template{'s' * (count > 1)} would fail the check."
        )
        self.failures = failures


def problems_of(key: str, wording: SharedWording, library: Mapping[str, SharedWording]) -> list[Problem]:
    """What is wrong with a clause or a layout by itself."""
    return [*find_shared_problems(key, wording, library), *translation_checks.problems(wording)]


def changed_among(wordings: Mapping[str, SharedWording]) -> dict[str, SharedWording]:
    """Those that are new, or differ from the version in use."""
    in_use = selectors.library()
    return {key: wording for key, wording in wordings.items() if in_use.get(key) != wording}


@transaction.atomic
def submit(
    wordings: Mapping[str, SharedWording],
    *,
    summary: str,
    by: Person,
    pushed: bool = False,
    skip_approval: bool = False,
    leave_out: Collection[str] = (),
) -> ChangeSet | None:
    """Store those that changed as one change set, or return None if none did. The caller has checked each alone.

    `leave_out` has the keys of templates that the caller submits itself. Submitting what already waits returns
    that change set.
    """
    Lock.SHARED_WORDING.acquire()
    if not (changed := changed_among(wordings)):
        return None
    waiting = selectors.versions_waiting()
    replaced = {waiting[key].change_set for key in changed.keys() & waiting.keys()}
    is_waiting = all(key in waiting and waiting[key].wording == changed[key] for key in changed)
    if is_waiting and len(replaced) == 1 and not skip_approval:
        return replaced.pop()
    for other in replaced:
        if pushed and other.submitted_by != by:
            raise Refused(
                f"{other.submitted_by} has a change to the same wording waiting in {other}. Have it decided first."
            )
    # A change set is replaced whole, so its other versions move to the new one.
    changed = {
        key: each.wording
        for key, each in waiting.items()
        if each.change_set in replaced and key not in wordings
    } | changed
    bases = [each for each in _lock_bases(changed) if each.template.key not in leave_out]
    change_set = _store(changed, by=by, pushed=pushed)
    is_first_use = not any(next(selectors.approved_wordings(key), None) for key in changed)
    record_event(
        audit.COMMAND_LINE if pushed else by.actor,
        "change_set.submitted",
        change_set,
        summary,
        keys=sorted(changed),
        templates=len({base.template_id for base in bases}),
        **({"in_the_name_of": by.name} if pushed else {}),
    )
    for other in replaced:
        if decide(other, Outcome.REPLACED, by=by):
            record_event(by.actor, "change_set.replaced", other, by_change_set=str(change_set.pk))
    if failures := _add_revisions(change_set, changed, bases, by=by, skip_approval=skip_approval):
        raise DependentsFail(failures)
    if skip_approval or is_first_use:
        decide(change_set, Outcome.UNREVIEWED, by=by)
    return change_set


def _store(changed: Mapping[str, SharedWording], *, by: Person, pushed: bool) -> ChangeSet:
    editors, numbers, starts = {by.pk}, {}, selectors.starting_versions()
    for key, wording in changed.items():
        templates.check_key(key)
        image_storage.check_stored(wording.images)
        earlier = list(selectors.versions_of(key))
        if earlier and earlier[0].wording.kind != wording.kind:
            raise Refused(f"“{key}” is already the key of a {earlier[0].wording.kind}.", field="key")
        numbers[key] = len(earlier) + 1
        for version in earlier:
            if (version == starts.get(key) or version.hash == wording.hash) and not selectors.was_approved(
                version
            ):
                editors.update(version.change_set.editor_ids)
    now = clock.now()
    change_set = ChangeSet.objects.create(editor_ids=sorted(editors), submitted_by=by, pushed=pushed, at=now)
    for key, wording in changed.items():
        change_set.versions.create(
            key=key, number=numbers[key], wording_json=wording.model_dump_json(), hash=wording.hash, at=now
        )
    entries = [
        audit.Entry(
            "shared.submitted",
            "shared",
            key,
            {"version": numbers[key], "hash": wording.hash, "change_set": str(change_set.pk)},
        )
        for key, wording in changed.items()
    ]
    audit.record(audit.COMMAND_LINE if pushed else by.actor, entries)
    return change_set


def _lock_bases(wordings: Mapping[str, SharedWording]) -> list[Revision]:
    for template_id in sorted({base.template_id for base in selectors.bases_for(wordings)}):
        lock_template(template_id)
    # Read again, since one may have been released while its lock was awaited.
    return selectors.bases_for(wordings)


def with_change(
    base: Document, changed: Mapping[str, SharedWording], library: Mapping[str, SharedWording]
) -> Document:
    """Only these change. The library supplies what they newly use."""
    return with_shared(selectors.without_shared(base), {**library, **base.shared, **changed})


def new_problems(template: Template, base: Document, document: Document) -> list[Problem]:
    """The problems that the change brings. A check that is newer than the released wording does not stop it."""
    if not (problems := templates.problems_of(template, document)):
        return []
    known = set(map(_without_lines, templates.problems_of(template, base)))
    return [each for each in problems if _without_lines(each) not in known]


def _without_lines(problem: Problem) -> tuple[str, str]:
    return problem.part, re.sub(r", line \d+:", ":", problem.message)


def _add_revisions(
    change_set: ChangeSet,
    changed: Mapping[str, SharedWording],
    bases: list[Revision],
    *,
    by: Person,
    skip_approval: bool = False,
) -> Failures:
    library, failures = selectors.library(), Failures()
    pushed = selectors.is_unconfirmed_push(change_set)
    # Most templates hold the same shared wording, so its editors are looked up once.
    editors: dict[str, set[int]] = {}
    for base in bases:
        template, document = base.template, with_change(base.document, changed, library)
        if fault := integrity.fault_of(base):
            failures[base] = [Problem("wording", fault)]
            continue
        if problems := new_problems(template, base.document, document):
            failures[base] = problems
            continue
        if (held := repr([base.document.shared, document.shared])) not in editors:
            editors[held] = selectors.editors_of(document, base.document)
        revision = templates.store_submitted(
            template,
            document,
            editor_ids={*change_set.editor_ids, *editors[held]},
            by=change_set.submitted_by,
            actor=audit.COMMAND_LINE if pushed else by.actor,
            pushed=pushed,
            skip_approval=skip_approval,
            change_set_id=change_set.pk,
        )
        ChangeSetRevision.objects.create(
            change_set=change_set, revision=revision, base=base, at=revision.submitted_at
        )
    return failures


@transaction.atomic
def update(change_set: ChangeSet, *, by: Person) -> tuple[int, Failures]:
    """Add a revision for each template that has since released wording without the change.

    Returns how many were added, and those that fail the check. It makes nobody an editor.
    """
    Lock.SHARED_WORDING.acquire()
    change_set = ChangeSet.objects.get(pk=change_set.pk)
    changed = {each.key: each.wording for each in selectors.current_versions(change_set)}
    _lock_bases(changed)
    if not (bases := selectors.left_out(change_set)):
        raise Refused("This change set is up to date.")
    failures = _add_revisions(change_set, changed, bases, by=by)
    if added := len(bases) - len(failures):
        record_event(by.actor, "change_set.updated", change_set, revisions=added)
    return added, failures


def lock(change_set: ChangeSet) -> ChangeSet:
    """Lock the library and the change set's templates, and read it again."""
    Lock.SHARED_WORDING.acquire()
    for template_id in sorted(set(change_set.members.values_list("revision__template_id", flat=True))):
        lock_template(template_id)
    return ChangeSet.objects.get(pk=change_set.pk)


@transaction.atomic
def confirm_push(change_set: ChangeSet, *, by: Person) -> None:
    change_set = lock(change_set)
    if change_set.submitted_by != by or not selectors.is_unconfirmed_push(change_set):
        raise Refused("This change set does not wait for your confirmation.")
    record_event(by.actor, selectors.PUSH_CONFIRMED, change_set)
    for revision in Revision.objects.filter(in_change_set__change_set=change_set).select_related("template"):
        if approvals.is_unconfirmed_push(revision):
            approvals.confirm_push(revision, by=by)


@transaction.atomic
def cancel(change_set: ChangeSet, *, by: Person) -> None:
    change_set = lock(change_set)
    if not decide(change_set, Outcome.CANCELLED, by=by):
        raise Refused("This change set has already been decided.")
    record_event(by.actor, "change_set.cancelled", change_set)
