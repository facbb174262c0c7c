"""What happens next to a notice, given its attempts and its approved policy.

`apply` looks at the notice as it stands, so it may be called at any time and any number of times.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from notifications.core.enums import Answer, EvidenceLevel, State
from notifications.ledger.rules import (
    cases,
    clearance,
    duties,
    health,
    ladder,
    provider_reports,
    recheck,
    status,
    transitions,
)
from notifications.ledger.rules.clearance import Obstacle, Purpose
from notifications.ledger.rules.enums import Cause, DecisionKind, Situation, StopReason, Why
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.rules.routing import ProviderState, Steer
from notifications.providers.base import Report

_UNCOUNTED = (Why.RETRY_AFTER_ACCOUNT_REFUSAL, Why.RETRY_DURING_PAUSE)
_BY_A_PERSON = (*status.CLOSED, StopReason.COPY_CANCELLED)
_UNCOUNTED_WAIT = timedelta(seconds=2)
_DOUBTS = {
    (State.SUBMISSION_UNKNOWN.value, Situation.UNKNOWN.value): Cause.SUBMISSION_UNKNOWN,
    (State.ACCEPTED.value, Situation.UNCONFIRMED.value): Cause.UNCONFIRMED,
}


def begin(notice: Notice, now: datetime) -> None:
    """Queue the first attempt."""
    attempt = transitions.queue(notice, notice.channels[0], Why.FIRST, now, now)
    if notice.mailing_id and notice.replaces_id:
        attempt.awaits_pace = True


def apply(notice: Notice, now: datetime, replies: Sequence[Report] = ()) -> None:
    """Make every decision that is due, and then set the notice's status and when to look at it again.

    `replies` are the send replies that have just arrived, which may say how long to wait.
    """
    cases.open_for_conflicts(notice, now)
    while _advance(notice, now, replies):
        pass
    current = status.current_attempt(notice)
    for attempt in notice.attempts:
        # While a successor waits, news of an earlier attempt can still spare the recipient a duplicate.
        matters = attempt is current or current.state == State.QUEUED
        if attempt.owed_at and (not matters or notice.stopped in status.CLOSED):
            ladder.stop_checking(attempt)
    cases.update(notice, current, now)
    notice.status = status.status(notice)
    status.set_alarm(notice, current, now)


def _advance(notice: Notice, now: datetime, replies: Sequence[Report]) -> bool:
    """Make one decision about the current attempt. Return whether another may follow."""
    attempt = status.current_attempt(notice)
    if attempt.state == State.QUEUED:
        if cause := _cause_to_cancel(notice, attempt, now):
            transitions.cancel(notice, attempt, cause, now)
            return True
        recheck.end_wait_if_checked(notice, attempt, now)
        _defer_if_early(notice, attempt, now)
        return False
    situation = _situation(notice, attempt)
    if situation is None or situation == attempt.decided or attempt.in_conflict:
        return False
    attempt.decided = situation
    if notice.delivered or notice.stopped in status.CLOSED or duties.told_by_another(notice):
        return False
    match situation:
        case Situation.UNKNOWN:
            _on_unknown(notice, attempt, now)
        case Situation.UNCONFIRMED:
            _on_unconfirmed(notice, attempt, now)
        case Situation.NEVER_TAKEN:
            _on_never_taken(notice, attempt, now, replies)
        case Situation.PROVIDER_GAVE_UP if _is_first_try(notice, attempt, Why.RETRY_AFTER_PROVIDER_GAVE_UP):
            _retry(notice, attempt, Why.RETRY_AFTER_PROVIDER_GAVE_UP, now, now)
        case _:
            _on_failure(notice, attempt, now)
    return True


def _cause_to_cancel(notice: Notice, attempt: Attempt, now: datetime) -> str:
    if attempt.held:
        # It may have gone out in time, so it cannot be called expired or suppressed.
        return StopReason.LOST if notice.stopped or notice.delivered or duties.told_by_another(notice) else ""
    cause = clearance.obstacle(notice, attempt.channel, Purpose.QUEUED, now)
    if cause in clearance.WAITS:
        return ""
    return StopReason.BY_REQUEST if cause in _BY_A_PERSON else cause


def _defer_if_early(notice: Notice, attempt: Attempt, now: datetime) -> None:
    """Put it off until the notice's `send_at`, and then until quiet hours end."""
    if attempt.due_at is None:
        return
    wanted = max(attempt.due_at, now)
    allowed = earliest = max(wanted, notice.send_at)
    if quiet_hours := notice.policy.quiet_hours:
        allowed = quiet_hours.first_allowed(earliest, notice.time_zone)
    if allowed > wanted:
        attempt.owed_at = attempt.due_at = allowed
        attempt.decided = ""
        cause = Obstacle.QUIET_HOURS if allowed > earliest else Obstacle.SCHEDULED
        transitions.record_decision(
            notice, attempt.id, DecisionKind.DEFERRED, cause, now, due_at=allowed.isoformat()
        )


