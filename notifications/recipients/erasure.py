"""Erases a person by destroying their data's keys. The rows stay, so seals still verify and suppressions block."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Person
from notifications.core import submissions
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.encryption import records
from notifications.core.enums import UNSETTLED
from notifications.core.errors import Refused
from notifications.evidence import removal
from notifications.evidence.models import Hold
from notifications.jobs import long_jobs
from notifications.jobs.models import FilePart, LongJob
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.recipients import Recipient
from notifications.ledger.rules import duties, transitions
from notifications.ledger.rules.enums import Resolution, StopReason
from notifications.recipients import blanking, remains
from notifications.recipients.coverage import ERASED, NOBODY, REQUESTED, Coverage, still_readable
from notifications.recipients.mentions import MentionFinder
from notifications.recipients.stores import JOBS_DELETED, KEPT_UNDER_HOLD, STORES, Counts, ErasurePhase
from notifications.suppression.models import Suppression

JOB = "erase_recipient"
NOTHING_FOUND = "Nothing was held on them."
_HELD = "A legal hold covers this person or one of their notices, so they cannot be erased. The refusal is on record."


def _record_refusal(coverage: Coverage, stopping: set[Hold], by: Actor, reason: str = "") -> None:
    audit.record(
        by, coverage.audit_entries("erasure.refused", {"holds": sorted(str(h.pk) for h in stopping)}, reason)
    )


def _request(coverage: Coverage, reason: str, by: Actor) -> None:
    """Put the request on the audit trail, or refuse it. Call outside a transaction, so that a refusal commits."""
    if not reason.strip():
        raise Refused("Give a reason.")
    if not coverage.recipients:
        raise Refused(NOBODY)
    if stopping := coverage.holds():
        _record_refusal(coverage, stopping, by, reason)
        raise Refused(_HELD)
    finder = MentionFinder(coverage)
    addresses = {each.key: each.own_keys & coverage.address_keys for each in coverage.recipients}
    entries = []
    for key in coverage.keys:
        detail = {"addresses": sorted(map(str, addresses.get(key, ()))), **finder.to_remember(key)}
        entries.append(
            audit.Entry(REQUESTED, "recipient", key, {**detail, "rows": len(coverage.rows)}, reason)
        )
    audit.record(by, entries)


def start(coverage: Coverage, *, reason: str, by: Person) -> LongJob:
    _request(coverage, reason, by.actor)
    parameters = {
        "keys": [each.key.hex for each in coverage.chosen],
        "left_out": [key.hex for key in coverage.left_out],
        "added_notices": [key.hex for key in coverage.added_notices],
    }
    return long_jobs.start(JOB, parameters, title="Erase a person", by=by)


def erase_now(coverage: Coverage, *, reason: str, by: Actor) -> Counter[str]:
    _request(coverage, reason, by)
    steps, tally = _unless_held(coverage.fresh(), by, {}), Counter[str]()
    while True:
        with transaction.atomic():
            step = next(steps, None)
        if step is None:
            return +tally
        tally.update(step)


def run_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    # A job that 0.1.0 began has only keys.
    coverage = Coverage(
        tuple(Recipient(UUID(key)) for key in parameters["keys"]),
        frozenset(map(UUID, parameters.get("left_out", ()))),
        frozenset(map(UUID, parameters.get("added_notices", ()))),
    )
    for step in _unless_held(coverage, job.started_by.actor, job.position):
        for label, number in step.items():
            job.count(label, number)
            job.done += number
        yield
    titles = (each.title[0].lower() + each.title[1:] for each in remains.find(coverage.fresh(), is_done=True))
    outcome = "The erasure has ended." if any(job.tally.values()) else NOTHING_FOUND
    job.summary = f"{outcome} What remains: {'; '.join(titles)}."
    job.next_url, job.next_label = coverage.url, "See exactly what remains"


def _unless_held(coverage: Coverage, by: Actor, position: dict[str, Any]) -> Iterator[Counts]:
    """Each step runs in its caller's transaction, and first looks for a hold that was placed meanwhile."""
    steps = _steps(coverage, by, position)
    cleared: set[Hold] = set()
    while True:
        removal.lock()
        if (present := set(Hold.objects.active())) != cleared and (stopping := coverage.holds()):
            _record_refusal(coverage, stopping, by)
            # Lets the refusal commit.
            yield {}
            raise Refused(_HELD)
        cleared = present
        if (step := next(steps, None)) is None:
            return
        yield step


