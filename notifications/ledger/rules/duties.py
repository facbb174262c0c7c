"""A notice with its copies, corrections and reissues is one duty to tell one person.

Each function takes any notice of a duty. A caller's replacement says something else, so it begins a new duty.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from notifications.core.enums import State
from notifications.ledger.rules.enums import Resolution, StopReason, Told
from notifications.ledger.rules.records import Attempt, Case, Duty, Notice
from notifications.ledger.rules.states import BIT

TOLD = (Told.DELIVERED, Told.ATTESTED)
_BEST_FIRST = tuple(Told)
ATTESTATIONS = (Resolution.TOLD_BY_LETTER, Resolution.TOLD_BY_CALL, Resolution.ATTESTED_DELIVERED)


def members(notice: Notice) -> Sequence[Notice]:
    """Every notice of the duty, oldest first."""
    return notice.duty.notices if notice.duty else (notice,)


def join(notice: Notice, earlier: Notice) -> None:
    """Add a new notice to the duty of an earlier one, all of whose notices are locked."""
    if earlier.duty is None:
        known = {each.id: notice.created_at for each in earlier.attempts if each.state == State.DELIVERED}
        earlier.duty = Duty([earlier], delivered_at=known)
    notice.duty = earlier.duty
    earlier.duty_id = notice.duty_id = earlier.duty_id or earlier.id
    notice.duty.notices.append(notice)
    notice.needs_attachments = earlier.needs_attachments and notice.follows_id is not None


def told(notice: Notice) -> Told:
    """Whether the person was told: the best that any notice of the duty can show."""
    floor = Told.UNKNOWN if notice.duty and notice.duty.partly_purged else Told.NO
    return min([floor, *map(told_by_notice, members(notice))], key=_BEST_FIRST.index)


def told_by_notice(notice: Notice) -> Told:
    """What one notice adds to `told`."""
    answers = [told_by(notice, attempt) for attempt in notice.attempts]
    if notice.cases and _attested(notice):
        answers.append(Told.ATTESTED)
    return min(answers, key=_BEST_FIRST.index, default=Told.NO)


def told_by(notice: Notice, attempt: Attempt) -> Told:
    """What one attempt adds to `told`."""
    if not attempt.may_have_arrived:
        return Told.NO
    proven = attempt.state == State.DELIVERED and not attempt.in_conflict
    if not proven and _is_denied(notice, attempt):
        return Told.NO
    if not (proven or attempt.state == State.ACCEPTED) or was_corrected(notice, attempt.channel):
        return Told.UNKNOWN
    if not notice.is_complete_on(attempt.channel):
        return Told.INCOMPLETE
    return Told.DELIVERED if proven else Told.ACCEPTED


def _is_denied(notice: Notice, attempt: Attempt) -> bool:
    return any(
        case.resolution == Resolution.ATTESTED_NOT_DELIVERED
        and case.resolved_at
        and case.resolved_at > attempt.created_at
        for case in notice.cases
    )


def _attested(notice: Notice) -> list[Case]:
    """The cases that a person settled by saying that the recipient was told, unless a later word denies it."""
    attested: list[Case] = []
    for case in notice.cases:
        if case.resolution in ATTESTATIONS:
            attested.append(case)
        elif case.resolution == Resolution.ATTESTED_NOT_DELIVERED:
            attested = [each for each in attested if each.resolution != Resolution.ATTESTED_DELIVERED]
    return attested


def was_corrected(notice: Notice, channel: str) -> bool:
    """Whether a person has since given another address. The old one may be a stranger's."""
    if notice.duty is None:
        return False
    return notice.recipient_key(channel) != notice.duty.notices[-1].recipient_key(channel)


def told_by_another(notice: Notice) -> bool:
    """Whether a linked notice told the person, and that became known only after this one was made."""
    if notice.duty is None:
        return False
    known_since = [
        moment
        for other in notice.duty.notices
        if other is not notice
        for moment in _times_told(other, notice.duty)
    ]
    return bool(known_since) and all(moment is None or moment > notice.created_at for moment in known_since)


def _times_told(notice: Notice, duty: Duty) -> Iterator[datetime | None]:
    """When each proof was recorded. None stands for one that came in this transaction."""
    yield from (case.resolved_at for case in _attested(notice))
    for attempt in notice.attempts:
        if told_by(notice, attempt) == Told.DELIVERED:
            yield duty.delivered_at.get(attempt.id)


def may_have_arrived(notice: Notice) -> bool:
    """Whether anything of the duty may have arrived. Only evidence counts, since a person's word can be wrong."""
    if notice.duty and notice.duty.partly_purged:
        return True
    return any(attempt.may_have_arrived for member in members(notice) for attempt in member.attempts)


def cancelled_in_time(notice: Notice) -> bool:
    """Whether nothing of a cancelled duty reached the person, and nothing can."""
    attempts = [attempt for member in members(notice) for attempt in member.attempts]
    # A mail that bounced after its delivery report may have been seen.
    if any(attempt.live or attempt.seen & BIT[State.DELIVERED] for attempt in attempts):
        return False
    return told(notice) == Told.NO and not may_have_arrived(notice)


def is_under_way(notice: Notice) -> bool:
    return any(member.under_way for member in members(notice))


def is_missed(notice: Notice) -> bool:
    """Whether the person is known not to have been told, and nothing is on its way."""
    return told(notice) == Told.NO and not is_under_way(notice)


def never_arrived(notice: Notice) -> bool:
    """Whether it is missed by the evidence too, so that sending it risks no duplicate."""
    return is_missed(notice) and not may_have_arrived(notice)


def open_cases(notice: Notice) -> list[Case]:
    return [case for member in members(notice) for case in member.open_cases]


def _followed(notice: Notice) -> Notice | None:
    """The notice whose content it sends, unless that has been purged."""
    return next((other for other in members(notice) if other.id == notice.follows_id), None)


def is_correction(notice: Notice) -> bool:
    earlier = _followed(notice)
    return earlier is not None and (earlier.email_key, earlier.sms_key) != (notice.email_key, notice.sms_key)


def is_copy(notice: Notice) -> bool:
    """Whether it repeats a notice that is still on record, to the same address."""
    return _followed(notice) is not None and not is_correction(notice)


def main_notice(notice: Notice) -> Notice:
    """The notice to act on: the newest that is not a copy, since a copy has the content of one channel only."""
    return next(member for member in reversed(members(notice)) if not is_copy(member))


def was_reissued(notice: Notice) -> bool:
    return any(member.replaces_id and member.id > notice.id for member in members(notice))


def was_withdrawn(notice: Notice) -> bool:
    """Whether a withdrawal stopped it, and nobody has cancelled, replaced or closed it since."""
    return (notice.stopped or notice.attempts[-1].reason) == StopReason.WITHDRAWN


def cancellation_reason(notice: Notice) -> str:
    """`by_request` if the duty was cancelled, and `superseded` if its caller replaced it."""
    for member in members(notice):
        if member.stopped == StopReason.SUPERSEDED and not was_reissued(member):
            return StopReason.SUPERSEDED
    return (
        StopReason.BY_REQUEST
        if any(member.stopped == StopReason.BY_REQUEST for member in members(notice))
        else ""
    )
