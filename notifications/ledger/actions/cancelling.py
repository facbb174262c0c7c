"""Cancelling notices."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from notifications.audit.services import Actor
from notifications.foundation.terms import State
from notifications.ledger.actions.deciding import sign
from notifications.ledger.book import Book
from notifications.ledger.followers import stop_followers
from notifications.ledger.rules import moves
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.states import BIT, FAILURES
from notifications.ledger.rules.terms import Stop


@transaction.atomic
def cancel(notice_ids: Collection[UUID], *, by: Actor, note: str = "") -> dict[UUID, Notice]:
    """Stop whatever has not yet been handed to a provider."""
    book = Book(notice_ids)
    _cancel(book, list(book.notices.values()), by, note)
    return book.notices


@transaction.atomic
def cancel_waiting(notice_ids: Collection[UUID], *, by: Actor, note: str) -> list[Notice]:
    """Cancel, and return, only those that are still waiting to be sent."""
    book = Book(notice_ids)
    waiting = list(filter(is_waiting, book.notices.values()))
    _cancel(book, waiting, by, note)
    return waiting


def _cancel(book: Book, notices: list[Notice], by: Actor, note: str) -> None:
    stoppable = [notice for notice in notices if not notice.stopped and not notice.delivered]
    sign({n.id: [moves.stop(n, Stop.BY_REQUEST, book.now)] for n in stoppable}, "notice.cancelled", note, by)
    book.settle()
    book.write()
    stop_followers({notice.id: {} for notice in notices}, Stop.BY_REQUEST, by.name)


def is_waiting(notice: Notice) -> bool:
    return not notice.stopped and notice.attempts[-1].state == State.QUEUED


def cancelled_in_time(notice: Notice) -> bool:
    """Whether nothing reached the recipient, and nothing can."""
    return all(
        (attempt.state == State.CANCELLED and attempt.reason != Stop.LOST)
        or (attempt.state in FAILURES and not attempt.seen & BIT[State.DELIVERED])
        for attempt in notice.attempts
    )
