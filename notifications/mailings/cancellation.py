"""Carries out a cancellation. The mailing's queue is held from its first moment to its last, so nothing leaves."""

from uuid import UUID

from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.enums import Channel
from notifications.ledger import actions
from notifications.mailings import services
from notifications.mailings.models import Mailing

BATCH = 500
# A copy that a person sent has its original's priority, and is no row of the mailing.
_QUEUED = """
    SELECT notice_id FROM ledger_attempt attempt JOIN ledger_notice notice ON notice.id = notice_id
    WHERE provider IS NULL AND due_at IS NOT NULL AND channel = ANY(%s) AND attempt.priority = %s
        AND follows_id IS NULL LIMIT %s
"""
# Whatever did not arrive can be copied, corrected or reissued, and a late bounce starts a fallback.
_WITH_NOTICES = """
    SELECT item.id, notice.id, notice.status <> 'delivered' OR notice.duty_id IS NOT NULL
        OR (notice.email_hash IS NOT NULL AND notice.sms_hash IS NOT NULL)
    FROM (
        SELECT id, notice_id FROM mailings_row
        WHERE upload_id = %s AND id > %s AND notice_id IS NOT NULL ORDER BY id LIMIT %s
    ) item
    JOIN ledger_notice notice ON notice.id = item.notice_id ORDER BY item.id
"""


def advance(mailing: Mailing) -> bool:
    """Take one step for a locked mailing, and say whether another is wanted."""
    if mailing.state == Mailing.State.CANCELLING:
        _empty_the_queue(mailing)
        return True
    return _stop_what_has_left(mailing)


def _empty_the_queue(mailing: Mailing) -> None:
    """The queue is short however large the mailing is, and with it goes all that was still to be sent."""
    queued = sql.fetch(_QUEUED, [[channel.value for channel in Channel], mailing.priority, BATCH])
    _cancel(mailing, [notice_id for (notice_id,) in queued])
    if len(queued) < BATCH:
        mailing.state = Mailing.State.CANCELLED
        mailing.save()


def _stop_what_has_left(mailing: Mailing) -> bool:
    """Stop every notice but those that were delivered on their only channel."""
    after = mailing.cancelled_until or UUID(int=0)
    batches = (sql.fetch(_WITH_NOTICES, [file.id, after, BATCH]) for file in mailing.files)
    if found := next(filter(None, batches), []):
        _cancel(mailing, [notice_id for _, notice_id, may_go_on in found if may_go_on])
        mailing.cancelled_until = found[-1][0]
        mailing.save()
    else:
        services.unblock_queue(mailing)
    return bool(found)


def _cancel(mailing: Mailing, notice_ids: list[UUID]) -> None:
    if notice_ids:
        event = AuditEvent.objects.get(object_id=str(mailing.id), action="mailing.cancelled")
        kind = "person" if event.actor_kind == "person" else "system"
        actions.cancel(notice_ids, by=Actor(kind, event.actor_id, event.actor_name))  # type: ignore[arg-type]
