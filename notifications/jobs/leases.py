"""Gives one worker at a time a row to work on, with no transaction open and no harm done if it dies.

A lease is a time column that has been moved into the future, by the database's clock. Whoever takes the row next writes
a later time, so the value also tells a holder whether the lease is still theirs.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model, QuerySet

from notifications.core import clock

ModelT = TypeVar("ModelT", bound=Model)


@dataclass(frozen=True)
class Lease:
    column: str
    duration: timedelta

    def due(self, rows: QuerySet[ModelT]) -> QuerySet[ModelT]:
        return rows.filter(**{f"{self.column}__lte": clock.now()})

    @transaction.atomic
    def take(self, rows: QuerySet[ModelT], limit: int | None = None) -> list[ModelT]:
        """Lease those of these rows that are due, in their order. Locked rows are skipped."""
        taken = list(self.due(rows).select_for_update(skip_locked=True, no_key=True, of=["self"])[:limit])
        if taken:
            until = clock.now() + self.duration
            _all_like(taken[0]).filter(pk__in=[row.pk for row in taken]).update(**{self.column: until})
            for row in taken:
                setattr(row, self.column, until)
        return taken

    def held(self, row: ModelT) -> QuerySet[ModelT]:
        """The row, unless someone else has taken it since."""
        return _all_like(row).filter(pk=row.pk, **{self.column: getattr(row, self.column)})

    def renew(self, row: Model, **changes: Any) -> bool:
        """Extend the lease, and save any other changes with it. False means that it was lost."""
        return self.release(row, clock.now() + self.duration, **changes)

    def release(self, row: Model, until: datetime | None = None, **changes: Any) -> bool:
        """Make the row due again, now or at `until`. False means that the lease was lost."""
        changes[self.column] = until or clock.now()
        if not self.held(row).update(**changes):
            return False
        for name, value in changes.items():
            setattr(row, name, value)
        return True


def _all_like(row: ModelT) -> QuerySet[ModelT]:
    return QuerySet(type(row))
