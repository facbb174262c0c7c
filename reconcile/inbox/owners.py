"""Finds the attempt that an event is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from notifications.foundation import sql
from notifications.foundation.ids import parse_id
from notifications.providers.base import Event

_SENT = """
    SELECT id, notice_id, provider, external_id, seen FROM ledger_attempt
    WHERE (id = ANY(%s::uuid[]) OR external_id = ANY(%b::text[])) AND sent_at IS NOT NULL
"""


@dataclass(slots=True)
class Owner:
    id: UUID
    notice_id: UUID
    provider: str
    external_id: str | None
    seen: int


def find(events: Sequence[tuple[str, Event]]) -> list[Owner | None]:
    """For each provider's name and event, that provider's attempt: by our reference, else by its id."""
    references = [parse_id(event.reference) for _, event in events]
    ids = [event.report.external_id for _, event in events]
    known: dict[tuple[str, object], Owner] = {}
    for owner in sql.fetch_as(Owner, _SENT, [list(filter(None, references)), list(filter(None, ids))]):
        known[owner.provider, owner.id] = owner
        if owner.external_id:
            known[owner.provider, owner.external_id] = owner
    return [
        known.get((provider, reference)) or known.get((provider, external_id))
        for (provider, _), reference, external_id in zip(events, references, ids, strict=True)
    ]
