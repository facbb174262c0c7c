"""The sealed trace of what erasure and retention delete, by which verification tells it from a loss."""

from collections.abc import Collection
from uuid import UUID

from notifications.core import clock, sql
from notifications.evidence.models import Deletion

_DELETED = """
    SELECT id FROM evidence_deletion WHERE id = ANY(%(ids)s::uuid[])
    UNION SELECT notice_id FROM evidence_removal WHERE notice_id = ANY(%(ids)s::uuid[]) AND cause = 'erasure'
"""


def record(ids: Collection[UUID]) -> None:
    if ids:
        now = clock.now()
        Deletion.objects.bulk_create([Deletion(key, now) for key in ids], ignore_conflicts=True)


def among(ids: Collection[UUID]) -> set[UUID]:
    """Those of these that were deleted, or that are erased notices."""
    return {key for (key,) in sql.fetch(_DELETED, {"ids": list(ids)})} if ids else set()
