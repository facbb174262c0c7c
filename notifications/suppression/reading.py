"""Suppressions with their addresses, for pages and the API."""

from collections.abc import Sequence

from django.db.models import QuerySet

from notifications.suppression.models import Suppression
from notifications.vault.lockers import open_lockers


def matching(*, state: str, channel: str | None, reason: str | None) -> QuerySet[Suppression]:
    exact = {name: value for name, value in (("channel", channel), ("reason", reason)) if value}
    rows = Suppression.objects.filter(**exact)
    return rows if state == "all" else rows.filter(lifted_at__isnull=state != "lifted")


def with_addresses(rows: Sequence[Suppression]) -> list[tuple[Suppression, str | None]]:
    """The address is None once it has been erased."""
    lockers = open_lockers([row.id for row in rows])
    return [(row, lockers[row.id].label["address"] if row.id in lockers else None) for row in rows]
