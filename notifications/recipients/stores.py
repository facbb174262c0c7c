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
from notifications.evidence.models import Keyed

if TYPE_CHECKING:
    from notifications.recipients.coverage import Coverage
    from notifications.recipients.mentions import MentionFinder

# How many things were erased, by the label that the outcome shows.
Counts = dict[str, int]
JOBS_DELETED = "Background jobs deleted, with their files"
KEPT_UNDER_HOLD = "Notes and rows that mention them, kept under a legal hold on something else"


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


@dataclass(frozen=True)
class PersonalDataStore:
    # The phases that run while the person's notices can still be read, and those that run last.
    erase_first: Callable[["Coverage"], Iterable[ErasurePhase]] = lambda coverage: ()
    erase_last: Callable[["Coverage", "MentionFinder"], Iterable[ErasurePhase]] = lambda coverage, finder: ()
    # Its rows that are covered, and the keys of ids and addresses that it links to those.
    rows: Callable[["Coverage"], list[Keyed]] = lambda coverage: []
    linked_keys: Callable[["Coverage"], set[UUID]] = lambda coverage: set()
    export: Callable[["Coverage"], Export] = lambda coverage: Export()
    # What a hold can name of its objects with these ids, so that a hold keeps the notes on them too.
    noted_objects: Callable[[list[UUID]], list[Keyed]] = lambda ids: []
    # Texts that erasure cannot change, each after the words for its place.
    lasting_texts: Callable[[], Iterable[tuple[str, str]]] = lambda: ()


STORES = Registry[PersonalDataStore]("erasure", required=("mailings", "inbox"))
