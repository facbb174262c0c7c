"""A notice that is cancelled or replaced takes its unsent copies with it."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from notifications.ledger import models
from notifications.ledger.book import Book
from notifications.ledger.rules import moves
from notifications.ledger.rules.terms import Stop


def stop_followers(details: dict[UUID, dict[str, Any]], cause: Stop, actor_name: str) -> None:
    """Stop what follows each of these notices, which the caller has locked, and record its detail."""
    while details and (ids := _following(details)):
        book = Book(ids)
        details = {n.id: details[n.follows_id] for n in book.notices.values() if n.follows_id}
        for notice in book.notices.values():
            if not notice.stopped:
                moves.stop(notice, cause, book.now, **details[notice.id]).actor_name = actor_name
        book.settle()
        book.write()


def _following(notice_ids: Collection[UUID]) -> list[UUID]:
    return list(models.Notice.objects.filter(follows_id__in=notice_ids).values_list("id", flat=True))
