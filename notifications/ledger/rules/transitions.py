"""The basic changes to a notice: queue, cancel, stop, and open or resolve a case. Decisions record why."""

import hashlib
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from notifications.core.enums import State
from notifications.core.ids import new_id
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import Cause, DecisionKind, Resolution, StopReason, Told, Why
from notifications.ledger.rules.records import Attempt, Case, Decision, Notice

_TIME_FOR_A_CASE = {"urgent": timedelta(hours=1), "normal": timedelta(hours=24), "bulk": timedelta(hours=72)}


def record_decision(
    notice: Notice, attempt_id: UUID | None, act: DecisionKind, cause: str, now: datetime, **detail: Any
) -> Decision:
    decision = Decision(new_id(now), notice.id, attempt_id, now, act, cause, detail)
    notice.new_decisions.append(decision)
    return decision


def attempt_reference(key_hash: UUID, channel: str, number: int) -> UUID:
    """An attempt's id, which providers echo. It can be derived again after a restore, and cannot be guessed."""
    digest = hashlib.blake2b(f"{channel}:{number}".encode(), key=key_hash.bytes, digest_size=16).digest()
    return UUID(bytes=digest)


def queue(notice: Notice, channel: str, why: Why, due_at: datetime, now: datetime) -> Attempt:
    """No attempt is due before the notice's `send_at`, whoever asks for it."""
    due_at = max(due_at, notice.send_at)
    number = notice.attempts[-1].number + 1 if notice.attempts else 1
    content_hash = notice.content_hash(channel)
    assert content_hash, "a notice is only sent on a channel that it was rendered for"
    attempt = Attempt(
        attempt_reference(notice.key_hash, channel, number),
        notice.id,
        number,
        channel,
        why,
        notice.revision_id,
        content_hash,
        notice.priority,
        now,
        owed_at=due_at,
        due_at=due_at,
        mailing_id=notice.mailing_id,
    )
    notice.attempts.append(attempt)
    setattr(notice, f"tried_{channel}", True)
    return attempt


def queue_successor(
    notice: Notice, earlier: Attempt, channel: str, why: Why, due_at: datetime, now: datetime
) -> Attempt:
    """Queue a successor. The decision's cause is the earlier attempt's situation."""
    attempt = queue(notice, channel, why, due_at, now)
    assert attempt.due_at
    detail = {"due_at": attempt.due_at.isoformat(), "after": earlier.number}
    record_decision(notice, attempt.id, DecisionKind.QUEUED, earlier.decided, now, **detail)
    return attempt


def cancel(notice: Notice, attempt: Attempt, cause: str, now: datetime) -> None:
    attempt.state, attempt.reason = State.CANCELLED, cause
    attempt.owed_at = attempt.due_at = None
    record_decision(notice, attempt.id, DecisionKind.CANCELLED, cause, now)


def release(notice: Notice, attempt: Attempt, now: datetime) -> None:
    """Let an attempt go that was held after a restore."""
    attempt.owed_at = attempt.due_at = max(notice.send_at, now)
    record_decision(notice, attempt.id, DecisionKind.RELEASED, "restore", now)


def stop(notice: Notice, cause: StopReason, now: datetime, **detail: Any) -> Decision:
    """No further attempt is made. What a provider already has stays as it is."""
    notice.stopped = cause
    return record_decision(notice, None, DecisionKind.STOPPED, cause, now, **detail)


def stop_for_good(notice: Notice, cause: StopReason, now: datetime, **detail: Any) -> Decision | None:
    """Stop a notice whose duty was cancelled or replaced. Return None if nothing more could be sent anyway."""
    if notice.stopped in (StopReason.BY_REQUEST, StopReason.SUPERSEDED):
        return None
    # One that is closed on a person's word stays so, unless something could still be sent for it.
    if notice.stopped in status.CLOSED and not notice.open_cases and duties.told(notice) != Told.NO:
        return None
    return stop(notice, cause, now, **detail)


def open_case(notice: Notice, attempt: Attempt | None, cause: Cause, now: datetime) -> None:
    attempt_id = attempt.id if attempt else None
    if any(case.cause == cause and case.attempt_id == attempt_id for case in notice.open_cases):
        return
    provider = (attempt or notice.attempts[-1]).provider or ""
    deadline = now + _TIME_FOR_A_CASE[notice.policy.priority]
    notice.cases.append(Case(new_id(now), notice.id, attempt_id, cause, provider, now, deadline))
    record_decision(notice, attempt_id, DecisionKind.OPENED_CASE, cause, now)


def open_case_once(notice: Notice, attempt: Attempt | None, cause: Cause, now: datetime) -> None:
    """For a condition that lasts: once a person has resolved its case, it opens no other."""
    attempt_id = attempt.id if attempt else None
    if not any(case.cause == cause and case.attempt_id == attempt_id for case in notice.cases):
        open_case(notice, attempt, cause, now)


def resolve_case(notice: Notice, case: Case, resolution: Resolution, now: datetime, by: str = "") -> Decision:
    case.resolved_at, case.resolution, case.resolved_by = now, resolution, by
    return record_decision(
        notice, case.attempt_id, DecisionKind.RESOLVED_CASE, resolution, now, case_cause=case.cause
    )