def _situation(notice: Notice, attempt: Attempt) -> Situation | None:
    checks_done = attempt.step >= len(ladder.steps(attempt, notice.policy))
    match attempt.state:
        case State.SUBMISSION_UNKNOWN if attempt.step >= len(
            ladder.steps_of_an_unknown(attempt, notice.policy)
        ):
            return Situation.UNKNOWN
        case State.ACCEPTED if checks_done:
            return Situation.UNCONFIRMED
        case State.TRANSIENT_FAILURE if checks_done:
            return Situation.PROVIDER_GAVE_UP if attempt.taken else Situation.NEVER_TAKEN
        case State.PERMANENT_FAILURE:
            return Situation.FAILED
        case State.CANCELLED if attempt.reason in (
            StopReason.SUPPRESSED,
            StopReason.NOT_ALLOWED,
            StopReason.EXPIRED,
        ):
            return Situation.BLOCKED
    return None


def _count(notice: Notice, attempt: Attempt, why: Why) -> int:
    return sum(other.why == why and other.channel == attempt.channel for other in notice.attempts)


def _is_first_try(notice: Notice, attempt: Attempt, why: Why) -> bool:
    return not _count(notice, attempt, why)


def _provider_state(notice: Notice, attempt: Attempt) -> ProviderState:
    return notice.provider_states.get(attempt.provider or "") or ProviderState("")


def _queue_successor(
    notice: Notice, earlier: Attempt, channel: str, why: Why, due_at: datetime, now: datetime
) -> Attempt | None:
    """Queue the next attempt. In observation mode, only record that it would have been queued."""
    provider_state = _provider_state(notice, earlier)
    if why not in _UNCOUNTED and earlier.sent_at and provider_state.only_shows(earlier.sent_at):
        detail = {"provider": provider_state.name, "channel": channel, "because": earlier.decided}
        transitions.record_decision(
            notice,
            earlier.id,
            DecisionKind.ONLY_SHOWN,
            why,
            now,
            **detail,
            observing=provider_state.observing,
        )
        return None
    attempt = transitions.queue_successor(notice, earlier, channel, why, due_at, now)
    if why == Why.RESEND or (channel == earlier.channel and earlier.steer.startswith(Steer.STAY)):
        attempt.steer = Steer.STAY.at(earlier.provider)
    return attempt


def _retry(notice: Notice, attempt: Attempt, why: Why, due_at: datetime, now: datetime) -> Attempt | None:
    retry = _queue_successor(notice, attempt, attempt.channel, why, due_at, now)
    if retry is None:
        _send_no_more(notice, attempt, now)
    return retry


def _later_channels(notice: Notice, attempt: Attempt) -> tuple[str, ...]:
    later = notice.channels[notice.channels.index(attempt.channel) + 1 :]
    # A text that has arrived without the attachments is not sent twice.
    delivered = {each.channel for each in notice.attempts if each.state == State.DELIVERED}
    return tuple(channel for channel in later if channel not in delivered)


def _fall_back(notice: Notice, attempt: Attempt, now: datetime) -> bool:
    later = _later_channels(notice, attempt)
    return bool(later and _queue_successor(notice, attempt, later[0], Why.FALLBACK, now, now))


