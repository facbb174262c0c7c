"""Which notices and addresses are one person's. Pages, audit, holds, erasure, packs and mailings all ask here.

It is derived from the notices' sealed keys, so it has no table and costs intake nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.accounts.models import Instance
from notifications.core.addresses import forms_of, normalise_any, recipient_key
from notifications.core.errors import Refused
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice

Kind = Literal["id", "address"]


class IdOrNumber(Refused):
    """The text is one person's `recipient_id`, and may be another's phone number."""


@dataclass(frozen=True)
class Recipient:
    """A `recipient_id` with every address used under it, or else one address. `key` is the keyed hash of either.

    An address covers only the notices to it, since it may be a stranger's.
    """

    key: UUID

    @cached_property
    def _addresses_under_id(self) -> set[UUID]:
        pairs = Notice.objects.filter(recipient_id_key=self.key).values_list("email_key", "sms_key")
        return {key for pair in pairs.distinct() for key in pair if key}

    @property
    def is_id(self) -> bool:
        return bool(self._addresses_under_id)

    @property
    def address_keys(self) -> set[UUID]:
        return self._addresses_under_id or {self.key}

    @cached_property
    def shared_keys(self) -> set[UUID]:
        """The addresses of this id that another id uses too. Such an address joins nobody."""
        others = Notice.objects.filter(recipient_id_key__isnull=False).exclude(recipient_id_key=self.key)
        return {key for key in self._addresses_under_id if others.filter(_to({key})).exists()}

    @property
    def own_keys(self) -> set[UUID]:
        """The addresses whose suppressions, mentions and notices without an id are theirs."""
        return self.address_keys - self.shared_keys

    @property
    def notices(self) -> QuerySet[Notice]:
        if not self.is_id:
            return Notice.objects.filter(_to({self.key}))
        without_id = Q(recipient_id_key=None) & _to(self.own_keys)
        return Notice.objects.filter(Q(recipient_id_key=self.key) | without_id)


def _to(keys: set[UUID]) -> Q:
    return Q(email_key__in=keys) | Q(sms_key__in=keys)


def keys_of(typed: str, *, field: str = "") -> list[UUID]:
    """The recipient key of a typed address or number, then those of other forms of the same number."""
    address = normalise_any(typed, Instance.current().default_country, field=field)[1]
    return list(map(recipient_key, dict.fromkeys((address, *forms_of(address)))))


def find(typed: str, kind: Kind | None = None, *, field: str = "") -> Recipient:
    """The recipient with this address or `recipient_id`, who may have no notices. `kind` says which it is."""
    by_id = Recipient(reference_hash(typed))
    if kind == "id":
        return by_id
    try:
        by_address = Recipient(keys_of(typed, field=field)[0])
    except Refused:
        looks_like_an_address = "@" in typed or typed.lstrip().startswith("+") or not typed.strip()
        if kind == "address" or (looks_like_an_address and not by_id.is_id):
            raise
        return by_id
    if kind == "address" or not by_id.is_id:
        return by_address
    if "@" in typed:
        return by_address if by_address.notices.exists() else by_id
    ours, theirs = by_id.notices.values("id"), by_address.notices.values("id")
    if ours.difference(theirs).exists() or theirs.difference(ours).exists():
        raise IdOrNumber(
            "This is a recipient's id, and could also be a phone number. Say which.", field=field
        )
    return by_address
