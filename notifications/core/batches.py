from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet


def in_batches(rows: QuerySet[Any, Any], size: int) -> Iterator[list[Any]]:
    """Rows that have an `id`, in its order, with no cursor or transaction held between batches."""
    batch = list(rows.order_by("id")[:size])
    while batch:
        yield batch
        batch = list(rows.filter(id__gt=batch[-1].id).order_by("id")[:size])


def ids_in_batches(rows: QuerySet[Any], size: int, after: UUID | str | None = None) -> Iterator[list[UUID]]:
    rest = rows.filter(id__gt=after) if after else rows
    return ([row.id for row in batch] for batch in in_batches(rest.values_list("id", named=True), size))
