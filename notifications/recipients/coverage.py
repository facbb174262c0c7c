"""What an erasure, an export or a hold covers: some recipients, less what a person has left out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.core import sql
from notifications.core.addresses import mask, recipient_key
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.models import EncryptedRecord
from notifications.evidence.models import Hold, Keyed
from notifications.ledger import recipients
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice
from notifications.ledger.recipients import Recipient
from notifications.recipients.stores import STORES
from notifications.suppression.models import Suppression

REQUESTED, ERASED = "erasure.requested", "recipient.erased"
NOBODY = "Every id and address is left out, so this covers nobody."


@dataclass(frozen=True)
class Contents:
    """Ids of the things that hold personal data."""

    notices: frozenset[UUID] = frozenset()
    rows: frozenset[UUID] = frozenset()
    suppressions: frozenset[UUID] = frozenset()

    @property
    def ids(self) -> frozenset[UUID]:
        return self.notices | self.rows | self.suppressions

    def without(self, ids: frozenset[UUID]) -> "Contents":
        return Contents(self.notices - ids, self.rows - ids, self.suppressions - ids)

    def readable(self) -> "Contents":
        return self.without(self.ids.difference(still_readable(self.ids)))

    def __bool__(self) -> bool:
        return bool(self.notices or self.rows or self.suppressions)

    def __str__(self) -> str:
        kinds = {"notice": self.notices, "mailing row": self.rows, "suppression": self.suppressions}
        return ", ".join(counted(len(ids), noun) for noun, ids in kinds.items() if ids) or "nothing"


def counted(number: int, noun: str, endings: str = "s") -> str:
    return f"{number:,} {noun}{pluralize(number, endings)}"


def still_readable(ids: Iterable[UUID]) -> list[UUID]:
    return list(EncryptedRecord.objects.filter(id__in=sql.among(ids)).values_list("id", flat=True))


@dataclass(frozen=True)
class Coverage:
    """It keeps what it first read, so take a `fresh` one to see later changes."""

    chosen: tuple[Recipient, ...]
    # Keys of recipients and of addresses, and ids of notices.
    left_out: frozenset[UUID] = frozenset()
    added_notices: frozenset[UUID] = frozenset()
    # What was typed for a recipient, which is all that is known of one who is not on record.
    typed: Mapping[UUID, str] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Coverage":
        """The recipients with these addresses or ids."""
        return cls.found({text: recipients.find(text) for text in texts})

    @classmethod
    def found(cls, by_text: Mapping[str, Recipient]) -> "Coverage":
        """The recipients that were found for these typed texts."""
        typed = {each.key: recipients.as_stored(text, each) for text, each in by_text.items()}
        return cls(tuple(map(Recipient, typed)), typed=typed)

    def fresh(self) -> "Coverage":
        return replace(self, chosen=tuple(Recipient(each.key) for each in self.chosen))

    @cached_property
    def whole(self) -> "Coverage":
        """The same with nothing left out."""
        return replace(self, left_out=frozenset()) if self.left_out else self

    @property
    def recipients(self) -> list[Recipient]:
        return [each for each in self.chosen if each.key not in self.left_out]

    @cached_property
    def earlier_requests(self) -> list[tuple[UUID, dict[str, Any]]]:
        """The recipient and the detail of each request to erase one of them."""
        events = self._events(REQUESTED).values_list("object_id", "detail")
        return [(UUID(key), detail) for key, detail in events]

    @cached_property
    def _erased_address_keys(self) -> set[UUID]:
        """Erasure takes the keys off a mailing's rows, so its request lists the addresses that were theirs."""
        listed = {UUID(key) for _, detail in self.earlier_requests for key in detail.get("addresses", ())}
        lost = listed.difference(self.left_out, *(each.address_keys for each in self.recipients))
        ours = set(self.recipients)
        return {key for key in lost if ours.issuperset(Recipient(key).linked_ids(len(ours) + 1))}

    @cached_property
    def address_keys(self) -> set[UUID]:
        """The addresses whose suppressions and mentions it covers."""
        # An id that no notice has passes for an address, and is none.
        ids = {key for key, text in self.typed.items() if reference_hash(text) == key}
        ids.update(key for key, detail in self.earlier_requests if "id_length" in detail)
        return (
            self._erased_address_keys.union(*(each.own_keys for each in self.recipients))
            - self.left_out
            - ids
        )

    @property
    def keys(self) -> list[UUID]:
        return sorted(self.address_keys.union(each.key for each in self.recipients))

    @property
    def condition(self) -> Q:
        """Every notice or mailing row that it covers meets this. `covers` has the last word."""
        erased = self._erased_address_keys
        by_address = Q(email_key__in=erased) | Q(sms_key__in=erased)
        return reduce(or_, (q for each in self.recipients for q in each.conditions), by_address)

    def covers(self, row: Keyed) -> bool:
        if row.id in self.left_out:
            return False
        if not row.recipient_id_key and not self.address_keys.isdisjoint(row.address_keys):
            return True
        return row.id in self.added_notices or any(
            each.covers(row.recipient_id_key, *row.address_keys, without=self.left_out)
            for each in self.recipients
        )

    @cached_property
    def keyed_notices(self) -> list[Keyed]:
        candidates = Notice.objects.filter(self.condition | Q(id__in=self.added_notices))
        return sorted(filter(self.covers, Keyed.read(candidates)))

    @cached_property
    def notice_ids(self) -> list[UUID]:
        return [row.id for row in self.keyed_notices]

    @property
    def notices(self) -> QuerySet[Notice]:
        return Notice.objects.filter(id__in=sql.among(self.notice_ids))

    @cached_property
    def rows(self) -> list[Keyed]:
        return [row for store in STORES.values() for row in store.rows(self)]

    @property
    def suppressions(self) -> QuerySet[Suppression]:
        return Suppression.objects.filter(recipient_key__in=self.address_keys).order_by("id")

    @cached_property
    def contents(self) -> Contents:
        suppressions = frozenset(self.suppressions.values_list("id", flat=True))
        return Contents(frozenset(self.notice_ids), frozenset(row.id for row in self.rows), suppressions)

    @cached_property
    def texts(self) -> dict[UUID, str]:
        """Their addresses and ids in clear, by key, as far as they can be read or were typed."""
        keys = self.keys
        typed = {key: text for key, text in self.typed.items() if key in keys}
        return typed | recipients.read_addresses(keys) | recipients.read_ids(keys)

    def labels(self, keys: Iterable[UUID]) -> dict[UUID, str]:
        """Masked names, also for a recipient who was typed and is not on record."""
        names = recipients.labels(keys)
        for key in names.keys() & self.typed.keys():
            text = self.typed[key]
            names[key] = mask(text) if recipient_key(text) == key else f"Id {recipients.mask_id(text)}"
        return names

    def holds(self) -> set[Hold]:
        """The holds that cover any part of it."""
        if not Hold.objects.active().exists():
            return set()
        addresses = [Keyed(key, email_key=key) for key in self.address_keys]
        covering = Hold.objects.covering_rows([*self.keyed_notices, *self.rows, *addresses])
        return {*Hold.objects.naming(self.keys), *covering}

    @property
    def path(self) -> str:
        return ".".join(each.key.hex for each in self.chosen)

    @property
    def url(self) -> str:
        """Its page in the console."""
        query = {"leave_out": self.left_out, "add_notice": self.added_notices}
        return reverse(
            "data-subject", args=[self.path], query={k: sorted(map(str, v)) for k, v in query.items()}
        )

    def audit_entries(self, action: str, detail: dict[str, object], note: str = "") -> list[audit.Entry]:
        return [audit.Entry(action, "recipient", key, detail, note) for key in self.keys]

    def last_event(self, action: str) -> AuditEvent | None:
        return self._events(action).order_by("id").last()

    def _events(self, action: str) -> QuerySet[AuditEvent]:
        keys = [str(each.key) for each in self.recipients]
        return AuditEvent.objects.filter(action=action, object_id__in=keys)
