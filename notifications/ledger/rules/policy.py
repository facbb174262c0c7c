"""What happens next to a notice, given its attempts and its approved policy.

`settle` looks at the notice as it stands, so it may be called at any time and any number of times.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from notifications.foundation.terms import Answer, Proof, Reason, State
from notifications.ledger.rules import cases, evidence, ladder, moves, standing
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.rules.terms import Act, Cause, Situation, Stop, Why
from notifications.providers.base import Report

# Refusals that settle a notice, since nobody on our side could do better.
_RECIPIENTS_OWN = (Reason.INVALID_RECIPIENT, Reason.OPT_OUT, Reason.COMPLAINT, Reason.PROVIDER_SUPPRESSED)
_ACCOUNT_RETRY = timedelta(seconds=2)


def begin(notice: Notice, now: datetime) -> None:
    moves.queue(notice, notice.channels[0], Why.FIRST, max(notice.send_at, now), now)


def settle(notice: Notice, now: datetime, replies: Sequence[Report] = ()) -> None:
    """`replies` are the send replies that have just arrived, which may say how long to wait."""
    cases.open_for_conflicts(notice, now)
    while _advance(notice, now, replies):
        pass
    current = standing.current_attempt(notice)
    for attempt in notice.attempts:
        if attempt.owed_at and (attempt is not current or notice.stopped in standing.CLOSED):
            ladder.stop_checking(attempt)
    cases.review(notice, current, now)
    notice.status = standing.status(notice)
    standing.set_alarm(notice, current, now)


def _advance(notice: Notice, now: datetime, replies: Sequence[Report]) -> bool:
    attempt = standing.current_attempt(notice)
    if attempt.state == State.QUEUED:
        if cause := _obstacle(notice, attempt, now):
            moves.cancel(notice, attempt, cause, now)
            return True
        _keep_quiet_hours(notice, attempt, now)
        return False
    situation = _situation(notice, attempt)
    if situation is None or situation == attempt.decided or attempt.in_conflict:
        return False
    attempt.decided = situation
    if notice.delivered or notice.stopped in standing.CLOSED:
        return False
    match situation:
        case Situation.UNKNOWN:
            _on_unknown(notice, attempt, now)
        case Situation.UNCONFIRMED:
            _on_unconfirmed(notice, attempt, now)
        case Situation.NEVER_TAKEN:
            _on_never_taken(notice, attempt, now, replies)
        case Situation.PROVIDER_GAVE_UP if _is_first_try(notice, attempt, Why.RETRY_AFTER_PROVIDER_GAVE_UP):
            moves.follow(notice, attempt, attempt.channel, Why.RETRY_AFTER_PROVIDER_GAVE_UP, now, now)
        case _:
            _on_failure(notice, attempt, now)
    return True


def _obstacle(notice: Notice, attempt: Attempt, now: datetime) -> str:
    """Why a queued attempt must not be sent, if there is a reason."""
    if notice.stopped:
        return Stop.BY_REQUEST if notice.stopped in standing.CLOSED else notice.stopped
    if attempt.number > 1 and _is_superseded(notice):
        return Stop.SUPERSEDED
    if notice.expires_at and now >= notice.expires_at:
        return Stop.EXPIRED
    return notice.blocked.get(attempt.channel, "")


def _is_superseded(notice: Notice) -> bool:
    """Whether evidence has overtaken the reason for which the last attempt was queued."""
    if cases.holds_sending(notice):
        return True
    for earlier in notice.attempts:
        if earlier.state == State.DELIVERED and not earlier.in_conflict:
            return True
    last_sent = [attempt for attempt in notice.attempts if attempt.sent_at][-1:]
    return any(
        attempt.decided in (Situation.UNKNOWN, Situation.NEVER_TAKEN)
        and attempt.taken
        and attempt.state != State.PERMANENT_FAILURE
        for attempt in last_sent
    )


def _keep_quiet_hours(notice: Notice, attempt: Attempt, now: datetime) -> None:
    quiet_hours = notice.policy.quiet_hours
    if quiet_hours is None or attempt.due_at is None:
        return
    wanted = max(attempt.due_at, now)
    allowed = quiet_hours.first_allowed(wanted, notice.time_zone)
    if allowed > wanted:
        attempt.owed_at = attempt.due_at = allowed
        moves.decide(notice, attempt.id, Act.DEFERRED, "quiet_hours", now, due_at=allowed.isoformat())


def _situation(notice: Notice, attempt: Attempt) -> Situation | None:
    checks_done = attempt.step >= len(ladder.steps(attempt, notice.policy))
    match attempt.state:
        case State.SUBMISSION_UNKNOWN if attempt.step >= len(notice.policy.poll_after):
            return Situation.UNKNOWN
        case State.ACCEPTED if checks_done:
            return Situation.UNCONFIRMED
        case State.TRANSIENT_FAILURE if checks_done:
            return Situation.PROVIDER_GAVE_UP if attempt.taken else Situation.NEVER_TAKEN
        case State.PERMANENT_FAILURE:
            return Situation.FAILED
        case State.CANCELLED if attempt.reason in (Stop.SUPPRESSED, Stop.NOT_ALLOWED, Stop.EXPIRED):
            return Situation.BLOCKED
    return None


def _times(notice: Notice, attempt: Attempt, why: Why) -> int:
    return sum(other.why == why and other.channel == attempt.channel for other in notice.attempts)


def _is_first_try(notice: Notice, attempt: Attempt, why: Why) -> bool:
    return not _times(notice, attempt, why)


def _fall_back(notice: Notice, attempt: Attempt, now: datetime) -> bool:
    later = notice.channels[notice.channels.index(attempt.channel) + 1 :]
    if later:
        moves.follow(notice, attempt, later[0], Why.FALLBACK, now, now)
    return bool(later)


def _on_unknown(notice: Notice, attempt: Attempt, now: datetime) -> None:
    choice = notice.policy.on_unknown
    if choice == "give_up":
        moves.stop(notice, Stop.GIVEN_UP, now)
    elif choice == "resend" and _is_first_try(notice, attempt, Why.RESEND):
        moves.follow(notice, attempt, attempt.channel, Why.RESEND, now, now)
    elif not (choice == "fallback" and _fall_back(notice, attempt, now)):
        moves.open_case(notice, attempt, Cause.SUBMISSION_UNKNOWN, now)


def _on_unconfirmed(notice: Notice, attempt: Attempt, now: datetime) -> None:
    choice = notice.policy.on_unconfirmed
    if attempt.proof != Proof.DELIVERY or choice == "settle":
        moves.decide(notice, attempt.id, Act.SETTLED_UNPROVEN, attempt.proof, now)
    elif not (choice == "fallback" and _fall_back(notice, attempt, now)):
        moves.open_case(notice, attempt, Cause.UNCONFIRMED, now)


def _on_never_taken(notice: Notice, attempt: Attempt, now: datetime, replies: Sequence[Report]) -> None:
    not_before = evidence.not_before(replies, now)
    waits = notice.policy.retry_after[_times(notice, attempt, Why.RETRY) :]
    if any(reply.answer == Answer.ACCOUNT_REFUSED for reply in replies):
        retry = moves.follow(
            notice, attempt, attempt.channel, Why.RETRY_AFTER_ACCOUNT_REFUSAL, now + _ACCOUNT_RETRY, now
        )
        # These retries are not counted, so it is the delay that bounds them.
        retry.owed_at = next(a for a in reversed(notice.attempts) if a.why != retry.why).sent_at
    elif waits:
        moves.follow(notice, attempt, attempt.channel, Why.RETRY, max(now + waits[0], not_before), now)
    else:
        _on_failure(notice, attempt, now)


def _on_failure(notice: Notice, attempt: Attempt, now: datetime) -> None:
    if attempt.reason != Stop.EXPIRED:
        wants_fallback = notice.policy.on_failure == "fallback"
        if wants_fallback and _fall_back(notice, attempt, now):
            return
        cause = "no_other_channel" if wants_fallback else "policy_says_stop"
        moves.decide(notice, attempt.id, Act.SENT_NO_MORE, cause, now)
    if notice.stopped or attempt.reason == Stop.NOT_ALLOWED:
        return
    if notice.policy.category == "legal":
        moves.open_case(notice, attempt, Cause.UNDELIVERABLE, now)
    elif (
        attempt.sent_at
        and attempt.reason not in _RECIPIENTS_OWN
        and not any(a.taken for a in notice.attempts)
    ):
        moves.open_case(notice, attempt, Cause.NEVER_TAKEN, now)
