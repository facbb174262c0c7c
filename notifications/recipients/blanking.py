"""Blanks a person's addresses and ids in notes on other things, and leaves the rest of each note."""

from uuid import UUID

from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.encryption import records
from notifications.core.notes import services as notes
from notifications.recipients import holds
from notifications.recipients.mentions import MentionFinder
from notifications.recipients.stores import KEPT_UNDER_HOLD, Counts

_BLANKED = "Notes in which a mention was blanked"


def blank_notes(event_ids: list[UUID], finder: MentionFinder, by: Actor) -> Counts:
    texts = {key: text.decode() for key, text in records.read_ciphertexts(event_ids).items()}
    blanked = _blanked(texts, finder)
    events = list(AuditEvent.objects.filter(id__in=blanked).order_by("id"))
    held = holds.held_among({(event.object_kind, event.object_id) for event in events})
    free = [event for event in events if event.object_id not in held]
    records.replace_ciphertexts({event.id: blanked[event.id].encode() for event in free})
    audit.record(
        by,
        [
            audit.Entry(notes.BLANKED, each.object_kind, each.object_id, {"event": str(each.id)})
            for each in free
        ],
    )
    return {_BLANKED: len(free), KEPT_UNDER_HOLD: len(events) - len(free)}


def blank_suppressions(ids: list[UUID], finder: MentionFinder, by: Actor) -> Counts:
    """A suppression keeps its note, or the words of a request to stop, beside its address."""
    stored = {key: plaintext.metadata for key, plaintext in records.decrypt_records(ids).items()}
    blanked = _blanked({key: metadata.get("note") or "" for key, metadata in stored.items()}, finder)
    held = holds.held_among({("suppression", str(key)) for key in blanked})
    free = [key for key in blanked if str(key) not in held]
    records.replace_metadata({key: stored[key] | {"note": blanked[key]} for key in free})
    audit.record(by, [audit.Entry(notes.BLANKED, "suppression", key) for key in free])
    return {_BLANKED: len(free), KEPT_UNDER_HOLD: len(blanked) - len(free)}


def _blanked(texts: dict[UUID, str], finder: MentionFinder) -> dict[UUID, str]:
    """The new text of those that mention the person. An action in bulk gives many the same note."""
    after = {text: finder.blank(text) for text in set(texts.values())}
    return {key: after[text] for key, text in texts.items() if after[text] != text}
