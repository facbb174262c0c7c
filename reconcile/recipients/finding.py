"""Finds a recipient's notices by the keyed hash of an address or of the caller's `recipient_id`."""

from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.ledger.models import Notice


def notices_of(key: UUID) -> QuerySet[Notice]:
    return Notice.objects.filter(Q(email_key=key) | Q(sms_key=key) | Q(recipient_id_key=key))
