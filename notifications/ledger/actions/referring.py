"""Puts an unknown submission in front of a person before its checks have run out."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from notifications.core.audit.services import Actor
from notifications.core.enums import State, Status
from notifications.ledger.actions.deciding import sign
from notifications.ledger.locked_notices import Book
from notifications.ledger.rules import status, transitions
from notifications.ledger.rules.enums import Cause
from notifications.ledger.rules.records import Notice


def can_be_referred(notice: Notice) -> bool:
    is_unknown = status.current_attempt(notice).state == State.SUBMISSION_UNKNOWN
    return is_unknown and notice.status == Status.PENDING


@transaction.atomic
def refer(notice_ids: Collection[UUID], *, by: Actor, note: str) -> list[Notice]:
    """Open a case on each that allows it, and return those. Their checks go on."""
    book = Book(notice_ids)
    referred = list(filter(can_be_referred, book.notices.values()))
    for notice in referred:
        transitions.open_case(notice, status.current_attempt(notice), Cause.REFERRED, book.now)
    sign({notice.id: notice.new_decisions for notice in referred}, "case.opened", note, by)
    book.settle()
    book.write()
    return referred
