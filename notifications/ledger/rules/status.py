"""Derives a notice's status from its attempts and cases, and says when the policy must run again."""

from datetime import datetime

from notifications.core.enums import Channel, EvidenceLevel, State, Status
from notifications.ledger.rules import duties, overdue
from notifications.ledger.rules.enums import Cause, StopReason
from notifications.ledger.rules.records import Attempt, Notice

CLOSED = (StopReason.CLOSED, StopReason.GIVEN_UP)
_AFTER_CANCELLING: dict[str, Status] = {
    StopReason.SUPPRESSED: Status.SUPPRESSED,
    StopReason.NOT_ALLOWED: Status.SUPPRESSED,
    StopReason.EXPIRED: Status.EXPIRED,
    StopReason.LOST: Status.CLOSED,
}


def current_attempt(notice: Notice) -> Attempt:
    """The last attempt, or the one before it whose late evidence made the last unnecessary."""
    for attempt in reversed(notice.attempts):
        if attempt.reason != StopReason.SUPERSEDED or notice.stopped == StopReason.SUPERSEDED:
            return attempt
    return notice.attempts[-1]


def status(notice: Notice) -> Status:
    if notice.open_cases:
        return Status.REVIEW_REQUIRED
    states, under_way = set(), False
    for attempt in notice.attempts:
        if attempt.channel == Channel.EMAIL or not notice.lacked_attachments:
            states.add(attempt.state)
        under_way = under_way or attempt.live or attempt.owed_at is not None
    if State.DELIVERED in states:
        return Status.DELIVERED
    if under_way:
        return Status.PENDING
    if notice.stopped in CLOSED or State.SUBMISSION_UNKNOWN in states:
        return Status.CLOSED
    if State.ACCEPTED in states:
        return Status.ACCEPTED
    last = current_attempt(notice)
    if last.state == State.CANCELLED:
        return _AFTER_CANCELLING.get(last.reason, Status.CANCELLED)
    return Status.FAILED


def deadline(notice: Notice) -> datetime | None:
    """When proof of delivery is due, while that is still an open question."""
    if notice.policy.deliver_within is None or notice.stopped or notice.delivered:
        return None
    if notice.duty and duties.told(notice) in duties.TOLD:
        return None
    if any(
        attempt.state == State.ACCEPTED and attempt.proof != EvidenceLevel.DELIVERY
        for attempt in notice.attempts
    ):
        return None
    return notice.send_at + notice.policy.deliver_within


def set_alarm(notice: Notice, current: Attempt, now: datetime) -> None:
    """Set `alarm_at`, the time at which the policy runs again even if no provider says anything."""
    behind_at = None if notice.cases and overdue.has_case(notice) else overdue.next_alarm(current, now)
    alarm = current.lease_until if current.state == State.SENDING else None
    proof_due = deadline(notice)
    if proof_due and any(case.cause == Cause.DEADLINE_MISSED for case in notice.cases):
        proof_due = None
    for moment in (
        behind_at,
        notice.expires_at if current.state == State.QUEUED else None,
        proof_due and overdue.effective_deadline(current, proof_due, now),
    ):
        if moment and moment > now and (alarm is None or moment < alarm):
            alarm = moment
    for attempt in notice.attempts:
        attempt.alarm_at = None
    current.alarm_at = alarm


def displayed_state(notice: Notice, attempt: Attempt) -> str:
    """The evidence state, unless a case is open on the attempt."""
    in_review = notice.cases and any(case.attempt_id == attempt.id for case in notice.open_cases)
    return Status.REVIEW_REQUIRED if in_review else attempt.state
