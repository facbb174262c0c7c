"""The actions that an operator can take on a case. What a person attests changes no attempt's state."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from notifications.core.audit.services import Actor
from notifications.core.enums import Source, State
from notifications.core.errors import Refused
from notifications.ledger.actions import preconditions
from notifications.ledger.actions.base import CaseAction
from notifications.ledger.findings import apply_findings, id_owners
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import duties, ladder, status, transitions
from notifications.ledger.rules.enums import Cause, DecisionKind, Resolution, Situation, StopReason, Why
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.rules.records import Decision, Notice
from notifications.ledger.rules.routing import Steer
from notifications.providers.base import Report

# A withdrawn notice is still owed, and can be issued again.
_OPEN = ("", StopReason.WITHDRAWN)


def _resolve(locked: LockedNotices, notice: Notice, by: Actor, resolution: Resolution) -> list[Decision]:
    return [
        transitions.resolve_case(notice, case, resolution, locked.now, by.name) for case in notice.open_cases
    ]


def close_as(
    locked: LockedNotices, notice: Notice, by: Actor, resolution: Resolution, **detail: Any
) -> list[Decision]:
    """Resolve its cases and close the notice, on the person's word. Late evidence still counts."""
    # A cancelled or replaced notice stays so, or it could be sent again later.
    if notice.stopped in _OPEN:
        notice.stopped = StopReason.CLOSED
    for attempt in preconditions.checkable(notice):
        ladder.stop_checking(attempt)
    decisions = _resolve(locked, notice, by, resolution)
    for decision in decisions:
        decision.detail.update(detail)
    return decisions


def _assign(
    locked: LockedNotices, notice: Notice, by: Actor, owner_id: int | None, owner_name: str
) -> list[Decision]:
    for case in notice.open_cases:
        case.owner_id = owner_id
    cause = "taken" if str(owner_id) == by.id else "assigned" if owner_id else "released"
    return [
        transitions.record_decision(
            notice, None, DecisionKind.ASSIGNED_CASE, cause, locked.now, to=owner_name
        )
    ]


def _take(locked: LockedNotices, notice: Notice, by: Actor) -> list[Decision]:
    return _assign(locked, notice, by, int(by.id), by.name)


def _note(locked: LockedNotices, notice: Notice, by: Actor) -> list[Decision]:
    return [transitions.record_decision(notice, None, DecisionKind.NOTED, "by_person", locked.now)]


def _check(locked: LockedNotices, notice: Notice, by: Actor) -> list[Decision]:
    for attempt in preconditions.checkable(notice):
        attempt.due_at = locked.now
    return [transitions.record_decision(notice, None, DecisionKind.ASKED_FOR_CHECK, "by_person", locked.now)]


def _attach(
    locked: LockedNotices, notice: Notice, by: Actor, attempt_id: UUID, reports: Sequence[Report]
) -> list[Decision]:
    attempt, external_id = notice.attempt(attempt_id), reports[0].external_id
    if attempt.external_id:
        raise Refused("The attempt got its provider id in the meantime. Look at the case again.")
    if (attempt.provider, external_id) in id_owners([external_id]):
        raise Refused("This id belongs to another attempt in the ledger.", field="provider_id")
    decision = transitions.record_decision(
        notice, attempt.id, DecisionKind.ATTACHED_ID, "by_person", locked.now
    )
    apply_findings(locked, [Finding(notice.id, attempt.id, Source.POLL, reports)])
    return [decision]


def _send(locked: LockedNotices, notice: Notice, by: Actor, resolution: Resolution) -> list[Decision]:
    """Queue the stored content once more. The person accepts that it may arrive twice."""
    if (held := notice.attempts[-1]).held and resolution != Resolution.SENT_FALLBACK:
        # Under its own reference, so that a provider with idempotency keys can still refuse a second copy.
        decisions = _resolve(locked, notice, by, resolution)
        transitions.release(notice, held, locked.now)
        return decisions
    earlier = preconditions.last_sent(notice) or status.current_attempt(notice)
    # If an unknown turns out to have been taken before the new attempt leaves, the new one is cancelled.
    # What the person already knew to be taken must not cancel it.
    if earlier.state == State.SUBMISSION_UNKNOWN:
        earlier.decided = Situation.UNKNOWN
    elif earlier.taken and earlier.decided in (Situation.UNKNOWN, Situation.NEVER_TAKEN):
        earlier.decided = ""
    notice.stopped = ""
    decisions = _resolve(locked, notice, by, resolution)
    if resolution == Resolution.SENT_FALLBACK:
        channel, why = preconditions.fallback_channel(notice), Why.FALLBACK_BY_PERSON
    else:
        channel, why = preconditions.resend_channel(notice), Why.BY_PERSON
    if held.held:
        transitions.cancel(notice, held, StopReason.LOST, locked.now)
    attempt = transitions.queue_successor(notice, earlier, channel, why, locked.now, locked.now)
    for doubtful in preconditions.possibly_arrived(notice):
        if doubtful.provider and doubtful.channel == channel:
            attempt.steer = Steer.STAY.at(doubtful.provider)
    return decisions


def _attest_failure(locked: LockedNotices, notice: Notice, by: Actor) -> list[Decision]:
    still_owed = notice.policy.category == "legal" and notice.stopped in _OPEN
    decisions = close_as(locked, notice, by, Resolution.ATTESTED_NOT_DELIVERED)
    if still_owed and duties.told(notice) not in duties.TOLD:
        transitions.open_case(notice, preconditions.last_sent(notice), Cause.UNDELIVERABLE, locked.now)
    return decisions


def _record_contact(locked: LockedNotices, notice: Notice, by: Actor, means: str, on: str) -> list[Decision]:
    resolution = {"letter": Resolution.TOLD_BY_LETTER, "call": Resolution.TOLD_BY_CALL}[means]
    return close_as(locked, notice, by, resolution, means=means, on=on)


take = CaseAction("case.taken", preconditions.why_not_take, _take, decides=False)
assign = CaseAction("case.assigned", preconditions.no_obstacle, _assign, decides=False)
add_note = CaseAction("case.noted", preconditions.no_obstacle, _note, decides=False)
check_again = CaseAction("case.checked_again", preconditions.why_not_check, _check, decides=False)
attach_provider_id = CaseAction("case.id_attached", preconditions.why_not_attach, _attach, decides=False)
send_again = CaseAction(
    "case.sent_again",
    preconditions.why_not_send_again,
    partial(_send, resolution=Resolution.SENT_AGAIN),
    sends=True,
)
send_fallback = CaseAction(
    "case.sent_fallback",
    preconditions.why_not_fall_back,
    partial(_send, resolution=Resolution.SENT_FALLBACK),
    sends=True,
)
attest_delivered = CaseAction(
    "case.attested_delivered",
    preconditions.why_not_attest_delivery,
    partial(close_as, resolution=Resolution.ATTESTED_DELIVERED),
)
attest_not_delivered = CaseAction(
    "case.attested_not_delivered", preconditions.why_not_attest_failure, _attest_failure
)
attest_not_delivered_and_send = CaseAction(
    "case.attested_not_delivered_and_sent_again",
    preconditions.why_not_attest_failure_and_send,
    partial(_send, resolution=Resolution.ATTESTED_NOT_DELIVERED),
    sends=True,
)
record_contact = CaseAction(
    "case.contact_recorded",
    preconditions.no_obstacle,
    _record_contact,
    check_options=preconditions.why_not_contact_on,
)
close = CaseAction("case.closed", preconditions.no_obstacle, partial(close_as, resolution=Resolution.CLOSED))
