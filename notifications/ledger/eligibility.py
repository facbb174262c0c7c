"""Marks the channels on which a notice may not be sent: suppressed, not allowed, withdrawn, altered or cancelled."""

from typing import Any
from uuid import UUID

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.content.services.releases import withdrawn_among
from notifications.ledger.routing.models import CancelledMailing
from notifications.ledger.rules.clearance import Obstacle
from notifications.ledger.rules.enums import StopReason
from notifications.ledger.rules.records import Notice
from notifications.suppression.models import Scope
from notifications.suppression.services import active_scopes


def mark_blocked(
    notices: dict[UUID, Notice], metadata: dict[UUID, dict[str, Any]], instance: Instance
) -> None:
    """Fill in `Notice.blocked`. `metadata` is each notice's decrypted metadata, which has its addresses."""
    mark_blocked_recipients(notices, metadata, instance)
    revision_ids = {notice.revision_id for notice in notices.values()}
    if altered := catalogue.altered_among(revision_ids):
        for notice in notices.values():
            if notice.revision_id in altered:
                notice.blocked = dict.fromkeys(notice.channels, Obstacle.ALTERED)
    if withdrawn := withdrawn_among(revision_ids):
        for notice in notices.values():
            if notice.revision_id in withdrawn:
                notice.blocked = dict.fromkeys(notice.channels, StopReason.WITHDRAWN)
    if mailing_ids := {notice.mailing_id for notice in notices.values() if notice.mailing_id}:
        cancelled = set(CancelledMailing.objects.filter(pk__in=mailing_ids).values_list("pk", flat=True))
        for notice in notices.values():
            if notice.mailing_id in cancelled:
                notice.blocked = dict.fromkeys(notice.channels, StopReason.BY_REQUEST)


def mark_blocked_recipients(
    notices: dict[UUID, Notice], metadata: dict[UUID, dict[str, Any]], instance: Instance
) -> None:
    """Check only the suppression list, and a test instance's allow-list."""
    chosen = [notices[notice_id] for notice_id in metadata]
    suppressed = active_scopes(
        {key for notice in chosen for key in (notice.email_key, notice.sms_key) if key}
    )
    if not suppressed and not instance.limits_recipients:
        return
    for notice in chosen:
        scopes = (Scope.ALL, Scope.OPTIONAL) if notice.policy.category == "optional" else (Scope.ALL,)
        for channel in notice.channels:
            if suppressed and any((notice.recipient_key(channel), scope) in suppressed for scope in scopes):
                notice.blocked[channel] = StopReason.SUPPRESSED
            elif not instance.may_write_to(metadata[notice.id]["to"][channel]):
                notice.blocked[channel] = StopReason.NOT_ALLOWED
