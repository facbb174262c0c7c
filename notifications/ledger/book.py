"""The one way in which notices are locked, changed and written back, a list at a time."""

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
from notifications.events import recording
from notifications.foundation import clock, sql
from notifications.foundation.terms import State
from notifications.ledger import events, models
from notifications.ledger.rules import policy
from notifications.ledger.rules.records import Attempt, Case, Notice, Observation
from notifications.ledger.tallies.counting import Changes
from notifications.ledger.traffic import board
from notifications.providers.base import Report
from notifications.vault.lockers import Deposit

log = structlog.get_logger()

SEND_SIGNAL = "notices_to_send"
_NOTICE_CHANGES = ("status", "stopped", "tried_email", "tried_sms")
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


def attach_policy(notice: Notice) -> None:
    revision = catalogue.compiled(notice.revision_id)
    notice.policy = FOR_TESTS if notice.is_test else revision.policy
    notice.channels = tuple(filter(notice.content_hash, revision.channels))


@sql.one_snapshot()
def read_notices(ids: Collection[UUID], *, lock: bool = False) -> dict[UUID, Notice]:
    """Notices with their attempts and cases. Locks are taken in id order, so two lists cannot deadlock."""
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


class _Table:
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


class Book:
    """Notices held under lock for one transaction. Change them, `settle` them, then `write` once."""

    def __init__(self, ids: Collection[UUID] = ()) -> None:
        assert connection.in_atomic_block, "locks need a transaction"
        self.notices = read_notices(ids, lock=True)
        # Read after the locks, so that a notice's events are in the order of their times.
        self.now: datetime = clock.now()
        self.deposit = Deposit()
        self.observations: list[Observation] = []
        self._notices = _Table(models.Notice, _NOTICE_CHANGES)
        self._attempts = _Table(models.Attempt, _ATTEMPT_CHANGES)
        self._cases = _Table(models.Case, _CASE_CHANGES)
        self._notices.remember(self.notices.values())
        self._attempts.remember(self._all_attempts())
        self._cases.remember(self._all_cases())
        self._tallies = Changes(self.notices.values())

    def _all_attempts(self) -> list[Attempt]:
        return [attempt for notice in self.notices.values() for attempt in notice.attempts]

    def _all_cases(self) -> list[Case]:
        return [case for notice in self.notices.values() for case in notice.cases]

    @cached_property
    def board(self) -> board.Board:
        return board.read(self.now)

    def add(self, notice: Notice) -> None:
        attach_policy(notice)
        policy.begin(notice, notice.created_at)
        self.notices[notice.id] = notice

    def settle(self, replies: dict[UUID, list[Report]] | None = None) -> None:
        for notice in self.notices.values():
            if any(map(_PROVIDER, notice.attempts)):
                notice.carriers = self.board.carriers
            policy.settle(notice, self.now, replies.get(notice.id, ()) if replies else ())

    def write(self, *, announce: bool = True) -> None:
        attempts = self._all_attempts()
        self.deposit.store()
        self._notices.write(self.notices.values())
        self._attempts.write(attempts)
        self._cases.write(self._all_cases())
        sql.insert(models.Observation, self.observations)
        sql.insert(models.Decision, [d for notice in self.notices.values() for d in notice.new_decisions])
        self._tallies.write(self.notices, self.observations, self.now)
        if announce:
            news = [
                *events.of_cases(self._all_cases(), self._cases.as_read),
                *events.of_notices(self.notices.values(), self._notices.as_read),
            ]
            recording.record(news, self.now)
            moved = [(a, old) for a in attempts if (old := self._attempts.as_read(a, "state")) != a.state]
            transaction.on_commit(partial(self._announce, moved), robust=True)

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
