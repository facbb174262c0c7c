"""Finds a recipient's notices by the keyed hash of an address or of the caller's `recipient_id`."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from notifications.foundation.terms import Status
from notifications.ledger.models import Case, Notice
from notifications.ledger.rules.terms import Cause


def notices_of(key: UUID) -> QuerySet[Notice]:
    return Notice.objects.filter(Q(email_key=key) | Q(sms_key=key) | Q(recipient_id_key=key))


def missed_by(key: UUID) -> QuerySet[Notice]:
    """Those that are known not to have arrived, and that no copy follows."""
    undeliverable = Case.objects.filter(notice_id=OuterRef("id"), cause=Cause.UNDELIVERABLE, resolved_at=None)
    failed = Q(status__in=[Status.SUPPRESSED, Status.FAILED]) | Exists(undeliverable)
    return without_copies(notices_of(key).filter(failed))


def without_copies(notices: QuerySet[Notice]) -> QuerySet[Notice]:
    return notices.filter(~Exists(Notice.objects.filter(follows_id=OuterRef("id"))))
