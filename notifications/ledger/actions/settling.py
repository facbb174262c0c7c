"""The choices that an operator has on a case. What a person attests changes no attempt's state."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from notifications.core.audit.services import Actor
from notifications.core.enums import Source, State
from notifications.core.errors import Refused
from notifications.ledger.actions import preconditions
from notifications.ledger.actions.deciding import Action
from notifications.ledger.locked_notices import Book
from notifications.ledger.recording.observe import apply_findings, id_owners
from notifications.ledger.rules import duties, ladder, status, transitions
from notifications.ledger.rules.enums import Act, Cause, Resolution, Situation, Stop, Why
from notifications.ledger.rules.evidence import Finding
from notifications.ledger.rules.records import Decision, Notice
from notifications.ledger.rules.routing import Steer
from notifications.providers.base import Report

# A withdrawn notice is still owed, and can be issued again.
_OPEN = ("", Stop.WITHDRAWN)


def _resolve(book: Book, notice: Notice, by: Actor, resolution: Resolution) -> list[Decision]:
    return [
        transitions.resolve_case(notice, case, resolution, book.now, by.name) for case in notice.open_cases
    ]


def settle_as(book: Book, notice: Notice, by: Actor, resolution: Resolution, **detail: Any) -> list[Decision]:
    """Settle the notice on the person's word. Late evidence still counts."""
    # A cancelled or replaced notice stays so, or it could be sent again later.
    if notice.stopped in _OPEN:
        notice.stopped = Stop.CLOSED
    for attempt in preconditions.checkable(notice):
        ladder.stop_checking(attempt)
    decisions = _resolve(book, notice, by, resolution)
    for decision in decisions:
        decision.detail.update(detail)
    return decisions


def _assign(book: Book, notice: Notice, by: Actor, owner_id: int | None, owner_name: str) -> list[Decision]:
    for case in notice.open_cases:
        case.owner_id = owner_id
    cause = "taken" if str(owner_id) == by.id else "assigned" if owner_id else "released"
    return [transitions.decide(notice, None, Act.ASSIGNED_CASE, cause, book.now, to=owner_name)]


def _take(book: Book, notice: Notice, by: Actor) -> list[Decision]:
    return _assign(book, notice, by, int(by.id), by.name)


def _note(book: Book, notice: Notice, by: Actor) -> list[Decision]:
    return [transitions.decide(notice, None, Act.NOTED, "by_person", book.now)]


def _check(book: Book, notice: Notice, by: Actor) -> list[Decision]:
    for attempt in preconditions.checkable(notice):
        attempt.due_at = book.now
    return [transitions.decide(notice, None, Act.ASKED_FOR_CHECK, "by_person", book.now)]


def _attach(
    book: Book, notice: Notice, by: Actor, attempt_id: UUID, reports: Sequence[Report]
) -> list[Decision]:
    attempt, external_id = notice.attempt(attempt_id), reports[0].external_id
    if attempt.external_id:
        raise Refused("The attempt got its provider id in the meantime. Look at the case again.")
    if (attempt.provider, external_id) in id_owners([external_id]):
        raise Refused("This id belongs to another attempt in the ledger.", field="provider_id")
    decision = transitions.decide(notice, attempt.id, Act.ATTACHED_ID, "by_person", book.now)
    apply_findings(book, [Finding(notice.id, attempt.id, Source.POLL, reports)])
    return [decision]


def _send(book: Book, notice: Notice, by: Actor, resolution: Resolution) -> list[Decision]:
    """Queue the stored content once more. The person accepts that it may arrive twice."""
    if (held := notice.attempts[-1]).held and resolution != Resolution.SENT_FALLBACK:
        # Under its own reference, so that a provider with idempotency keys can still refuse a second copy.
        decisions = _resolve(book, notice, by, resolution)
        transitions.release(notice, held, book.now)
        return decisions
    earlier = preconditions.last_sent(notice) or status.current_attempt(notice)
    # If an unknown turns out to have been taken before the new attempt leaves, the new one is cancelled.
    # What the person already knew to be taken must not cancel it.
    if earlier.state == State.SUBMISSION_UNKNOWN:
        earlier.decided = Situation.UNKNOWN
    elif earlier.taken and earlier.decided in (Situation.UNKNOWN, Situation.NEVER_TAKEN):
        earlier.decided = ""
    notice.stopped = ""
    decisions = _resolve(book, notice, by, resolution)
    if resolution == Resolution.SENT_FALLBACK:
        channel, why = preconditions.fallback_channel(notice), Why.FALLBACK_BY_PERSON
    else:
        channel, why = preconditions.resend_channel(notice), Why.BY_PERSON
    if held.held:
        transitions.cancel(notice, held, Stop.LOST, book.now)
    attempt = transitions.follow(notice, earlier, channel, why, book.now, book.now)
    for doubtful in preconditions.may_have_arrived(notice):
        if doubtful.provider and doubtful.channel == channel:
            attempt.steer = Steer.STAY.at(doubtful.provider)
    return decisions


def _attest_failure(book: Book, notice: Notice, by: Actor) -> list[Decision]:
    still_owed = notice.policy.category == "legal" and notice.stopped in _OPEN
    decisions = settle_as(book, notice, by, Resolution.ATTESTED_NOT_DELIVERED)
    if still_owed and duties.told(notice) not in duties.TOLD:
        transitions.open_case(notice, preconditions.last_sent(notice), Cause.UNDELIVERABLE, book.now)
    return decisions


def _record_contact(book: Book, notice: Notice, by: Actor, means: str, on: str) -> list[Decision]:
    resolution = {"letter": Resolution.TOLD_BY_LETTER, "call": Resolution.TOLD_BY_CALL}[means]
    return settle_as(book, notice, by, resolution, means=means, on=on)


take = Action("case.taken", preconditions.to_taking, _take, decides=False)
assign = Action("case.assigned", preconditions.none, _assign, decides=False)
add_note = Action("case.noted", preconditions.none, _note, decides=False)
check_again = Action("case.checked_again", preconditions.to_checking, _check, decides=False)
attach_provider_id = Action("case.id_attached", preconditions.to_attaching, _attach, decides=False)
send_again = Action(
    "case.sent_again",
    preconditions.to_sending_again,
    partial(_send, resolution=Resolution.SENT_AGAIN),
    sends=True,
)
send_fallback = Action(
    "case.sent_fallback",
    preconditions.to_falling_back,
    partial(_send, resolution=Resolution.SENT_FALLBACK),
    sends=True,
)
attest_delivered = Action(
    "case.attested_delivered",
    preconditions.to_attesting_delivery,
    partial(settle_as, resolution=Resolution.ATTESTED_DELIVERED),
)
attest_not_delivered = Action(
    "case.attested_not_delivered", preconditions.to_attesting_failure, _attest_failure
)
attest_not_delivered_and_send = Action(
    "case.attested_not_delivered_and_sent_again",
    preconditions.to_attesting_failure_and_sending,
    partial(_send, resolution=Resolution.ATTESTED_NOT_DELIVERED),
    sends=True,
)
record_contact = Action("case.contact_recorded", preconditions.none, _record_contact)
close = Action("case.closed", preconditions.none, partial(settle_as, resolution=Resolution.CLOSED))
