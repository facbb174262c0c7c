from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.notes.selectors import Note


def record_reveal(note: Note, *, by: Actor) -> None:
    """The look goes on the trail of whatever the note is about."""
    detail = {} if note.place else {"event": str(note.id)}
    audit.record(by, [audit.Entry("note.revealed", note.object_kind, note.object_id, detail)])
