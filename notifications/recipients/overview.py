"""What a recipient's page shows beside their notices. Each part is read only if the page asks for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from notifications.core import sql
from notifications.core.addresses import mask
from notifications.core.registry import Registry
from notifications.evidence.models import Hold
from notifications.ledger import recipients
from notifications.ledger.history import Looks, latest_looks
from notifications.ledger.recipients import Recipient
from notifications.ledger.timeline.labels import CASES
from notifications.recipients import holds, selectors
from notifications.suppression.models import Suppression
from notifications.suppression.selectors import matching, with_addresses

MOST_LISTED = 50
_MOST_LOOKS = 10
_MANY_NOTICES = 500


@dataclass(frozen=True)
class Listed:
    """The first items of a list that is nearly always short."""

    items: Sequence[Any]
    has_more: bool

    @classmethod
    def of(cls, items: Sequence[Any]) -> "Listed":
        return cls(items[:MOST_LISTED], len(items) > MOST_LISTED)


@dataclass(frozen=True)
class Address:
    key: UUID
    # Empty once it has been erased.
    masked: str
    is_shared: bool


@dataclass(frozen=True)
class Unsent:
    """Something meant for them that has not become a notice, such as a row of a mailing."""

    title: str
    url: str
    status: str


UNSENT: Registry[Callable[[Recipient], list[Unsent]]] = Registry("recipients", required=("mailings",))


@dataclass(frozen=True)
class Overview:
    recipient: Recipient
    # Whether to read the closed cases however many notices there are.
    in_full: bool = False

    @cached_property
    def shows_closed_cases(self) -> bool:
        """Closed cases are found through every notice, so the page fetches them apart if those are many."""
        return self.in_full or not self.recipient.notice_ids()[_MANY_NOTICES : _MANY_NOTICES + 1]

    @cached_property
    def title(self) -> str:
        if not self.recipient.is_id:
            return next((mask(text) for text in self.recipient.addresses().values()), "Recipient")
        text = self.recipient.recipient_id()
        return f"Recipient {recipients.mask_id(text)}" if text else "Recipient"

    @cached_property
    def addresses(self) -> Listed:
        keys = sorted(self.recipient.used_keys)[: MOST_LISTED + 1]
        masked = {key: mask(text) for key, text in recipients.read_addresses(keys).items()}
        found = [Address(key, masked.get(key, ""), key in self.recipient.shared_keys) for key in keys]
        return Listed.of(
            sorted(found, key=lambda each: (not each.masked, "@" not in each.masked, each.masked))
        )

    @cached_property
    def linked_ids(self) -> Listed:
        is_alone = self.recipient.is_id and not self.recipient.shared_keys
        return _named([] if is_alone else self.recipient.linked_ids(MOST_LISTED + 1))

    @cached_property
    def linked_addresses(self) -> Listed:
        return _named(self.recipient.linked_addresses(MOST_LISTED + 1))

    @cached_property
    def suppressions(self) -> Listed:
        """Each with its masked address. Those in force are first."""
        rows = Suppression.objects.filter(recipient_key__in=sql.among(self.recipient.address_keys))
        found = list(rows.order_by("-lifted_at", "-id")[: MOST_LISTED + 1])
        return Listed.of([(row, address and mask(address)) for row, address in with_addresses(found)])

    @cached_property
    def blocks(self) -> list[tuple[Suppression, str | None]]:
        """The suppressions in force, each once however many grounds it has."""
        listed = self.suppressions.items
        ids = set(matching().filter(id__in=[row.id for row, _ in listed]).values_list("id", flat=True))
        return [(row, address) for row, address in listed if row.id in ids]

    @cached_property
    def cases(self) -> Listed:
        """The open ones first."""
        found = list(selectors.open_cases(self.recipient).order_by("opened_at")[: MOST_LISTED + 1])
        if self.shows_closed_cases:
            found += selectors.closed_cases(self.recipient).order_by("-resolved_at")[: MOST_LISTED + 1]
        return Listed.of([(case, CASES[case.cause].label) for case in found])

    @cached_property
    def holds(self) -> list[tuple[Hold, str]]:
        """Those in force, each with what it is on."""
        return list(holds.labels(holds.on(self.recipient)).items())

    @cached_property
    def unsent(self) -> Listed:
        return Listed.of([item for find in UNSENT.values() for item in find(self.recipient)])

    @cached_property
    def looks(self) -> Looks:
        return latest_looks(self.recipient, _MOST_LOOKS)


def _named(linked: list[Recipient]) -> Listed:
    names = recipients.labels(each.key for each in linked)
    return Listed.of(sorted(names.items(), key=lambda pair: pair[1]))
