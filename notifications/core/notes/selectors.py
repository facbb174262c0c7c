"""Reads notes. Each is encrypted under its audit event's id, except those that version 0.1.0 sealed in clear."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from notifications.core.audit.models import AuditEvent
from notifications.core.audit.selectors import notes_of
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.registry import Registry


@dataclass(frozen=True)
class Note:
    # Its audit event's id, or `clear_note_id`.
    id: UUID
    text: str = field(repr=False)
    author: str
    at: datetime
    # What it is about, as on the audit trail.
    object_kind: str
    object_id: str
    # For a note in clear: where it is, in words.
    place: str = ""


# An app lists its notes in clear in its own `notes.py`.
CLEAR_NOTES = Registry[Callable[[], Iterable[Note]]]("notes", required=("revisions", "mailings"))


def clear_note_id(*names: object) -> UUID:
    return keyed_hash("note in clear", repr(names).encode())


def clear_notes() -> Iterator[Note]:
    """All that version 0.1.0 sealed in clear. No erasure can change it, and nothing adds to it."""
    for list_notes in CLEAR_NOTES.values():
        yield from list_notes()


def note_of_each(events: Iterable[AuditEvent]) -> dict[AuditEvent, Note]:
    noted = [event for event in events if event.has_note]
    texts = notes_of(noted)
    return {
        event: Note(event.id, texts[event.id], event.actor_name, event.at, event.object_kind, event.object_id)
        for event in noted
    }


def find(note_id: UUID) -> Note | None:
    if event := AuditEvent.objects.filter(pk=note_id).first():
        return note_of_each([event]).get(event)
    return next((note for note in clear_notes() if note.id == note_id), None)
