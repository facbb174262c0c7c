"""Puts an unknown submission in front of a person before its checks have run out."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from notifications.audit.services import Actor
from notifications.foundation.terms import State, Status
from notifications.ledger.actions.deciding import sign
from notifications.ledger.book import Book
from notifications.ledger.rules import moves, standing
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.terms import Cause


def can_be_referred(notice: Notice) -> bool:
    is_unknown = standing.current_attempt(notice).state == State.SUBMISSION_UNKNOWN
    return is_unknown and notice.status == Status.PENDING


@transaction.atomic
def refer(notice_ids: Collection[UUID], *, by: Actor, note: str) -> list[Notice]:
    """Open a case on each that allows it, and return those. Their checks go on."""
    book = Book(notice_ids)
    referred = list(filter(can_be_referred, book.notices.values()))
    for notice in referred:
        moves.open_case(notice, standing.current_attempt(notice), Cause.REFERRED, book.now)
    sign({notice.id: notice.new_decisions for notice in referred}, "case.opened", note, by)
    book.settle()
    book.write()
    return referred
