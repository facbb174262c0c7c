"""Applies a provider's reports to an attempt: its state, its provider id and its next lookup."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from notifications.core.enums import Answer, Source, State
from notifications.ledger.rules import ladder, overdue, recheck, states
from notifications.ledger.rules.records import Attempt, Notice
from notifications.providers.base import Report

_ANSWERED = (Answer.GIVEN, Answer.EMPTY, Answer.AMBIGUOUS)


@dataclass(slots=True)
class Finding:
    """What one call to a provider, or one event from it, showed about one attempt."""

    notice_id: UUID
    attempt_id: UUID
    source: Source
    # Empty where the provider has no lookup, and time alone uses up the step.
    reports: Sequence[Report]
    # When a lookup or search began. None for evidence that came unasked.
    asked_at: datetime | None = None


def apply(notice: Notice, attempt: Attempt, source: Source, reports: Sequence[Report], now: datetime) -> bool:
    """Raise the attempt's state as far as the reports support. Return whether that restarted its lookups."""
    if attempt.sent_at is None:
        return False
    before = attempt.state, attempt.taken
    for report in reports:
        if report.external_id and not attempt.external_id:
            attempt.external_id = report.external_id
        # A message that has an id, or that came back as a bounce, was taken, whatever else is said of it.
        if report.external_id or (report.state and source == Source.MAIL):
            attempt.seen, attempt.reason = states.merge(attempt.seen, attempt.reason, State.ACCEPTED, None)
        if report.state:
            attempt.seen, attempt.reason = states.merge(
                attempt.seen, attempt.reason, report.state, report.reason
            )
    attempt.state = states.highest(attempt.seen)
    if (attempt.state, attempt.taken) == before:
        return False
    ladder.stop_checking(attempt)
    ladder.go_to_step(attempt, 0, notice.policy, now)
    if source == Source.SEARCH and attempt.state == State.ACCEPTED:
        # Found at last: ask for its outcome at once.
        attempt.due_at = now
    return True


def count_lookup(notice: Notice, attempt: Attempt, finding: Finding, now: datetime) -> None:
    """Schedule the next lookup after a lookup that changed no state."""
    if finding.asked_at is None:
        return
    if all(report.answer in _ANSWERED for report in finding.reports):
        ladder.after_answer(attempt, notice.policy, finding.asked_at, now)
    elif overdue.needs_a_person(notice, attempt, now) or (
        notice.open_cases and ladder.is_overdue(attempt, now)
    ):
        # A person takes over.
        attempt.due_at = None
    else:
        awaited = recheck.is_waiting(notice.attempts[-1])
        ladder.after_no_answer(attempt, not_before(finding.reports, now), now, awaited=awaited)


def not_before(reports: Sequence[Report], now: datetime) -> datetime:
    """When the longest Retry-After among the reports ends."""
    return now + timedelta(seconds=max((report.retry_after or 0 for report in reports), default=0))