def _steps(coverage: Coverage, by: Actor, position: dict[str, Any]) -> Iterator[Counts]:
    """Erase one batch for each step, resuming from `position` and keeping it up to date."""
    # Phases are skipped by name, so a position that another version stored skips none of them.
    finished = position.setdefault("finished", [])
    for phase in _phases(coverage, by):
        if phase.name in finished:
            continue
        after = UUID(position["after"]) if position.get("phase") == phase.name else UUID(int=0)
        for ids in phase.batches(after):
            counts = phase.erase(ids)
            held = position.get("held", 0) + counts.get(KEPT_UNDER_HOLD, 0)
            position.update(phase=phase.name, after=ids[-1].hex, held=held)
            yield counts
        finished.append(phase.name)
    submissions.forget_content()
    # Each has the masked name of its recipient.
    records.destroy(
        list(Hold.objects.filter(target__in=map(str, coverage.keys)).values_list("id", flat=True))
    )
    detail = {"notices": len(coverage.notice_ids), "kept_under_hold": position.get("held", 0)}
    audit.record(by, coverage.audit_entries(ERASED, detail))


def _phases(coverage: Coverage, by: Actor) -> Iterator[ErasurePhase]:
    """Each phase looks its rows up only when its turn comes."""
    finder = MentionFinder(coverage)
    for store in STORES.values():
        yield from store.erase_first(coverage)
    # A mailing's row may have become a notice just before it was erased.
    coverage = coverage.fresh()
    yield ErasurePhase("notices", coverage.notice_ids, partial(_erase_notices, coverage=coverage, by=by))
    yield ErasurePhase("suppressions", coverage.suppressions, _erase_suppressions)
    noted = AuditEvent.objects.filter(has_note=True)
    yield ErasurePhase("notes", noted, partial(blanking.blank_notes, finder=finder, by=by))
    # The others' notes are a provider's words about their own address.
    typed = Suppression.objects.filter(import_id=None, notice_id=None)
    yield ErasurePhase(
        "suppressions' notes", typed, partial(blanking.blank_suppressions, finder=finder, by=by)
    )
    yield ErasurePhase("jobs", LongJob.objects.all(), lambda ids: _discard_jobs(finder.in_records(ids)))
    yield ErasurePhase(
        "jobs' files",
        FilePart.objects.all(),
        lambda ids: _discard_jobs(finder.in_job_files(ids)),
        # A part is up to a megabyte.
        batch_size=1,
    )
    for store in STORES.values():
        yield from store.erase_last(coverage, finder)


def _erase_suppressions(ids: list[UUID]) -> Counts:
    readable = still_readable(ids)
    records.destroy(readable, removal.notes_about(readable))
    removal.record_deletions(readable)
    return {"Addresses taken off suppressions": len(readable)}


def _discard_jobs(ids: list[UUID]) -> Counts:
    found = list(LongJob.objects.filter(id__in=ids).exclude(kind=JOB).values_list("id", flat=True))
    if found:
        long_jobs.discard(LongJob.objects.filter(id__in=found))
    return {JOBS_DELETED: len(found)}


def _erase_notices(ids: list[UUID], coverage: Coverage, by: Actor) -> Counts:
    locked = LockedNotices(ids)
    readable = still_readable(locked.notices.keys() & ids)
    for notice in (locked.notices[key] for key in readable):
        if notice.status in UNSETTLED:
            decisions = [
                transitions.resolve_case(notice, c, Resolution.CLOSED, locked.now, by.name)
                for c in notice.open_cases
            ]
            for decision in (
                *decisions,
                transitions.stop(notice, StopReason.CLOSED, locked.now, erased=True),
            ):
                decision.actor_name = by.name
        elif not notice.stopped:
            # Late evidence must not start a retry or a fallback, since there is nothing left to send.
            is_whole_duty = coverage.contents.notices.issuperset(each.id for each in duties.members(notice))
            # The first reason cancels the whole duty, and a notice to a corrected address must still go.
            cause = StopReason.BY_REQUEST if is_whole_duty else StopReason.COPY_CANCELLED
            transitions.stop(notice, cause, locked.now, erased=True).actor_name = by.name
    locked.apply_policy()
    locked.write()
    removal.remove_personal_data(readable)
    return {"Notices erased": len(readable)}
