import re

from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.notes.selectors import Note

# What stands in place of an erased mention, and the action that records it.
BLANK, BLANKED = "[erased]", "note.blanked"


def record_reveal(note: Note, *, by: Actor) -> None:
    """The look goes on the trail of whatever the note is about."""
    detail = {} if note.place else {"event": str(note.id)}
    audit.record(by, [audit.Entry("note.revealed", note.object_kind, note.object_id, detail)])


def matches(note: str, original: str) -> bool:
    """Whether the note is this text, perhaps with some whole addresses blanked."""
    return bool(re.fullmatch(r"[^\s*?]+".join(map(re.escape, note.split(BLANK))), original))
