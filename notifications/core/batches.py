"""Working through rows in batches, where one bad row must not fail its batch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar
from uuid import UUID

import structlog
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from psycopg.errors import DeadlockDetected, DiskFull, LockNotAvailable, QueryCanceled


def first_rows(rows: QuerySet[Any, Any], order: str, size: int, *, any_of: Sequence[Q] = ()) -> list[Any]:
    """The first rows in this order that meet any of the conditions, if there are some.

    Each condition is read through its own index. For an OR, PostgreSQL would sort every match, or read the table.
    """
    if any_of:
        first, *rest = (rows.filter(each).order_by(order).values("id")[:size] for each in any_of)
        rows = rows.filter(id__in=first.union(*rest, all=True) if rest else first)
    return list(rows.order_by(order)[:size])


def in_batches(rows: QuerySet[Any, Any], size: int, *, any_of: Sequence[Q] = ()) -> Iterator[list[Any]]:
    """Rows that have an `id`, in its order, with no cursor or transaction held between batches."""
    batch = first_rows(rows, "id", size, any_of=any_of)
    while batch:
        yield batch
        batch = first_rows(rows.filter(id__gt=batch[-1].id), "id", size, any_of=any_of)


def ids_in_batches(rows: QuerySet[Any], size: int, after: UUID | str | None = None) -> Iterator[list[UUID]]:
    rest = rows.filter(id__gt=after) if after else rows
    return ([row.id for row in batch] for batch in in_batches(rest.values_list("id", named=True), size))


log = structlog.get_logger()
ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

_item_errors: ContextVar[list[Exception] | None] = ContextVar("item_errors", default=None)


@contextmanager
def collecting_item_errors() -> Iterator[list[Exception]]:
    """The errors of the items that are skipped inside the block, so that someone can be told of them."""
    errors: list[Exception] = []
    token = _item_errors.set(errors)
    try:
        yield errors
    finally:
        _item_errors.reset(token)


def report_item_error(error: Exception) -> None:
    errors = _item_errors.get()
    # A deadlock is chance, and the item's next try passes.
    if errors is not None and not isinstance(error.__cause__, DeadlockDetected):
        errors.append(error)


def _is_general(error: Exception) -> bool:
    """A full disk, a timeout or a lost connection is no item's fault."""
    if isinstance(error.__cause__ or error, DiskFull | LockNotAvailable | QueryCanceled):
        return True
    return connection.connection is None or not connection.is_usable()


def _skip(error: Exception) -> None:
    log.exception("item_failed")
    report_item_error(error)


@contextmanager
def skipping_on_error() -> Iterator[None]:
    """For one item of several, outside a transaction: if it fails, that is reported and the others go on."""
    try:
        yield
    except Exception as error:
        if _is_general(error):
            raise
        _skip(error)


def run_batch_or_each(
    operation: Callable[[Sequence[ItemT]], list[ResultT]], items: Sequence[ItemT]
) -> tuple[list[ResultT], list[ItemT]]:
    """Run the operation on the list, or item by item if that fails. Return its results and the failed items."""
    if not items:
        return [], []
    try:
        with transaction.atomic():
            return operation(items), []
    except Exception as error:
        if _is_general(error):
            raise
        if len(items) == 1:
            _skip(error)
            return [], list(items)
    outcomes = [run_batch_or_each(operation, [item]) for item in items]
    return [r for results, _ in outcomes for r in results], [i for _, failed in outcomes for i in failed]
