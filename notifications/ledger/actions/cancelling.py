"""Cancelling notices."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from notifications.core.audit.services import Actor
from notifications.core.enums import State
from notifications.ledger.actions.deciding import sign
from notifications.ledger.locked_notices import Book
from notifications.ledger.rules import duties, transitions
from notifications.ledger.rules.enums import Stop
from notifications.ledger.rules.records import Decision, Notice


@transaction.atomic
def cancel(notice_ids: Collection[UUID], *, by: Actor, note: str = "") -> dict[UUID, Notice]:
    """Stop, for good, whatever of these notices' duties has not yet been handed to a provider."""
    book = Book(notice_ids, whole_duties=True)
    _cancel(book, list(book.notices.values()), [], by, note)
    return {key: book.notices[key] for key in notice_ids if key in book.notices}


@transaction.atomic
def cancel_waiting(notice_ids: Collection[UUID], *, by: Actor, note: str) -> list[Notice]:
    """Cancel, and return, only those that are still waiting to be sent. A copy is cancelled by itself."""
    book = Book(notice_ids, whole_duties=True)
    waiting = [notice for key in notice_ids if (notice := book.notices.get(key)) and is_waiting(notice)]
    ended = {m.id: m for notice in waiting if not duties.is_copy(notice) for m in duties.members(notice)}
    _cancel(book, list(ended.values()), [n for n in waiting if n.id not in ended], by, note)
    return waiting


def _cancel(book: Book, notices: list[Notice], copies: list[Notice], by: Actor, note: str) -> None:
    decisions: list[Decision | None] = [
        *(transitions.call_off(notice, Stop.BY_REQUEST, book.now) for notice in notices),
        *(transitions.stop(copy, Stop.COPY_CANCELLED, book.now) for copy in copies),
    ]
    sign({each.notice_id: [each] for each in decisions if each}, "notice.cancelled", note, by)
    book.settle()
    book.write()


def is_waiting(notice: Notice) -> bool:
    return not notice.stopped and notice.attempts[-1].state == State.QUEUED