def _on_unknown(notice: Notice, attempt: Attempt, now: datetime) -> None:
    if any(case.cause == Cause.REFERRED for case in notice.open_cases):
        return
    choice = notice.policy.on_unknown
    if choice == "give_up":
        transitions.stop(notice, StopReason.GIVEN_UP, now)
    elif choice == "resend" and _is_first_try(notice, attempt, Why.RESEND):
        if not _queue_successor(notice, attempt, attempt.channel, Why.RESEND, now, now):
            transitions.open_case(notice, attempt, Cause.SUBMISSION_UNKNOWN, now)
    elif not (choice == "fallback" and _fall_back(notice, attempt, now)):
        transitions.open_case(notice, attempt, Cause.SUBMISSION_UNKNOWN, now)


def _on_unconfirmed(notice: Notice, attempt: Attempt, now: datetime) -> None:
    choice = notice.policy.on_unconfirmed
    if attempt.proof != EvidenceLevel.DELIVERY or choice == "settle":
        transitions.record_decision(notice, attempt.id, DecisionKind.SETTLED_UNPROVEN, attempt.proof, now)
    elif not (choice == "fallback" and _fall_back(notice, attempt, now)):
        transitions.open_case(notice, attempt, Cause.UNCONFIRMED, now)


def _on_never_taken(notice: Notice, attempt: Attempt, now: datetime, replies: Sequence[Report]) -> None:
    answers = {reply.answer for reply in replies if reply.code != health.NOT_STARTED}
    not_before = provider_reports.not_before(replies, now)
    waits = notice.policy.retry_after[_count(notice, attempt, Why.RETRY) :]
    if Answer.ACCOUNT_REFUSED in answers or _provider_state(notice, attempt).paused:
        why = Why.RETRY_AFTER_ACCOUNT_REFUSAL if Answer.ACCOUNT_REFUSED in answers else Why.RETRY_DURING_PAUSE
        if retry := _retry(notice, attempt, why, max(now + _UNCOUNTED_WAIT, not_before), now):
            # These retries are not counted, so it is the delay that bounds them.
            retry.owed_at = next(a for a in reversed(notice.attempts) if a.why not in _UNCOUNTED).sent_at
    elif waits:
        retry = _retry(notice, attempt, Why.RETRY, max(now + waits[0], not_before), now)
        if retry and not retry.steer and answers & {Answer.UNREACHABLE, Answer.ERROR}:
            retry.steer = Steer.LEAVE.at(attempt.provider)
    else:
        _on_failure(notice, attempt, now)


def _on_failure(notice: Notice, attempt: Attempt, now: datetime) -> None:
    if attempt.reason != StopReason.EXPIRED:
        if notice.policy.on_failure == "stop":
            transitions.record_decision(
                notice, attempt.id, DecisionKind.SENT_NO_MORE, "policy_says_stop", now
            )
        elif not _later_channels(notice, attempt):
            transitions.record_decision(
                notice, attempt.id, DecisionKind.SENT_NO_MORE, "no_other_channel", now
            )
        elif _fall_back(notice, attempt, now):
            return
    _send_no_more(notice, attempt, now)


def _send_no_more(notice: Notice, attempt: Attempt, now: datetime) -> None:
    """No retry or fallback is left. Open a case if a person could do better."""
    if notice.stopped or attempt.reason == StopReason.NOT_ALLOWED:
        return
    if notice.policy.category == "legal":
        if duties.told(notice) not in duties.TOLD:
            transitions.open_case(notice, attempt, Cause.UNDELIVERABLE, now)
        return
    if attempt.reason == StopReason.EXPIRED:
        return
    # The resend or fallback that was to settle a doubt came to nothing, so the doubt stands.
    for earlier in notice.attempts:
        doubt = _DOUBTS.get((earlier.state, earlier.decided))
        if doubt and not any(case.attempt_id == earlier.id for case in notice.cases):
            transitions.open_case(notice, earlier, doubt, now)
            return
    if not any(earlier.taken for earlier in notice.attempts):
        last_on_each_channel = {earlier.channel: earlier for earlier in notice.attempts}.values()
        if ours := [a for a in last_on_each_channel if a.sent_at and a.reason not in health.RECIPIENT_FAULTS]:
            transitions.open_case(notice, ours[-1], Cause.NEVER_TAKEN, now)
