"""Keeps one bad row from holding up the list that it came in."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import structlog
from django.db import connection, transaction
from psycopg.errors import DiskFull

log = structlog.get_logger()
ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")


def together_or_alone(
    operation: Callable[[Sequence[ItemT]], list[ResultT]], items: Sequence[ItemT]
) -> tuple[list[ResultT], list[ItemT]]:
    """Run the operation on the list, or item by item if that fails. Return its results and the failed items."""
    if not items:
        return [], []
    try:
        with transaction.atomic():
            return operation(items), []
    except Exception as error:
        # A full disk or a lost connection is no item's fault.
        is_full = isinstance(error.__cause__ or error, DiskFull)
        if is_full or connection.connection is None or not connection.is_usable():
            raise
        if len(items) == 1:
            log.exception("item_failed")
            return [], list(items)
    outcomes = [together_or_alone(operation, [item]) for item in items]
    return [r for results, _ in outcomes for r in results], [i for _, failed in outcomes for i in failed]
