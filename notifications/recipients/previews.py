"""What an erasure, an export or a hold would cover, as the console and the commands show it beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, Q

from notifications.core.enums import UNSETTLED, Status
from notifications.evidence.models import Hold
from notifications.ledger.recipients import Recipient
from notifications.recipients import holds
from notifications.recipients.coverage import Contents, Coverage
from notifications.recipients.links import Links


@dataclass(frozen=True)
class ListedKey:
    key: UUID
    label: str
    is_covered: bool

    @cached_property
    def use(self) -> dict[str, Any]:
        """A mistyped address and the right one are masked alike, and this tells them apart."""
        delivered = Count("id", filter=Q(status=Status.DELIVERED))
        return Recipient(self.key).notices.aggregate(
            notices=Count("id"), delivered=delivered, last=Max("created_at")
        )


class Preview:
    NOTHING = "It covers nothing: no notice, mailing row or suppression has this address or id."

    def __init__(self, coverage: Coverage) -> None:
        self.coverage, self.links = coverage, Links(coverage)

    @cached_property
    def ids_and_addresses(self) -> list[ListedKey]:
        """Those that were chosen, each followed by the addresses that are its own."""
        whole, covered = self.coverage.whole, self.coverage.keys
        own = ((each.key, *sorted(each.own_keys & each.used_keys)) for each in whole.chosen)
        keys = dict.fromkeys(key for group in own for key in group)
        labels = whole.labels(keys)
        return [ListedKey(key, labels[key], key in covered) for key in keys]

    @property
    def name(self) -> str:
        coverage = self.coverage
        labels = coverage.labels(each.key for each in coverage.recipients)
        return ", ".join(labels[each.key] for each in coverage.recipients if each.key in coverage.texts) or (
            "this person"
        )

    @cached_property
    def readable(self) -> Contents:
        return self.coverage.contents.readable()

    @cached_property
    def unsettled(self) -> int:
        return self.coverage.notices.filter(status__in=UNSETTLED).count()

    @cached_property
    def holds(self) -> dict[Hold, str]:
        """The holds that would stop an erasure, each with its label."""
        return holds.labels(sorted(self.coverage.holds(), key=lambda hold: hold.id))

    def lines(self) -> Iterator[str]:
        contents = self.coverage.contents
        if not contents:
            yield self.NOTHING
            return
        yield f"It covers {contents}, under:"
        yield from (f"  {each.label}" for each in self.ids_and_addresses if each.is_covered)
        if self.readable != contents:
            yield f"Of that, still readable: {self.readable}."
