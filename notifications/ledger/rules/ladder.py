"""Schedules an attempt's lookups. The ladder is the policy's list of waits between them, and a step is one wait."""

from datetime import datetime, timedelta

from notifications.content.policy import Policy
from notifications.core.enums import EvidenceLevel, State
from notifications.ledger.rules.records import Attempt

OVERDUE_AFTER = timedelta(hours=24)
_LOOK_AGAIN_AFTER_PROVIDER_GAVE_UP = (timedelta(minutes=15),)
_SHORTEST_BACK_OFF = timedelta(seconds=2)
_LONGEST_BACK_OFF = timedelta(hours=1)
_BACK_OFF_WHEN_OVERDUE = timedelta(minutes=5)
_BACK_OFF_WHEN_AWAITED = timedelta(seconds=10)


def steps(attempt: Attempt, policy: Policy) -> tuple[timedelta, ...]:
    """The waits before each lookup, for the attempt's present state."""
    if attempt.state == State.SUBMISSION_UNKNOWN:
        watch = () if attempt.proof == EvidenceLevel.NONE else policy.watch_after
        return steps_of_an_unknown(attempt, policy) + watch
    if attempt.state == State.ACCEPTED and attempt.proof != EvidenceLevel.NONE:
        return policy.poll_after + (policy.watch_after if attempt.proof == EvidenceLevel.DELIVERY else ())
    if attempt.state == State.DELIVERED and attempt.owed_at:
        return policy.poll_after
    if attempt.state == State.TRANSIENT_FAILURE and attempt.taken:
        return _LOOK_AGAIN_AFTER_PROVIDER_GAVE_UP
    return ()


def steps_of_an_unknown(attempt: Attempt, policy: Policy) -> tuple[timedelta, ...]:
    """The waits before `on_unknown` applies. Where no evidence can come, only a late reply is waited for."""
    if attempt.proof == EvidenceLevel.NONE and attempt.sent_at and attempt.lease_until:
        return (attempt.lease_until - attempt.sent_at,)
    return policy.poll_after


def is_due(attempt: Attempt, now: datetime) -> bool:
    """Whether a check is due, running or waiting for a retry. The last two move `due_at` away from `owed_at`."""
    return attempt.due_at is not None and (attempt.due_at <= now or attempt.due_at != attempt.owed_at)


def go_to_step(attempt: Attempt, step: int, policy: Policy, now: datetime) -> None:
    waits = steps(attempt, policy)
    attempt.step = step
    attempt.owed_at = attempt.due_at = now + waits[step] if step < len(waits) else None


def look_again(attempt: Attempt, now: datetime) -> None:
    """Check a report that cannot be trusted. The provider's records may lag, so a delivery gets a new ladder."""
    attempt.due_at = now
    if attempt.state == State.DELIVERED:
        attempt.step, attempt.owed_at = 0, now


def after_answer(attempt: Attempt, policy: Policy, asked_at: datetime, now: datetime) -> None:
    """An answer uses up the step that was owed when it was asked for, so two answers cannot use up two."""
    if attempt.owed_at and asked_at >= attempt.owed_at:
        go_to_step(attempt, attempt.step + 1, policy, now)
    else:
        attempt.due_at = attempt.owed_at


def after_no_answer(attempt: Attempt, not_before: datetime, now: datetime, *, awaited: bool) -> None:
    """The step stays owed, and is tried ever less often. `awaited` says that a resend waits for the answer."""
    if awaited:
        wait = _BACK_OFF_WHEN_AWAITED
    elif attempt.owed_at is None or attempt.owed_at > now:
        attempt.due_at = attempt.owed_at
        return
    elif is_overdue(attempt, now):
        wait = _BACK_OFF_WHEN_OVERDUE
    else:
        wait = min(max((now - attempt.owed_at) / 2, _SHORTEST_BACK_OFF), _LONGEST_BACK_OFF)
    attempt.due_at = max(now + wait, not_before)


def stop_checking(attempt: Attempt) -> None:
    attempt.owed_at = attempt.due_at = None


def is_overdue(attempt: Attempt, now: datetime) -> bool:
    return attempt.owed_at is not None and now >= attempt.owed_at + OVERDUE_AFTER
