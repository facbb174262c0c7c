"""The audit trail as CSV or JSON Lines."""

from collections.abc import Iterator
from typing import Any

import orjson

from notifications.core.audit import services as audit
from notifications.core.audit.filters import EventFilter
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.selectors import notes_of
from notifications.core.audit.sentences import describe
from notifications.core.audit.services import Actor
from notifications.core.batches import in_batches
from notifications.core.notes.masking import mask_text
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


def export(filters: EventFilter, file_format: str, *, by: Actor, reveal: bool) -> Iterator[bytes]:
    """Oldest first. The export goes on the trail now, before the first byte is asked for.

    Addresses and numbers in notes are masked, unless `reveal`.
    """
    filters.check()
    # Typed text stays off the record, since it may be an address.
    detail = {name: str(value) for name in ("action", "since", "until") if (value := filters.values[name])}
    about = filters.history
    subject = (about.kind, about.id) if about else ("list", "audit")
    facts = {"format": file_format, "history": bool(about), "notes_revealed": reveal}
    audit.record(by, [audit.Entry("audit.exported", *subject, facts | detail)])
    batches = (
        _rows(events, reveal) for events in in_batches(filters.qs, _EXPORT_BATCH, any_of=filters.any_of)
    )
    if file_format == "csv":
        return stream_csv(
            (*_COLUMNS, "note", "sentence"), ([_cells(row) for row in rows] for rows in batches)
        )
    return (b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows) for rows in batches)


def _rows(events: list[AuditEvent], reveal: bool) -> list[dict[str, Any]]:
    notes = {key: text if reveal else mask_text(text) for key, text in notes_of(events).items()}
    return [
        {name: getattr(row.event, name) for name in _COLUMNS}
        | {"note": notes.get(row.event.id), "sentence": row.sentence}
        for row in describe(events)
    ]


def _cells(row: dict[str, Any]) -> list[object]:
    return list(
        (row | {"at": row["at"].isoformat(), "detail": orjson.dumps(row["detail"]).decode()}).values()
    )
