"""How the apps above this one expose the personal data that they keep, in their own `erasure.py`."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db.models import QuerySet
from more_itertools import chunked

from notifications.core.batches import ids_in_batches
from notifications.core.registry import Registry

if TYPE_CHECKING:
    from notifications.recipients.data_subjects import DataSubject

# How many things were erased, by the label that the outcome shows.
Counts = dict[str, int]
KEPT_UNDER_HOLD = "Notes and rows that name them, kept under a legal hold on something else"


@dataclass(frozen=True)
class ErasurePhase:
    """One pass over some rows. Each batch is erased in its own transaction, and may be erased twice."""

    # Stored with an erasure's position, so it is unique.
    name: str
    # A queryset, or sorted ids.
    rows: QuerySet[Any] | list[UUID]
    erase: Callable[[list[UUID]], Counts]
    batch_size: int = 500

    def batches(self, after: UUID) -> Iterator[list[UUID]]:
        if isinstance(self.rows, list):
            return chunked(self.rows[bisect(self.rows, after) :], self.batch_size)
        return ids_in_batches(self.rows, self.batch_size, after)


@dataclass(frozen=True)
class Export:
    """What a store adds to a person's export: JSON files by name, and anything wrong with their rows."""

    files: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def _no_templates(subject: "DataSubject") -> set[str]:
    return set()


def _no_export(subject: "DataSubject") -> Export:
    return Export()


@dataclass(frozen=True)
class PersonalDataStore:
    # The phases that run while the person's notices can still be read, and those that run last.
    erase_first: Callable[["DataSubject"], Iterable[ErasurePhase]]
    erase_last: Callable[["DataSubject"], Iterable[ErasurePhase]]
    # The keys of the templates whose legal holds cover the person's data in this store.
    template_keys: Callable[["DataSubject"], set[str]] = _no_templates
    export: Callable[["DataSubject"], Export] = _no_export


STORES = Registry[PersonalDataStore]("erasure", required=("mailings", "inbox"))
