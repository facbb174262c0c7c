"""Revealing and rewriting the encrypted note of an audit event."""

from collections.abc import Mapping
from uuid import UUID

from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.encryption import records
from notifications.core.errors import Refused


def reveal(event: AuditEvent, *, by: Actor) -> str:
    """The note unmasked. The look goes on the trail of whatever the note is about."""
    if (note := records.read_ciphertext(event.id)) is None:
        raise Refused("This note has been erased or purged.")
    detail = {"event": str(event.id)}
    audit.record(by, [audit.Entry("note.revealed", event.object_kind, event.object_id, detail)])
    return note.decode()


def rewrite(notes: Mapping[UUID, str]) -> None:
    """Replace these events' notes. One that is gone stays gone."""
    records.replace_ciphertexts({key: text.encode() for key, text in notes.items()})
