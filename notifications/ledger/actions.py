"""What a person or a caller can do to a notice. Each action and its audit event commit together."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.audit import services as audit
from notifications.audit.services import Actor
from notifications.foundation import clock
from notifications.foundation.errors import Refused
from notifications.foundation.terms import State
from notifications.ledger import models
from notifications.ledger.book import Book
from notifications.ledger.rules import moves, standing
from notifications.ledger.rules.records import Attempt, Decision, Notice
from notifications.ledger.rules.states import BIT, FAILURES
from notifications.ledger.rules.terms import Act, Resolution, Situation, Stop, Why
from notifications.ledger.screening import screen
from notifications.vault.lockers import open_lockers

_BLOCKED: dict[str, str] = {
    Stop.SUPPRESSED: "The recipient is suppressed on this channel. Lift the suppression first.",
    Stop.WITHDRAWN: "Its wording was withdrawn.",
    Stop.NOT_ALLOWED: "The recipient is not on this test instance's allow-list.",
}


def _sign(decisions: dict[UUID, list[Decision]], action: str, note: str, by: Actor) -> None:
    """Put the actor's name and reason to each notice's decisions."""
    entries = [
        audit.Entry(action, "notice", notice_id, note=note, locker_id=notice_id) for notice_id in decisions
    ]
    for signed, event_id in zip(decisions.values(), audit.record(by, entries), strict=True):
        for decision in signed:
            decision.actor_name, decision.note_id = by.name, event_id if note else None


@contextmanager
def _open_cases(case_ids: Collection[UUID]) -> Iterator[Book]:
    """Lock the cases' notices. A case that evidence or a colleague has just resolved stops the action."""
    with transaction.atomic():
        book = Book(set(models.Case.objects.filter(id__in=case_ids).values_list("notice_id", flat=True)))
        if not {case.id for notice in book.notices.values() for case in notice.open_cases} >= set(case_ids):
            raise Refused("This case has already been resolved, so nothing was done.")
        yield book
        book.settle()
        book.write()


def _resolve_all(book: Book, notice: Notice, resolution: Resolution, by: Actor) -> list[Decision]:
    return [moves.resolve_case(notice, case, resolution, book.now, by.name) for case in notice.open_cases]


def _checkable(notice: Notice) -> list[Attempt]:
    """The attempts that a provider could still say something about."""
    return [a for a in notice.attempts if a.state == State.SUBMISSION_UNKNOWN or a.taken]


def _why_cannot_send_again(notice: Notice, now: datetime) -> str:
    if any(attempt.live for attempt in notice.attempts):
        return "An attempt is already waiting or being sent."
    if notice.stopped and notice.stopped not in standing.CLOSED:
        return "The notice was cancelled or replaced."
    if notice.expires_at and notice.expires_at <= now:
        return "The notice has expired."
    if any(attempt.state == State.DELIVERED and not attempt.in_conflict for attempt in notice.attempts):
        return "The notice has been delivered."
    return _BLOCKED.get(notice.blocked.get(standing.current_attempt(notice).channel, ""), "")


def _why_cannot_check(notice: Notice) -> str:
    return "" if _checkable(notice) else "No provider has taken this notice, so there is nothing to check."


def _screen(notices: dict[UUID, Notice]) -> None:
    screen(notices, {key: locker.label for key, locker in open_lockers(notices).items()}, Instance.current())


def obstacles(notice: Notice) -> dict[str, str]:
    """Why `check` and `send` are not possible now, for a page to explain. The actions check again under lock."""
    _screen({notice.id: notice})
    return {"check": _why_cannot_check(notice), "send": _why_cannot_send_again(notice, clock.now())}


def check_again(case_ids: Collection[UUID], *, note: str, by: Actor) -> None:
    with _open_cases(case_ids) as book:
        decisions = {}
        for notice in book.notices.values():
            if obstacle := _why_cannot_check(notice):
                raise Refused(obstacle)
            for attempt in _checkable(notice):
                attempt.due_at = book.now
            decisions[notice.id] = [moves.decide(notice, None, Act.ASKED_FOR_CHECK, "by_person", book.now)]
        _sign(decisions, "case.checked_again", note, by)


def send_again(case_ids: Collection[UUID], *, note: str, by: Actor) -> None:
    """Send the stored content once more. The person accepts that it may arrive twice."""
    with _open_cases(case_ids) as book:
        _screen(book.notices)
        decisions = {}
        for notice in book.notices.values():
            if obstacle := _why_cannot_send_again(notice, book.now):
                raise Refused(obstacle)
            earlier = standing.current_attempt(notice)
            if earlier.state == State.SUBMISSION_UNKNOWN:
                earlier.decided = Situation.UNKNOWN
            notice.stopped = ""
            decisions[notice.id] = _resolve_all(book, notice, Resolution.SENT_AGAIN, by)
            moves.follow(notice, earlier, earlier.channel, Why.BY_PERSON, book.now, book.now)
        _sign(decisions, "case.sent_again", note, by)


def close(case_ids: Collection[UUID], *, note: str, by: Actor) -> None:
    """Settle the notices on the person's word. No state changes, and late evidence still counts."""
    with _open_cases(case_ids) as book:
        decisions = {}
        for notice in book.notices.values():
            notice.stopped = Stop.CLOSED
            decisions[notice.id] = _resolve_all(book, notice, Resolution.CLOSED, by)
        _sign(decisions, "case.closed", note, by)


@transaction.atomic
def cancel(notice_ids: Collection[UUID], *, by: Actor) -> dict[UUID, Notice]:
    """Stop whatever has not yet been handed to a provider."""
    book = Book(notice_ids)
    stoppable = [notice for notice in book.notices.values() if not notice.stopped and not notice.delivered]
    _sign({n.id: [moves.stop(n, Stop.BY_REQUEST, book.now)] for n in stoppable}, "notice.cancelled", "", by)
    book.settle()
    book.write()
    return book.notices


def cancelled_in_time(notice: Notice) -> bool:
    """Whether nothing reached the recipient, and nothing can."""
    return all(
        attempt.state == State.CANCELLED
        or (attempt.state in FAILURES and not attempt.seen & BIT[State.DELIVERED])
        for attempt in notice.attempts
    )
