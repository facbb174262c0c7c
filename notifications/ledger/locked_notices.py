"""Reads and locks notices, and writes their changes back with one statement for each table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from functools import cached_property, partial
from operator import attrgetter
from typing import Any
from uuid import UUID

import structlog
from django.db import connection, transaction

from notifications.content import catalogue
from notifications.content.policy import FOR_TESTS
from notifications.core import clock, sql
from notifications.core.encryption.records import EncryptedBatch, decrypt_records
from notifications.core.enums import UNSETTLED, Channel, State
from notifications.ledger import events, models
from notifications.ledger.routing import snapshot
from notifications.ledger.rules import duties, policy
from notifications.ledger.rules.records import Attempt, Case, Duty, Notice, Observation
from notifications.ledger.stats.changes import Changes
from notifications.providers.base import Report
from notifications.webhooks import feed

log = structlog.get_logger()

SEND_SIGNAL = "notices_to_send"
_NOTICE_CHANGES = ("status", "stopped", "tried_email", "tried_sms", "duty_id")
_ATTEMPT_CHANGES = (
    *("provider", "proof", "sent_at", "lease_until", "external_id", "state", "seen", "reason"),
    *("step", "owed_at", "due_at", "alarm_at", "decided"),
)
_CASE_CHANGES = ("resolved_at", "resolution", "resolved_by", "owner_id")
_PROVIDER = attrgetter("provider")


def _select(record: type, table: str) -> str:
    return f"SELECT {', '.join(field.name for field in fields(record) if field.init)} FROM {table}"


_NOTICES = _select(Notice, "ledger_notice") + " WHERE id = ANY(%s::uuid[]) ORDER BY id"
_ATTEMPTS = (
    _select(Attempt, "ledger_attempt") + " WHERE notice_id = ANY(%s::uuid[]) ORDER BY notice_id, number"
)
_CASES = _select(Case, "ledger_case") + " WHERE notice_id = ANY(%s::uuid[]) ORDER BY id"
_LOCK = "SELECT FROM ledger_notice WHERE id = ANY(%s::uuid[]) ORDER BY id FOR NO KEY UPDATE"
_RELATIVES = """
    SELECT id FROM ledger_notice WHERE duty_id = ANY(ARRAY(
        SELECT duty_id FROM ledger_notice WHERE id = ANY(%s::uuid[]) AND duty_id IS NOT NULL
    ))
"""
_LINKS = """
    SELECT notice_id, (detail ->> 'linked_notice')::uuid FROM ledger_decision
    WHERE notice_id = ANY(%s::uuid[]) AND detail ? 'linked_notice'
"""
_DELIVERIES = """
    SELECT notice_id, attempt_id, min(at) FROM ledger_observation
    WHERE notice_id = ANY(%s::uuid[]) AND state = 'delivered' GROUP BY notice_id, attempt_id
