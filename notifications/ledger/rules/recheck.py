"""Makes a resend or fallback wait briefly for one more lookup of the earlier attempt, which may have arrived."""

from datetime import datetime, timedelta

from notifications.core.enums import State
from notifications.ledger.rules import duties, ladder, transitions
from notifications.ledger.rules.enums import DecisionKind
from notifications.ledger.rules.records import Attempt, Notice

# The cause of the decision, and the waiting attempt's `decided`. Its `step` counts its waits.
CHECK_FIRST = "check_first"
_FRESH_FOR = timedelta(seconds=10)
_LONGEST_WAIT = timedelta(minutes=5)
_LONGEST_URGENT_WAIT = timedelta(minutes=1)
_MOST_WAITS = 3
_IN_DOUBT = (State.SUBMISSION_UNKNOWN, State.ACCEPTED)


def _in_doubt(notice: Notice, among: Notice) -> list[Attempt]:
    """The attempts of `among` that may have arrived, and whose provider can be asked."""
    return [
        attempt
        for attempt in among.attempts
        if attempt.state in _IN_DOUBT
        and (provider_state := notice.provider_states.get(attempt.provider or ""))
        and provider_state.can_be_asked
    ]


def _has_check_due(notice: Notice, now: datetime) -> bool:
    return any(ladder.is_due(a, now) for member in duties.members(notice) for a in _in_doubt(notice, member))


def wait_for_check(notice: Notice, attempt: Attempt, now: datetime) -> bool:
    """Call when the attempt is about to leave. Return whether it has been put off."""
    if (attempt.number == 1 and notice.duty is None) or attempt.step >= _MOST_WAITS:
        return False
    assert attempt.due_at
    # It was delayed, as by a pause or quiet hours, and the provider's records may have caught up meanwhile.
    is_stale = now - (attempt.due_at if attempt.step else attempt.created_at) > _FRESH_FOR
    if attempt.decided == CHECK_FIRST and not is_stale:
        return False
    for earlier in _in_doubt(notice, notice):
        if is_stale or ladder.is_due(earlier, now):
            earlier.due_at = now
    if not _has_check_due(notice, now):
        return False
    wait = _LONGEST_URGENT_WAIT if notice.policy.priority == "urgent" else _LONGEST_WAIT
    attempt.due_at = now + (min(wait, (notice.expires_at - now) / 2) if notice.expires_at else wait)
    attempt.decided, attempt.step = CHECK_FIRST, attempt.step + 1
    transitions.record_decision(
        notice, attempt.id, DecisionKind.DEFERRED, CHECK_FIRST, now, until=attempt.due_at.isoformat()
    )
    return True


def is_waiting(attempt: Attempt) -> bool:
    return attempt.decided == CHECK_FIRST and attempt.state == State.QUEUED and not attempt.held


def end_wait_if_checked(notice: Notice, attempt: Attempt, now: datetime) -> None:
    if is_waiting(attempt) and not _has_check_due(notice, now):
        attempt.decided, attempt.due_at = "", now
