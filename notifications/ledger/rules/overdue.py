"""Decides when a send or a lookup that is a day late goes to a person.

The attempt is looked at twice: shortly before the day is over, and after a period of grace. That gives workers
time to catch up after an outage. Time spent paused does not count.
"""

from datetime import datetime, timedelta

from notifications.core.enums import State
from notifications.ledger.rules import ladder
from notifications.ledger.rules.enums import Cause
from notifications.ledger.rules.records import Attempt, Notice

_GRACE = timedelta(minutes=30)
# An `alarm_at` that is handled later than this shows that the workers were down.
_LATE = timedelta(minutes=1)


def is_behind(attempt: Attempt, now: datetime) -> bool:
    """Whether the period of grace has begun."""
    return attempt.owed_at is not None and now >= attempt.owed_at + ladder.OVERDUE_AFTER - _GRACE


def _end_of_grace(attempt: Attempt) -> datetime | None:
    if attempt.owed_at and attempt.alarm_at and attempt.alarm_at >= attempt.owed_at + ladder.OVERDUE_AFTER:
        return attempt.alarm_at
    return None


def has_case(notice: Notice) -> bool:
    return any(case.cause == Cause.OVERDUE for case in notice.open_cases)


def needs_a_person(notice: Notice, attempt: Attempt, now: datetime) -> bool:
    if not ladder.is_overdue(attempt, now):
        return False
    # With no provider there is no catching up. An uncounted retry is owed since the first of its run.
    is_hopeless = notice.has_no_provider or ladder.is_overdue(attempt, attempt.created_at)
    if attempt.state == State.QUEUED and is_hopeless:
        return True
    end = _end_of_grace(attempt)
    return end is not None and now >= end


def restart_clock(attempt: Attempt, now: datetime) -> None:
    """Start a paused attempt's day again. A long pause raises one alert, in place of a case for each notice."""
    if attempt.state == State.QUEUED and is_behind(attempt, now) and attempt.created_at < now:
        attempt.owed_at = now


def next_alarm(attempt: Attempt, now: datetime) -> datetime | None:
    if attempt.owed_at is None:
        return None
    if not is_behind(attempt, now):
        return attempt.owed_at + ladder.OVERDUE_AFTER - _GRACE
    return _end_of_grace(attempt) or now + _GRACE


def effective_deadline(attempt: Attempt, deadline: datetime, now: datetime) -> datetime:
    """When a deadline counts as missed. After an outage, a lookup that was owed before it is made first."""
    if not (attempt.sent_at and attempt.owed_at and attempt.owed_at <= deadline):
        return deadline
    if attempt.alarm_at and attempt.alarm_at > deadline:
        return attempt.alarm_at
    return now + _GRACE if now - deadline > _LATE else deadline
