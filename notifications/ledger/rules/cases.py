"""Opens a case when evidence conflicts or a deadline passes, and closes one that late evidence answers."""

from datetime import datetime

from notifications.core.enums import State
from notifications.ledger.rules import duties, ladder, overdue, states, status, transitions
from notifications.ledger.rules.enums import Cause, Resolution, StopReason, Told
from notifications.ledger.rules.records import Attempt, Case, Notice


def open_for_conflicts(notice: Notice, now: datetime) -> None:
    # First, since a hard bounce that ends a conflict must not find its case still blocking the fallback.
    for case in notice.open_cases:
        if case.cause == Cause.CONFLICTING_EVIDENCE and not notice.attempt(case.attempt_id).in_conflict:
            transitions.resolve_case(notice, case, Resolution.ANSWERED_BY_EVIDENCE, now)
    for attempt in notice.attempts:
        if attempt.in_conflict:
            transitions.open_case_once(notice, attempt, Cause.CONFLICTING_EVIDENCE, now)


def open_for_possible_bounce(notice: Notice, attempt: Attempt, now: datetime) -> None:
    """Another system may use the same account, so only the provider's records or a person can say whose it is."""
    if attempt.state not in states.FAILURES:
        transitions.open_case_once(notice, attempt, Cause.POSSIBLE_BOUNCE, now)
        ladder.look_again(attempt, now)


def blocks_sending(notice: Notice) -> bool:
    return any(case.cause in (Cause.CONFLICTING_EVIDENCE, Cause.ID_CLASH) for case in notice.open_cases)


def update(notice: Notice, current: Attempt, now: datetime) -> None:
    """Close the cases that are answered, and open those that are due."""
    for case in notice.open_cases:
        if _is_answered(notice, case, current, now):
            transitions.resolve_case(notice, case, Resolution.ANSWERED_BY_EVIDENCE, now)
    if notice.paused and not overdue.has_case(notice):
        overdue.restart_clock(current, now)
    if overdue.needs_a_person(notice, current, now):
        transitions.open_case(notice, None, Cause.OVERDUE, now)
    if notice.policy.category == "legal":
        if _is_held_back(notice):
            transitions.open_case_once(notice, None, Cause.HELD_BACK, now)
        elif notice.needs_attachments and _only_the_text_went(notice, current):
            transitions.open_case(notice, None, Cause.WITHOUT_ATTACHMENTS, now)
    deadline = status.deadline(notice)
    if deadline and now >= overdue.effective_deadline(current, deadline, now):
        transitions.open_case_once(notice, None, Cause.DEADLINE_MISSED, now)


def _is_held_back(notice: Notice) -> bool:
    """Whether a withdrawal has left the person untold, with nothing on its way and nobody looking into it."""
    if not duties.was_withdrawn(notice) or duties.was_reissued(notice) or duties.cancellation_reason(notice):
        return False
    if duties.is_under_way(notice) or duties.open_cases(notice):
        return False
    told = duties.told(notice)
    if notice.attempts[-1].reason == StopReason.WITHDRAWN:
        return told not in duties.TOLD
    return told in (Told.NO, Told.INCOMPLETE)


def _only_the_text_went(notice: Notice, current: Attempt) -> bool:
    if notice.stopped or notice.under_way or duties.told_by(notice, current) != Told.INCOMPLETE:
        return False
    return not notice.open_cases and duties.told(notice) not in duties.TOLD


def _is_answered(notice: Notice, case: Case, current: Attempt, now: datetime) -> bool:
    if case.cause in (Cause.CONFLICTING_EVIDENCE, Cause.ID_CLASH):
        return False
    if case.cause == Cause.POSSIBLE_BOUNCE:
        return notice.attempt(case.attempt_id).state in states.FAILURES
    if case.cause == Cause.OVERDUE:
        return current.state != State.SENDING and not ladder.is_overdue(current, now)
    if notice.delivered or duties.told_by_another(notice) or duties.was_reissued(notice):
        return True
    if case.cause == Cause.HELD_BACK:
        return bool(duties.cancellation_reason(notice))
    if case.cause in (Cause.SUBMISSION_UNKNOWN, Cause.REFERRED):
        return notice.attempt(case.attempt_id).state != State.SUBMISSION_UNKNOWN
    return case.cause == Cause.UNCONFIRMED and notice.attempt(case.attempt_id).state != State.ACCEPTED
