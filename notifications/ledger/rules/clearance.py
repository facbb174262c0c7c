"""Whether something may be sent now. Every way of sending asks `obstacle`, under the notice's lock."""

from datetime import datetime
from enum import Enum, StrEnum, auto

from notifications.core.enums import Channel, State
from notifications.ledger.rules import cases, duties, status
from notifications.ledger.rules.enums import Resolution, Situation, StopReason, Told, Why
from notifications.ledger.rules.records import Notice


class Purpose(Enum):
    """What would be sent."""

    QUEUED = auto()
    REPLAY = auto()
    # A person asks for these. What they queue is checked again, as `QUEUED`, before it leaves.
    ATTEMPT = auto()
    COPY = auto()
    CORRECTION = auto()
    REISSUE = auto()


class Obstacle(StrEnum):
    """A reason not to send now that, unlike a `StopReason`, cancels nothing."""

    SCHEDULED = "scheduled"
    QUIET_HOURS = "quiet_hours"
    PAUSED = "paused"
    # The stored wording is not the one that was approved.
    ALTERED = "altered"
    # These apply only to a send that a person asks for.
    IN_FLIGHT = "in_flight"
    BEING_CHECKED = "being_checked"
    IN_REVIEW = "in_review"
    DELIVERED = "delivered"
    CORRECTED = "corrected"
    NOT_HELD_BACK = "not_held_back"


WAITS = (Obstacle.SCHEDULED, Obstacle.QUIET_HOURS, Obstacle.PAUSED, Obstacle.ALTERED)
_LEAVES_NOW = (Purpose.QUEUED, Purpose.REPLAY)
_TAKEN = (State.ACCEPTED, State.DELIVERED)


def obstacle(notice: Notice, channel: str, purpose: Purpose, now: datetime) -> str:
    """A `StopReason`, an `Obstacle`, or nothing if it may be sent. One of `WAITS` may pass by itself.

    Suppressions, withdrawals and pauses count once the caller has put them in `blocked` and `paused`.
    """
    leaves_now = purpose in _LEAVES_NOW
    if cause := _stop_reason(notice, purpose):
        return cause
    # Before the rest, since the policy cannot be trusted either.
    if purpose != Purpose.REISSUE and notice.blocked and Obstacle.ALTERED in notice.blocked.values():
        return Obstacle.ALTERED
    if leaves_now and _is_superseded(notice, channel):
        return StopReason.SUPERSEDED
    if notice.expires_at and now >= notice.expires_at:
        return StopReason.EXPIRED
    if not leaves_now and (cause := _obstacle_to_manual_send(notice, channel, purpose)):
        return cause
    # A correction has another address, and a reissue is checked as a new notice.
    if notice.blocked and purpose not in (Purpose.CORRECTION, Purpose.REISSUE) and channel in notice.blocked:
        return notice.blocked[channel]
    if not leaves_now:
        return ""
    if now < notice.send_at:
        return Obstacle.SCHEDULED
    if (quiet := notice.policy.quiet_hours) and quiet.first_allowed(now, notice.time_zone) > now:
        return Obstacle.QUIET_HOURS
    return Obstacle.PAUSED if notice.paused else ""


def _stop_reason(notice: Notice, purpose: Purpose) -> str:
    if purpose in _LEAVES_NOW:
        if notice.stopped or notice.duty is None:
            return notice.stopped
    elif purpose != Purpose.REISSUE and StopReason.WITHDRAWN in (notice.stopped, *notice.blocked.values()):
        return StopReason.WITHDRAWN
    cause = duties.cancellation_reason(notice)
    # A cancellation that came after the delivery leaves the person free to ask for a copy.
    is_copy = purpose == Purpose.COPY or (purpose in _LEAVES_NOW and duties.is_copy(notice))
    if cause == StopReason.BY_REQUEST and is_copy and duties.told(notice) == Told.DELIVERED:
        return ""
    return cause or (notice.stopped if notice.stopped == StopReason.COPY_CANCELLED else "")


def _is_delivered(notice: Notice, channel: str) -> bool:
    return duties.told_by_another(notice) or any(
        attempt.state == State.DELIVERED
        and not attempt.in_conflict
        and (attempt.channel == channel or notice.is_complete_on(attempt.channel))
        for attempt in notice.attempts
    )


def _is_superseded(notice: Notice, channel: str) -> bool:
    """Whether later evidence has made the last attempt unnecessary."""
    if notice.duty is None and len(notice.attempts) == 1 and not notice.cases:
        return False
    if _is_delivered(notice, channel) or duties.was_corrected(notice, channel):
        return True
    if any(map(cases.blocks_sending, duties.members(notice))):
        return True
    last = notice.attempts[-1]
    earlier = next((attempt for attempt in reversed(notice.attempts[:-1]) if attempt.sent_at), None)
    if earlier is None or earlier.decided not in (Situation.UNKNOWN, Situation.NEVER_TAKEN):
        return False
    if earlier.state == State.PERMANENT_FAILURE:
        # A final failure leaves a fallback worth sending, and the same channel only on a person's word.
        return channel == earlier.channel and last.why != Why.BY_PERSON
    return earlier.taken


def _obstacle_to_manual_send(notice: Notice, channel: str, purpose: Purpose) -> str:
    members = duties.members(notice)
    if any(attempt.live and not attempt.held for member in members for attempt in member.attempts):
        return Obstacle.IN_FLIGHT
    if purpose == Purpose.REISSUE:
        is_owed = duties.was_withdrawn(notice) and not duties.was_reissued(notice)
        return "" if is_owed and duties.never_arrived(notice) else Obstacle.NOT_HELD_BACK
    # A decision on this notice settles its own cases, and not those of the others.
    if any(cases.blocks_sending(member) for member in members if member is not notice):
        return Obstacle.IN_REVIEW
    if purpose == Purpose.ATTEMPT and _is_delivered(notice, channel):
        return Obstacle.DELIVERED
    if purpose == Purpose.COPY:
        if duties.open_cases(notice):
            return Obstacle.IN_REVIEW
        if any(m.under_way and status.current_attempt(m).state not in _TAKEN for m in members):
            return Obstacle.BEING_CHECKED
    return Obstacle.CORRECTED if _has_new_address(notice) else ""


def _has_new_address(notice: Notice) -> bool:
    # Its own case says so also after the notice to the new address has been purged.
    if any(case.resolution == Resolution.ADDRESS_CORRECTED for case in notice.cases):
        return True
    return any(duties.was_corrected(notice, channel) for channel in Channel)
