"""Erases a person by destroying keys. The record's rows stay, so its seals verify and suppressions block."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db import transaction
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.audit import services as audit
from notifications.audit.services import Actor
from notifications.evidence.models import Hold
from notifications.evidence.privacy import holds, mentions, removing
from notifications.evidence.privacy.people import Subject
from notifications.evidence.privacy.retention import UNSETTLED
from notifications.foundation.errors import Refused
from notifications.ledger.book import Book
from notifications.ledger.rules import moves
from notifications.ledger.rules.terms import Resolution, Stop
from notifications.vault import lockers
from notifications.vault.models import Locker
from notifications.work.long import jobs
from notifications.work.models import LongJob

JOB = "erase_recipient"
_AT_ONCE = 500
_HELD = "A legal hold covers this person or one of their notices, so they cannot be erased. The refusal is on record."

# What one step erased: a label and a number.
Step = tuple[str, int]


def _record_refusal(subject: Subject, stopping: set[Hold], by: Actor, reason: str = "") -> None:
    audit.record(
        by, subject.entries("erasure.refused", {"holds": sorted(str(h.pk) for h in stopping)}, reason)
    )


def _request(subject: Subject, reason: str, by: Actor) -> None:
    """Call outside a transaction, since a refusal has to commit."""
    if stopping := subject.holds():
        _record_refusal(subject, stopping, by, reason)
        raise Refused(_HELD)
    audit.record(by, subject.entries("erasure.requested", {}, reason))


def start(subject: Subject, *, reason: str, by: Person) -> LongJob:
    _request(subject, reason, by.actor)
    return jobs.start(JOB, {"keys": [key.hex for key in subject.keys]}, title="Erase a person", by=by)


def erase_now(subject: Subject, *, reason: str, by: Actor) -> Counter[str]:
    _request(subject, reason, by)
    steps, tally = _guarded(subject, by), Counter[str]()
    while True:
        with transaction.atomic():
            step = next(steps, None)
        if step is None:
            return +tally
        tally[step[0]] += step[1]


def as_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """Every step can be repeated, so a job that is taken up again starts from the top."""
    subject = Subject(tuple(map(UUID, parameters["keys"])))
    for label, number in _guarded(subject, job.started_by.actor):
        job.count(label, number)
        job.done += number
        # Shows that it is alive while it searches and finds nothing.
        job.position = {"steps": job.position.get("steps", 0) + 1}
        yield
    job.summary = "Nothing personal about them can be read any more. Their suppressions still block."
    job.next_url, job.next_label = reverse("privacy"), "Back to privacy"


def _guarded(subject: Subject, by: Actor) -> Iterator[Step]:
    """Each step runs in its caller's transaction, and first looks for a hold that was placed meanwhile."""
    steps = _steps(subject, by)
    cleared: set[Hold] = set()
    while True:
        holds.lock_removals()
        if (present := set(holds.active())) != cleared and (stopping := subject.holds()):
            _record_refusal(subject, stopping, by)
            yield "", 0
            raise Refused(_HELD)
        cleared = present
        if (step := next(steps, None)) is None:
            return
        yield step


def _steps(subject: Subject, by: Actor) -> Iterator[Step]:
    for start in range(0, len(subject.notice_ids), _AT_ONCE):
        yield "Notices erased", _erase_notices(subject.notice_ids[start : start + _AT_ONCE], by)
    suppressions = _still_readable([row.id for row in subject.suppressions])
    lockers.destroy(suppressions, removing.notes_about(suppressions))
    yield "Addresses taken off suppressions", len(suppressions)
    for ids in mentions.loose_lockers(subject.keys):
        lockers.destroy(ids)
        yield "Stray webhooks and mails deleted", len(ids)
    for ids in mentions.notes(subject.keys):
        lockers.destroy((), ids)
        yield "Notes that named them deleted", len(ids)
    for job in list(LongJob.objects.exclude(kind=JOB)):
        yield from _search_job(job, subject)
    audit.record(by, subject.entries("recipient.erased", {"notices": len(subject.notice_ids)}))
    yield "", 0


def _search_job(job: LongJob, subject: Subject) -> Iterator[Step]:
    for found in mentions.job_mentions(job, subject.keys):
        if found:
            jobs.discard(LongJob.objects.filter(pk=job.pk))
        yield "Background jobs deleted, with their files", found
        if found:
            return


def _still_readable(ids: list[UUID]) -> list[UUID]:
    return list(Locker.objects.filter(id__in=ids).values_list("id", flat=True))


def _erase_notices(ids: list[UUID], by: Actor) -> int:
    book = Book(ids)
    readable = _still_readable(list(book.notices))
    for notice in (book.notices[key] for key in readable):
        if notice.status in UNSETTLED:
            decisions = [
                moves.resolve_case(notice, c, Resolution.CLOSED, book.now, by.name) for c in notice.open_cases
            ]
            for decision in (*decisions, moves.stop(notice, Stop.CLOSED, book.now, erased=True)):
                decision.actor_name = by.name
        elif not notice.stopped:
            # Late evidence must not start a retry or a fallback, since there is nothing left to send.
            moves.stop(notice, Stop.BY_REQUEST, book.now, erased=True).actor_name = by.name
    book.settle()
    book.write()
    removing.remove_personal_data(readable)
    return len(readable)
