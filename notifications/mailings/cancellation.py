"""Records a mailing's cancellation on each of its notices, in batches. The sender has refused them since it began."""

from uuid import UUID

from django.db.models import Exists, OuterRef

from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import SYSTEM, Actor
from notifications.ledger import actions
from notifications.ledger.models import Attempt, Decision, Notice
from notifications.ledger.routing import queues
from notifications.ledger.rules.enums import DecisionKind, StopReason
from notifications.mailings import selectors, services
from notifications.mailings.models import Mailing

BATCH = 500


def advance(mailing: Mailing) -> bool:
    """Cancel one batch for a locked mailing, and return whether there may be more."""
    event = selectors.last_event(mailing, "cancelled")
    assert event
    if mailing.state == Mailing.State.CANCELLING:
        _empty_the_queue(mailing, event)
        return True
    return _stop_sent_notices(mailing, event)


def _empty_the_queue(mailing: Mailing, event: AuditEvent) -> None:
    """Cancel the queued notices. Rows that were not queued yet never will be, so they need nothing."""
    queued = list(queues.attempts_of(mailing.id).values_list("notice_id", flat=True)[:BATCH])
    _cancel(queued, event)
    if len(queued) < BATCH:
        mailing.state = Mailing.State.CANCELLED
        mailing.save()
        _record_outcome(mailing, event)


def _record_outcome(mailing: Mailing, event: AuditEvent) -> None:
    """Count once what was stopped and what had gone, since retention later removes the notices."""
    notices = Notice.objects.filter(mailing_id=mailing.id)
    stopped = Decision.objects.filter(
        notice_id__in=notices.values("id"),
        act=DecisionKind.CANCELLED,
        cause=StopReason.BY_REQUEST,
        at__gte=event.at,
    )
    was_sent = Exists(Attempt.objects.filter(notice_id=OuterRef("id"), sent_at__isnull=False))
    rows = sum(file.rows.filter(due_at__isnull=False).count() for file in mailing.files)
    services.record_event(
        SYSTEM, "stopped", mailing, rows=rows, messages=stopped.count(), gone=notices.filter(was_sent).count()
    )


def _stop_sent_notices(mailing: Mailing, event: AuditEvent) -> bool:
    """Stop the notices that have already left, so that none is offered for a copy, a reissue or a fallback."""
    later = Notice.objects.filter(mailing_id=mailing.id, id__gt=mailing.cancelled_until or UUID(int=0))
    if not (batch := list(later.order_by("id").values_list("id", flat=True)[:BATCH])):
        services.unblock_queue(mailing)
        return False
    unfinished = selectors.unfinished_notices(mailing).filter(id__range=(batch[0], batch[-1]))
    _cancel(list(unfinished.values_list("id", flat=True)), event)
    mailing.cancelled_until = batch[-1]
    mailing.save()
    return True


def _cancel(notice_ids: list[UUID], event: AuditEvent) -> None:
    """Cancel them in the name of whoever cancelled the mailing."""
    if notice_ids:
        actions.cancel(notice_ids, by=Actor(event.actor_kind, event.actor_id, event.actor_name))  # type: ignore[arg-type]
