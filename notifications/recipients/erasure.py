"""Erases a person by destroying keys. The record's rows stay, so its seals verify and suppressions block."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.module_loading import import_string
from more_itertools import chunked

from notifications.accounts.models import Person
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.batches import ids_in_batches
from notifications.core.encryption import records
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.enums import UNSETTLED
from notifications.core.errors import Refused
from notifications.evidence import removal
from notifications.evidence.models import Hold
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob, Part
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import transitions
from notifications.ledger.rules.enums import Resolution, StopReason
from notifications.mailings import retention as mailing_privacy
from notifications.recipients import holds, mentions
from notifications.recipients.data_subjects import DataSubject

JOB = "erase_recipient"
_AT_ONCE = 500
_HELD = "A legal hold covers this person or one of their notices, so they cannot be erased. The refusal is on record."
_KEPT = "Notes and rows that name them, kept under a legal hold on something else"

# What one step erased: a number for each label.
Step = dict[str, int]
# The ids that come after a given one, a step's worth at a time.
Batches = Callable[[UUID], Iterator[list[UUID]]]


def _record_refusal(subject: DataSubject, stopping: set[Hold], by: Actor, reason: str = "") -> None:
    audit.record(
        by, subject.entries("erasure.refused", {"holds": sorted(str(h.pk) for h in stopping)}, reason)
    )


def _request(subject: DataSubject, reason: str, by: Actor) -> None:
    """Call outside a transaction, since a refusal has to commit."""
    if not reason.strip():
        raise Refused("Give a reason.")
    if stopping := subject.holds():
        _record_refusal(subject, stopping, by, reason)
        raise Refused(_HELD)
    audit.record(by, subject.entries("erasure.requested", {}, reason))


def start(subject: DataSubject, *, reason: str, by: Person) -> LongJob:
    _request(subject, reason, by.actor)
    return long_jobs.start(JOB, {"keys": [key.hex for key in subject.keys]}, title="Erase a person", by=by)


def erase_now(subject: DataSubject, *, reason: str, by: Actor) -> Counter[str]:
    _request(subject, reason, by)
    steps, tally = _guarded(subject, by, {}), Counter[str]()
    while True:
        with transaction.atomic():
            step = next(steps, None)
        if step is None:
            return +tally
        tally.update(step)


def run_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    subject = DataSubject(tuple(map(UUID, parameters["keys"])))
    for step in _guarded(subject, job.started_by.actor, job.position):
        for label, number in step.items():
            job.count(label, number)
            job.done += number
        yield
    rest = ", apart from what is held: erase them again after its release" if _KEPT in job.tally else ""
    job.summary = f"Nothing personal about them can be read any more{rest}. Their suppressions still block."
    job.next_url, job.next_label = reverse("privacy"), "Back to privacy"


def _guarded(subject: DataSubject, by: Actor, position: dict[str, Any]) -> Iterator[Step]:
    """Each step runs in its caller's transaction, and first looks for a hold that was placed meanwhile."""
    steps = _steps(subject, by, position)
    cleared: set[Hold] = set()
    while True:
        holds.lock_removals()
        if (present := set(holds.active())) != cleared and (stopping := subject.holds()):
            _record_refusal(subject, stopping, by)
            yield {}
            raise Refused(_HELD)
        cleared = present
        if (step := next(steps, None)) is None:
            return
        yield step


def _steps(subject: DataSubject, by: Actor, position: dict[str, Any]) -> Iterator[Step]:
    """Carries on from `position`, and keeps it up to date."""
    for number, (batches, erase) in enumerate(_phases(subject, by)):
        if number < position.get("phase", 0):
            continue
        for ids in batches(UUID(position["after"]) if position.get("phase") == number else UUID(int=0)):
            position.update(phase=number, after=ids[-1].hex)
            yield erase(ids)
    audit.record(by, subject.entries("recipient.erased", {"notices": len(subject.notice_ids)}))


def _phases(subject: DataSubject, by: Actor) -> list[tuple[Batches, Callable[[list[UUID]], Step]]]:
    keys = subject.keys
    return [
        # First, so that none becomes a notice meanwhile.
        (_listed(subject.mailing_rows), _erase_rows),
        # While the addresses can be read, or a bounce would be erased before it suppressed.
        (_queried(_inbox("waiting")()), _apply_waiting),
        (_listed(subject.notice_ids), partial(_erase_notices, by=by)),
        (_queried(subject.suppressions), _erase_suppressions),
        (_queried(_inbox("with_bodies")()), partial(_erase_strays, keys=keys)),
        (_queried(AuditEvent.objects.filter(has_note=True)), partial(_erase_notes, keys=keys)),
        (_queried(LongJob.objects.all()), lambda ids: _discard_jobs(id__in=mentions.in_records(ids, keys))),
        # A part is up to a megabyte.
        (_queried(Part.objects.all(), 1), lambda ids: _discard_jobs(part__in=mentions.in_parts(ids, keys))),
        # Again, since a file that was being checked stored rows until its job went.
        (lambda after: _listed(mailing_privacy.rows_of(keys, subject.notices))(after), _erase_rows),
        (_queried(mailing_privacy.rejected_rows()), lambda ids: _erase_rows(mentions.in_records(ids, keys))),
    ]


def _listed(ids: list[UUID]) -> Batches:
    return lambda after: chunked(ids[bisect(ids, after) :], _AT_ONCE)


def _queried(rows: QuerySet[Any], size: int = _AT_ONCE) -> Batches:
    return partial(ids_in_batches, rows, size)


def _inbox(part: str) -> Any:
    return import_string(settings.INBOX[part])


def _apply_waiting(ids: list[UUID]) -> Step:
    _inbox("apply")(ids)
    return {}


def _erase_rows(ids: list[UUID]) -> Step:
    held = mailing_privacy.held(ids)
    erased = mailing_privacy.erase([key for key in ids if key not in held])
    return {"Rows of mailings erased": erased, _KEPT: len(held)}


def _erase_suppressions(ids: list[UUID]) -> Step:
    readable = _still_readable(ids)
    records.destroy(readable, removal.notes_about(readable))
    removal.record_deletions(readable)
    return {"Addresses taken off suppressions": len(readable)}


def _erase_strays(ids: list[UUID], keys: Collection[UUID]) -> Step:
    records.destroy(found := mentions.in_records(ids, keys))
    return {"Stray webhooks and mails deleted": len(found)}


def _erase_notes(ids: list[UUID], keys: Collection[UUID]) -> Step:
    found = set(mentions.in_ciphertexts(ids, keys))
    held = holds.covered_notes(found)
    records.destroy((), found - held)
    removal.record_deletions(found - held)
    return {"Notes that named them deleted": len(found - held), _KEPT: len(held)}


def _discard_jobs(**which: list[UUID]) -> Step:
    found = list(LongJob.objects.filter(**which).exclude(kind=JOB).values_list("id", flat=True))
    if found:
        long_jobs.discard(LongJob.objects.filter(id__in=found))
    return {"Background jobs deleted, with their files": len(found)}


def _still_readable(ids: list[UUID]) -> list[UUID]:
    return list(EncryptedRecord.objects.filter(id__in=ids).values_list("id", flat=True))


def _erase_notices(ids: list[UUID], by: Actor) -> Step:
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
