"""Handles a request's `replaces`. A notice is replaced only once, or its recipient would get both replacements.

A caller's replacement ends the duty and begins another. A reissue after a withdrawal carries the same duty on.
"""

from uuid import UUID

from notifications.core.errors import Refused
from notifications.ledger import models
from notifications.ledger.intake.requests import idempotency_hash
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import clearance, duties, transitions
from notifications.ledger.rules.enums import DecisionKind, StopReason
from notifications.ledger.rules.records import Notice


class AlreadyReplaced(Refused):
    def __init__(self, replacement: UUID) -> None:
        super().__init__(
            f"That notice was already replaced by {replacement}. To change it again, name that one.",
            field="replaces",
        )
        self.replacement = replacement


def reissue_key(notice_id: UUID) -> str:
    """The idempotency key of the notice that issues this one again."""
    return f"reissue:{notice_id}"


def is_reissue(notice: Notice) -> bool:
    return bool(notice.replaces_id and notice.key_hash == idempotency_hash(reissue_key(notice.replaces_id)))


def replacements(locked: LockedNotices) -> dict[UUID, UUID]:
    """What has replaced each of these notices. Their locks keep the answer true until the commit."""
    if not locked.notices:
        return {}
    decisions = models.Decision.objects.filter(notice_id__in=locked.notices, cause=StopReason.SUPERSEDED)
    rows = decisions.filter(detail__has_key="by_notice").order_by("id").values_list("notice_id", "detail")
    return {notice_id: UUID(detail["by_notice"]) for notice_id, detail in rows}


def replace(locked: LockedNotices, notice: Notice) -> None:
    """Stop the duty of the notice that this one names, and leave the decisions that `replacements` reads."""
    assert notice.replaces_id
    replaced = locked.notices.get(notice.replaces_id)
    if replaced is None:
        raise Refused("There is no notice with this id.", field="replaces")
    detail, earlier = {"by_notice": str(notice.id)}, list(duties.members(replaced))
    if reissued := is_reissue(notice):
        if clearance.obstacle(replaced, "", clearance.Purpose.REISSUE, locked.now):
            raise Refused("It is no longer held back: it was cancelled, or the person may have been told.")
        duties.join(notice, replaced)
        notice.mailing_id = replaced.mailing_id
        detail["linked_notice"] = str(notice.id)
    for member in earlier:
        decision = (
            None
            if reissued
            else transitions.stop_for_good(member, StopReason.SUPERSEDED, locked.now, **detail)
        )
        decision = decision or transitions.record_decision(
            member, None, DecisionKind.REPLACED, StopReason.SUPERSEDED, locked.now, **detail
        )
        decision.actor_name = notice.actor_name
