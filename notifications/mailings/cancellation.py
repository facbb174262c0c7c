"""Cancels a mailing's notices in batches. Its queue stays paused throughout, so nothing is sent
meanwhile.
"""

from uuid import UUID

from django.db.models import Q

from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.ledger import actions
from notifications.ledger.models import Notice
from notifications.ledger.routing import queues
from notifications.mailings import services
from notifications.mailings.models import Mailing, MailingRow

BATCH = 500


def advance(mailing: Mailing) -> bool:
    """Cancel one batch for a locked mailing, and return whether there may be more."""
    if mailing.state == Mailing.State.CANCELLING:
        _empty_the_queue(mailing)
        return True
    return _stop_sent_notices(mailing)


def _empty_the_queue(mailing: Mailing) -> None:
    """Cancel the queued notices. Rows that were not queued yet never will be, so they need nothing."""
    queued = list(queues.attempts_of(mailing.id).values_list("notice_id", flat=True)[:BATCH])
    _cancel(mailing, queued)
    if len(queued) < BATCH:
        mailing.state = Mailing.State.CANCELLED
        mailing.save()


def _stop_sent_notices(mailing: Mailing) -> bool:
    """Stop the notices that have already left, so that none is followed by a copy, a reissue or a fallback."""
    rows = MailingRow.objects.filter(id__gt=mailing.cancelled_until or UUID(int=0), notice_id__isnull=False)
    batches = (
        dict(rows.filter(upload=file).order_by("id").values_list("id", "notice_id")[:BATCH])
        for file in mailing.files
    )
    if not (batch := next(filter(None, batches), None)):
        services.unblock_queue(mailing)
        return False
    # Only one that was delivered on its only channel can lead to nothing more: a late bounce starts a fallback.
    is_over = Q(status="delivered", duty_id=None) & (Q(email_hash=None) | Q(sms_hash=None))
    notices = Notice.objects.filter(id__in=sql.among(filter(None, batch.values()))).exclude(is_over)
    _cancel(mailing, list(notices.values_list("id", flat=True)))
    mailing.cancelled_until = max(batch)
    mailing.save()
    return True


def _cancel(mailing: Mailing, notice_ids: list[UUID]) -> None:
    """Cancel them in the name of whoever cancelled the mailing."""
    if notice_ids:
        event = AuditEvent.objects.get(object_id=str(mailing.id), action="mailing.cancelled")
        kind = "person" if event.actor_kind == "person" else "system"
        actions.cancel(notice_ids, by=Actor(kind, event.actor_id, event.actor_name))  # type: ignore[arg-type]
