"""Finds a recipient by address or by the caller's `recipient_id`, through keyed hashes alone."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.accounts.models import Instance
from notifications.foundation.errors import Refused
from notifications.ledger.models import Notice
from notifications.ledger.requests import reference_hash
from notifications.recipients.addresses import normalise_any, recipient_key


@dataclass(frozen=True)
class Match:
    kind: str
    key: UUID


def notices_of(key: UUID) -> QuerySet[Notice]:
    return Notice.objects.filter(Q(email_key=key) | Q(sms_key=key) | Q(recipient_id_key=key))


def search(text: str) -> list[Match]:
    """Who the text may mean. One person's id can be another's phone number, so there may be two."""
    by_id = Match("recipient id", reference_hash(text))
    known_id = [by_id] if notices_of(by_id.key).exists() else []
    try:
        address = normalise_any(text, Instance.current().default_country, field="text")[1]
    except Refused as refusal:
        if known_id:
            return known_id
        hint = refusal.message if "@" in text or not any(map(str.isalpha, text)) else "Type the whole of it."
        raise Refused(
            f"No notice has this recipient id, and it is not an address. {hint}", field="text"
        ) from None
    by_address = Match("address", recipient_key(address))
    if known_id and not notices_of(by_address.key).exists():
        return known_id
    return [by_address, *known_id]
