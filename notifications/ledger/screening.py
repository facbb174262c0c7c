"""Finds out on which channels notices' recipients may not be written to."""

from typing import Any
from uuid import UUID

from notifications.accounts.models import Instance
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.terms import Stop
from notifications.suppression.models import Scope
from notifications.suppression.services import active_scopes


def screen(notices: dict[UUID, Notice], labels: dict[UUID, dict[str, Any]], instance: Instance) -> None:
    """Fill in `blocked` for each notice whose label is given."""
    chosen = [notices[notice_id] for notice_id in labels]
    suppressed = active_scopes(
        {key for notice in chosen for key in (notice.email_key, notice.sms_key) if key}
    )
    if not suppressed and not instance.is_test:
        return
    for notice in chosen:
        scopes = (Scope.ALL, Scope.OPTIONAL) if notice.policy.category == "optional" else (Scope.ALL,)
        for channel in notice.channels:
            if suppressed and any((notice.recipient_key(channel), scope) in suppressed for scope in scopes):
                notice.blocked[channel] = Stop.SUPPRESSED
            elif not instance.may_write_to(labels[notice.id]["to"][channel]):
                notice.blocked[channel] = Stop.NOT_ALLOWED
