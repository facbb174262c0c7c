"""Erases a person by destroying their data's keys. The rows stay, so seals still verify and suppressions block."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core import submissions
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.encryption import records
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.enums import UNSETTLED
from notifications.core.errors import Refused
from notifications.evidence import removal
from notifications.evidence.models import Hold
from notifications.jobs import long_jobs
from notifications.jobs.models import FilePart, LongJob
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import transitions
from notifications.ledger.rules.enums import Resolution, StopReason
from notifications.recipients import holds, mentions
from notifications.recipients.data_subjects import DataSubject
from notifications.recipients.stores import KEPT_UNDER_HOLD, STORES, Counts, ErasurePhase

JOB = "erase_recipient"
_HELD = "A legal hold covers this person or one of their notices, so they cannot be erased. The refusal is on record."


def _record_refusal(subject: DataSubject, stopping: set[Hold], by: Actor, reason: str = "") -> None:
    audit.record(
        by, subject.audit_entries("erasure.refused", {"holds": sorted(str(h.pk) for h in stopping)}, reason)
    )


def _request(subject: DataSubject, reason: str, by: Actor) -> None:
    """Put the request on the audit trail, or refuse it. Call outside a transaction, so that a refusal commits."""
    if not reason.strip():
        raise Refused("Give a reason.")
    if stopping := subject.holds():
        _record_refusal(subject, stopping, by, reason)
        raise Refused(_HELD)
    audit.record(by, subject.audit_entries("erasure.requested", {}, reason))


def start(subject: DataSubject, *, reason: str, by: Person) -> LongJob:
    _request(subject, reason, by.actor)
    return long_jobs.start(JOB, {"keys": [key.hex for key in subject.keys]}, title="Erase a person", by=by)


def erase_now(subject: DataSubject, *, reason: str, by: Actor) -> Counter[str]:
    _request(subject, reason, by)
    steps, tally = _unless_held(subject, by, {}), Counter[str]()
    while True:
        with transaction.atomic():
            step = next(steps, None)
        if step is None:
            return +tally
        tally.update(step)


def run_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    subject = DataSubject(tuple(map(UUID, parameters["keys"])))
    for step in _unless_held(subject, job.started_by.actor, job.position):
        for label, number in step.items():
            job.count(label, number)
            job.done += number
        yield
    rest = (
        ", apart from what is held: erase them again after its release"
        if KEPT_UNDER_HOLD in job.tally
        else ""
    )
    job.summary = f"Nothing personal about them can be read any more{rest}. Their suppressions still block."
    job.next_url, job.next_label = reverse("privacy"), "Back to privacy"


def _unless_held(subject: DataSubject, by: Actor, position: dict[str, Any]) -> Iterator[Counts]:
    """Each step runs in its caller's transaction, and first looks for a hold that was placed meanwhile."""
    steps = _steps(subject, by, position)
    cleared: set[Hold] = set()
    while True:
        removal.lock()
        if (present := set(Hold.objects.active())) != cleared and (stopping := subject.holds()):
            _record_refusal(subject, stopping, by)
            # Lets the refusal commit.
            yield {}
            raise Refused(_HELD)
        cleared = present
        if (step := next(steps, None)) is None:
            return
        yield step


def _steps(subject: DataSubject, by: Actor, position: dict[str, Any]) -> Iterator[Counts]:
    """Erase one batch for each step, resuming from `position` and keeping it up to date."""
    # Phases are skipped by name, so a position that another version stored skips none of them.
    finished = position.setdefault("finished", [])
    for phase in _phases(subject, by):
        if phase.name in finished:
            continue
        after = UUID(position["after"]) if position.get("phase") == phase.name else UUID(int=0)
        for ids in phase.batches(after):
            position.update(phase=phase.name, after=ids[-1].hex)
            yield phase.erase(ids)
        finished.append(phase.name)
    submissions.forget_content()
    audit.record(by, subject.audit_entries("recipient.erased", {"notices": len(subject.notice_ids)}))


def _phases(subject: DataSubject, by: Actor) -> Iterator[ErasurePhase]:
    """Each phase looks its rows up only when its turn comes."""
    keys = subject.keys
    for store in STORES.values():
        yield from store.erase_first(subject)
    yield ErasurePhase("notices", subject.notice_ids, partial(_erase_notices, by=by))
    yield ErasurePhase("suppressions", subject.suppressions, _erase_suppressions)
    yield ErasurePhase("notes", AuditEvent.objects.filter(has_note=True), partial(_erase_notes, keys=keys))
    yield ErasurePhase(
        "jobs", LongJob.objects.all(), lambda ids: _discard_jobs(mentions.in_records(ids, keys))
    )
    yield ErasurePhase(
        "jobs' files",
        FilePart.objects.all(),
        lambda ids: _discard_jobs(mentions.in_job_files(ids, keys)),
        # A part is up to a megabyte.
        batch_size=1,
    )
    for store in STORES.values():
        yield from store.erase_last(subject)


def _erase_suppressions(ids: list[UUID]) -> Counts:
    readable = _still_readable(ids)
    records.destroy(readable, removal.notes_about(readable))
    removal.record_deletions(readable)
    return {"Addresses taken off suppressions": len(readable)}


def _erase_notes(ids: list[UUID], keys: Collection[UUID]) -> Counts:
    found = set(mentions.in_ciphertexts(ids, keys))
    held = holds.covered_notes(found)
    records.destroy((), found - held)
    removal.record_deletions(found - held)
    return {"Notes that named them deleted": len(found - held), KEPT_UNDER_HOLD: len(held)}


def _discard_jobs(ids: list[UUID]) -> Counts:
    found = list(LongJob.objects.filter(id__in=ids).exclude(kind=JOB).values_list("id", flat=True))
    if found:
        long_jobs.discard(LongJob.objects.filter(id__in=found))
    return {"Background jobs deleted, with their files": len(found)}


def _still_readable(ids: list[UUID]) -> list[UUID]:
    return list(EncryptedRecord.objects.filter(id__in=ids).values_list("id", flat=True))


def _erase_notices(ids: list[UUID], by: Actor) -> Counts:
    locked = LockedNotices(ids)
    readable = _still_readable(list(locked.notices))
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
            transitions.stop(notice, StopReason.BY_REQUEST, locked.now, erased=True).actor_name = by.name
    locked.apply_policy()
    locked.write()
    removal.remove_personal_data(readable)
    return {"Notices erased": len(readable)}
