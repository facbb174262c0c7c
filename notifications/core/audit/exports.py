"""The audit trail as CSV or JSON Lines."""

from collections.abc import Iterator
from typing import Any

import orjson

from notifications.core.audit import services as audit
from notifications.core.audit.filters import EventFilter
from notifications.core.audit.selectors import notes_of
from notifications.core.audit.services import Actor
from notifications.core.batches import in_batches
from notifications.core.spreadsheets.export import stream_csv

FORMATS = ("csv", "jsonl")


_COLUMNS = (
    "id",
    "at",
    "actor_kind",
    "actor_id",
    "actor_name",
    "action",
    "object_kind",
    "object_id",
    "detail",
)


_EXPORT_BATCH = 2000


def export(filters: EventFilter, file_format: str, *, by: Actor) -> Iterator[bytes]:
    """Oldest first. The export goes on the trail now, before the first byte is asked for."""
    filters.check()
    # Typed text stays off the record, since it may be an address.
    detail = {name: str(value) for name in ("action", "since", "until") if (value := filters.values[name])}
    audit.record(by, [audit.Entry("audit.exported", "list", "audit", {"format": file_format, **detail})])
    events = filters.qs.values_list(*_COLUMNS, "has_note", named=True)
    batches = map(_with_notes, in_batches(events, _EXPORT_BATCH))
    if file_format == "csv":
        return stream_csv((*_COLUMNS, "note"), ([_cells(row) for row in rows] for rows in batches))
    return (b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows) for rows in batches)


def _with_notes(events: list[Any]) -> list[dict[str, Any]]:
    notes = notes_of(events)
    return [dict(zip(_COLUMNS, event, strict=False), note=notes.get(event.id)) for event in events]


def _cells(row: dict[str, Any]) -> list[object]:
    return list(
        (row | {"at": row["at"].isoformat(), "detail": orjson.dumps(row["detail"]).decode()}).values()
    )
