"""Says what became of a notice's latest unknown submission."""

from collections.abc import Sequence

from notifications.core.enums import State
from notifications.ledger.rules.enums import StopReason
from notifications.ledger.rules.records import Attempt, Notice, Observation
from notifications.ledger.rules.states import BIT
from notifications.ledger.stats.enums import UnknownOutcome

UNKNOWN = BIT[State.SUBMISSION_UNKNOWN]
_BY_SOURCE: dict[str, UnknownOutcome] = {
    each: each
    for each in (
        UnknownOutcome.LATE_REPLY,
        UnknownOutcome.WEBHOOK,
        UnknownOutcome.REPLAY,
        UnknownOutcome.SEARCH,
    )
}


def outcome(
    notice: Notice, seen_before: dict[int, int], observations: Sequence[Observation]
) -> UnknownOutcome | None:
    """None where evidence had already settled it before these observations."""
    attempt = next(attempt for attempt in reversed(notice.attempts) if attempt.seen & UNKNOWN)
    if attempt.state == State.SUBMISSION_UNKNOWN:
        return _without_evidence(notice, attempt)
    if seen_before.get(attempt.number, 0) >= UNKNOWN << 1:
        return None
    sources = (
        observation.source
        for observation in observations
        if observation.attempt_id == attempt.id
        and (observation.external_id or BIT.get(observation.state, 0) > UNKNOWN)
    )
    return _BY_SOURCE.get(next(sources, ""), UnknownOutcome.OTHER_EVIDENCE)


def _without_evidence(notice: Notice, attempt: Attempt) -> UnknownOutcome:
    cases = [case for case in notice.cases if case.attempt_id in (attempt.id, None)]
    if any(case.resolved_at is None for case in cases):
        return UnknownOutcome.IN_REVIEW
    if notice.stopped == StopReason.CLOSED or any(
        c.resolved_by for c in cases if c.attempt_id or not attempt.owed_at
    ):
        return UnknownOutcome.PERSON
    return UnknownOutcome.CHECKING if attempt.owed_at else UnknownOutcome.POLICY
