"""The cases that time and contradictions open, and that late evidence closes."""

from datetime import datetime

from notifications.foundation.terms import State
from notifications.ledger.rules import ladder, moves, standing
from notifications.ledger.rules.records import Attempt, Case, Notice
from notifications.ledger.rules.terms import Cause, Resolution


def open_for_conflicts(notice: Notice, now: datetime) -> None:
    # First, since a hard bounce that ends a conflict must not find its case still holding the fallback.
    for case in notice.open_cases:
        if case.cause == Cause.CONFLICTING_EVIDENCE and not notice.attempt(case.attempt_id).in_conflict:
            moves.resolve_case(notice, case, Resolution.ANSWERED_BY_EVIDENCE, now)
    for attempt in notice.attempts:
        if attempt.in_conflict:
            moves.open_case_once(notice, attempt, Cause.CONFLICTING_EVIDENCE, now)


def holds_sending(notice: Notice) -> bool:
    return any(case.cause in (Cause.CONFLICTING_EVIDENCE, Cause.ID_CLASH) for case in notice.open_cases)


def review(notice: Notice, current: Attempt, now: datetime) -> None:
    for case in notice.open_cases:
        if _is_answered(notice, case, current, now):
            moves.resolve_case(notice, case, Resolution.ANSWERED_BY_EVIDENCE, now)
    if ladder.is_overdue(current, now):
        moves.open_case(notice, None, Cause.OVERDUE, now)
    deadline = standing.deadline(notice)
    if deadline and now >= deadline:
        moves.open_case_once(notice, None, Cause.DEADLINE_MISSED, now)


def _is_answered(notice: Notice, case: Case, current: Attempt, now: datetime) -> bool:
    if case.cause in (Cause.CONFLICTING_EVIDENCE, Cause.ID_CLASH):
        return False
    if case.cause == Cause.OVERDUE:
        return current.state != State.SENDING and not ladder.is_overdue(current, now)
    if notice.delivered:
        return True
    if case.cause in (Cause.SUBMISSION_UNKNOWN, Cause.REFERRED):
        return notice.attempt(case.attempt_id).state != State.SUBMISSION_UNKNOWN
    return case.cause == Cause.UNCONFIRMED and notice.attempt(case.attempt_id).state != State.ACCEPTED