"""


def attach_policy(notice: Notice) -> None:
    revision = catalogue.compiled(notice.revision_id)
    notice.policy = FOR_TESTS if notice.is_test else revision.policy
    notice.channels = tuple(filter(notice.content_hash, revision.channels))


@sql.one_snapshot()
def read_notices(ids: Collection[UUID], *, lock: bool = False) -> dict[UUID, Notice]:
    """Read notices with their attempts, cases and linked notices. One that has been purged is left out.

    Locks are taken in id order, so two callers cannot deadlock. Linked notices are read without a lock.
    """
    notices = _read(ids, lock=lock)
    if related := [notice for notice in notices.values() if notice.duty_id]:
        _attach_duties(related)
    _mark_needs_attachments(notices.values())
    return notices


def _lock_duties(ids: Collection[UUID]) -> set[UUID]:
    """Lock these notices and all others of their duties, and return the ids.

    A duty grows only under these locks, so whoever holds them knows all of it.
    """
    wanted = {*ids, *_relatives(ids)}
    while wanted:
        savepoint = transaction.savepoint()
        sql.execute(_LOCK, [list(wanted)])
        if not (newcomers := _relatives(ids) - wanted):
            transaction.savepoint_commit(savepoint)
            break
        # Let go and begin again, since locking them now would break the order of ids.
        transaction.savepoint_rollback(savepoint)
        wanted |= newcomers
    return wanted


def _relatives(ids: Collection[UUID]) -> set[UUID]:
    return {row[0] for row in sql.fetch(_RELATIVES, [list(ids)])} if ids else set()


def _read(ids: Collection[UUID], *, lock: bool = False) -> dict[UUID, Notice]:
    if not ids:
        return {}
    wanted = [list(ids)]
    notices = {
        n.id: n for n in sql.fetch_as(Notice, _NOTICES + (" FOR NO KEY UPDATE" if lock else ""), wanted)
    }
    for notice in notices.values():
        attach_policy(notice)
    for attempt in sql.fetch_as(Attempt, _ATTEMPTS, wanted):
        notices[attempt.notice_id].attempts.append(attempt)
    for case in sql.fetch_as(Case, _CASES, wanted):
        notices[case.notice_id].cases.append(case)
    return notices


def _attach_duties(related: list[Notice]) -> None:
    everyone = {notice.id: notice for notice in related}
    # One without attempts was purged between two of the reads.
    everyone |= {key: n for key, n in _read(_relatives(everyone) - everyone.keys()).items() if n.attempts}
    by_id: dict[UUID | None, Duty] = {}
    for key in sorted(everyone):
        notice = everyone[key]
        notice.duty = by_id.setdefault(notice.duty_id, Duty([]))
        notice.duty.notices.append(notice)
    for notice_id, linked_id in sql.fetch(_LINKS, [list(everyone)]):
        by_id[everyone[notice_id].duty_id].partly_purged |= linked_id not in everyone
    for notice_id, attempt_id, at in sql.fetch(_DELIVERIES, [list(everyone)]):
        by_id[everyone[notice_id].duty_id].delivered_at[attempt_id] = at


def _mark_needs_attachments(notices: Iterable[Notice]) -> None:
    """Fill in `needs_attachments`. Only a legal notice that can go as a text is looked into."""
    legal = [member for n in notices if n.policy.category == "legal" for member in duties.members(n)]
    to_open = []
    for notice in (each for each in legal if Channel.SMS in each.channels):
        document = catalogue.compiled(notice.revision_id).renderer.document
        notice.needs_attachments = bool(document.attachments_for(notice.locale))
        if not notice.needs_attachments and document.caller_attachments != "refused":
            to_open.append(notice)
    # A copy by SMS has no files of its own, so the notices that it follows are asked too.
    plaintexts = decrypt_records({member.id for notice in to_open for member in duties.members(notice)})
    with_files = {key for key, plaintext in plaintexts.items() if plaintext.metadata.get("attachments")}
    for notice in to_open:
        notice.needs_attachments = notice.lacked_attachments or any(
            member.id in with_files for member in duties.members(notice)
        )


class _ChangeTracker:
    """Remembers how rows were read, so as to write only the new and the changed."""

    def __init__(self, model: Any, columns: Sequence[str]) -> None:
        self._model = model
        self._columns = columns
        self._values = attrgetter(*columns)
        # By the id's number, since hashing a UUID is a call into Python.
        self._as_read: dict[int, tuple[Any, ...]] = {}

    def remember(self, rows: Iterable[Any]) -> None:
        self._as_read.update({row.id.int: self._values(row) for row in rows})

    def as_read(self, row: Any, column: str) -> Any:
        values = self._as_read.get(row.id.int)
        return values and values[self._columns.index(column)]

    def write(self, rows: Iterable[Any]) -> None:
        new, changed = [], []
        for row in rows:
            values = self._as_read.get(row.id.int)
            if values is None:
                new.append(row)
            elif values != self._values(row):
                changed.append(row)
        # Updates first: an attempt must have ended before its successor is queued.
        sql.update(self._model, self._columns, changed)
        sql.insert(self._model, new)


class LockedNotices:
    """Notices locked for one transaction. Change them, call `apply_policy`, then call `write` once.

    `whole_duties` also locks their copies, corrections and reissues, and puts those in `notices` too. Whatever
    cancels a notice, links a new one to it or decides its case needs that.
    """

    def __init__(self, ids: Collection[UUID] = (), *, whole_duties: bool = False) -> None:
        assert connection.in_atomic_block, "locks need a transaction"
        self.notices = read_notices(_lock_duties(ids)) if whole_duties else read_notices(ids, lock=True)
        # Read after the locks, so that a notice's events are in the order of their times.
        self.now: datetime = clock.now()
        self.encrypted = EncryptedBatch()
        self.observations: list[Observation] = []
        self._notices = _ChangeTracker(models.Notice, _NOTICE_CHANGES)
        self._attempts = _ChangeTracker(models.Attempt, _ATTEMPT_CHANGES)
        self._cases = _ChangeTracker(models.Case, _CASE_CHANGES)
        self._notices.remember(self.notices.values())
        self._attempts.remember(self._all_attempts())
        self._cases.remember(self._all_cases())
        self._stats = Changes(self.notices.values())

    def _all_attempts(self) -> list[Attempt]:
        return [attempt for notice in self.notices.values() for attempt in notice.attempts]

    def _all_cases(self) -> list[Case]:
        return [case for notice in self.notices.values() for case in notice.cases]

    @cached_property
    def routing(self) -> snapshot.RoutingSnapshot:
        return snapshot.read(self.now)

    def add(self, notice: Notice) -> None:
        """Add a new notice, and queue its first attempt."""
        attach_policy(notice)
        policy.begin(notice, notice.created_at)
        self.notices[notice.id] = notice

    def apply_policy(
        self, replies: dict[UUID, list[Report]] | None = None, *, skip: Collection[UUID] = ()
    ) -> None:
        """Apply the policy to every notice but those in `skip`, which are left to the caller."""
        for notice in self.notices.values():
            if notice.duty or any(map(_PROVIDER, notice.attempts)):
                notice.provider_states = self.routing.provider_states
            if skip and notice.id in skip:
                continue
            last = notice.attempts[-1]
            if last.state == State.QUEUED and last.alarm_at and last.alarm_at <= self.now:
                self._mark_why_it_waits(notice, last)
            policy.apply(notice, self.now, replies.get(notice.id, ()) if replies else ())

    def _mark_why_it_waits(self, notice: Notice, attempt: Attempt) -> None:
        choice = self.routing.choose(notice.template_id, attempt.channel, attempt.steer)
        notice.has_no_provider = choice is None
        notice.paused |= self.routing.is_paused(notice.template_id, notice.mailing_id) or attempt.awaits_pace
        notice.paused |= choice is not None and self.routing.provider_states[choice.provider].paused

    def write(self, *, announce: bool = True) -> None:
        """Store every change. `announce` also records webhook events, wakes the sender and logs."""
        attempts = self._all_attempts()
        self.encrypted.store()
        self._notices.write(self.notices.values())
        self._attempts.write(attempts)
        self._cases.write(self._all_cases())
        sql.insert(models.Observation, self.observations)
        sql.insert(models.Decision, [d for notice in self.notices.values() for d in notice.new_decisions])
        self._stats.write(self.notices, self.observations, self.now)
        if announce:
            lines = [
                *events.of_cases(self._all_cases(), self._cases.as_read),
                *events.of_notices(self.notices.values(), self._notices.as_read),
            ]
            feed.record(lines, self.now)
            moved = [(a, old) for a in attempts if (old := self._attempts.as_read(a, "state")) != a.state]
            transaction.on_commit(partial(self._announce, moved), robust=True)
        if relatives := self._relatives_with_new_evidence():
            transaction.on_commit(partial(_reapply_policy, relatives), robust=True)

    def _relatives_with_new_evidence(self) -> set[UUID]:
        """The unsettled notices that are not locked here, and whose duty has got evidence."""
        observed = (self.notices.get(observation.notice_id) for observation in self.observations)
        return {
            member.id
            for notice in observed
            if notice and notice.duty
            for member in notice.duty.notices
            if member.status in UNSETTLED and member.id not in self.notices
        }

    def _announce(self, moved: list[tuple[Attempt, str | None]]) -> None:
        # After the commit: a NOTIFY inside it would make all commits wait for one another.
        if any(attempt.state == State.QUEUED for attempt, _ in moved):
            sql.execute(f"NOTIFY {SEND_SIGNAL}")
        for attempt, old_state in moved:
            # Being queued and being sent are implied by the line that follows them.
            if not attempt.live:
                log.info(
                    "attempt_changed",
                    attempt=attempt.id,
                    recipient=self.notices[attempt.notice_id].recipient_key(attempt.channel),
                    revision=catalogue.compiled(attempt.revision_id).label,
                    old_state=old_state,
                    new_state=attempt.state,
                    polls=self._attempts.as_read(attempt, "step"),
                    reason=attempt.reason,
                )


@transaction.atomic
def _reapply_policy(ids: Collection[UUID]) -> None:
    locked = LockedNotices(ids)
    locked.apply_policy()
    locked.write()
