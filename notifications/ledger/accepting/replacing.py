"""A notice is replaced once, or its recipient would get both replacements."""

from uuid import UUID

from notifications.foundation.errors import Refused
from notifications.ledger import models
from notifications.ledger.book import Book
from notifications.ledger.rules import moves
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.terms import Act, Stop


class AlreadyReplaced(Refused):
    def __init__(self, replacement: UUID) -> None:
        super().__init__(
            f"That notice was already replaced by {replacement}. To change it again, name that one.",
            field="replaces",
        )
        self.replacement = replacement


def replacements(book: Book) -> dict[UUID, UUID]:
    """What has replaced each of these notices. Their locks keep the answer true until the commit."""
    if not book.notices:
        return {}
    decisions = models.Decision.objects.filter(notice_id__in=book.notices, cause=Stop.SUPERSEDED)
    rows = decisions.filter(detail__has_key="by_notice").order_by("id").values_list("notice_id", "detail")
    return {notice_id: UUID(detail["by_notice"]) for notice_id, detail in rows}


def replace(book: Book, notice: Notice) -> None:
    """Stop the notice that this one names, and leave the decision that `replacements` reads."""
    assert notice.replaces_id
    replaced = book.notices.get(notice.replaces_id)
    if replaced is None:
        raise Refused("There is no notice with this id.", field="replaces")
    if replaced.stopped:
        decision = moves.decide(
            replaced, None, Act.REPLACED, Stop.SUPERSEDED, book.now, by_notice=str(notice.id)
        )
    else:
        decision = moves.stop(replaced, Stop.SUPERSEDED, book.now, by_notice=str(notice.id))
    decision.actor_name = notice.actor_name
