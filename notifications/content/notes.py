"""A revision's summary, and its signers' and readers' comments. Each is the note of an audit event."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from django.db.models import Model, QuerySet

from notifications.content.models import Comment, Meaning, Revision, Signature
from notifications.core.audit.models import AuditEvent
from notifications.core.notes.selectors import CLEAR_NOTES, Note, clear_note_id, note_of_each

RowT = TypeVar("RowT", Signature, Comment)

SUBMITTED, COMMENTED = "revision.submitted", "revision.commented"
_SIGNED = tuple(f"revision.{meaning}" for meaning in Meaning)


@dataclass(frozen=True)
class RevisionComment:
    # A comment that quotes is one note, with the quote as its first line, so both are encrypted and erased alike.
    note: Note
    # Where the quoted passage stands, as the id of a redline's line. Empty if it quotes nothing.
    passage: str = ""
    locale: str = ""

    @property
    def quote(self) -> str:
        first, has_more, _ = self.note.text.partition("\n")
        return first[1:-1] if self.passage and has_more else ""

    @property
    def text(self) -> str:
        return self.note.text.partition("\n")[2] if self.quote else self.note.text


def with_quote(text: str, quote: str) -> str:
    return f"“{' '.join(quote.split())}”\n{text}"


@dataclass
class RevisionNotes:
    summary: Note | None = None
    # By the signer's id.
    of_signers: dict[int, Note] = field(default_factory=dict)
    comments: list[RevisionComment] = field(default_factory=list)


def events_with_notes(revisions: Collection[Revision]) -> QuerySet[AuditEvent]:
    return AuditEvent.objects.filter(
        object_kind="template",
        object_id__in={revision.template.key for revision in revisions},
        action__in=(SUBMITTED, COMMENTED, *_SIGNED),
        detail__revision__in=[str(revision) for revision in revisions],
        has_note=True,
    ).order_by("id")


def notes_on(revisions: Collection[Revision]) -> dict[int, RevisionNotes]:
    """By the revision's id."""
    found = defaultdict(RevisionNotes, _in_clear(Revision.objects.filter(pk__in=[r.pk for r in revisions])))
    ids = {str(revision): revision.pk for revision in revisions}
    for event, note in note_of_each(events_with_notes(revisions)).items():
        notes = found[ids[event.detail["revision"]]]
        if event.action == SUBMITTED:
            notes.summary = note
        elif event.action == COMMENTED:
            notes.comments.append(
                RevisionComment(note, event.detail.get("passage", ""), event.detail.get("locale", ""))
            )
        elif event.actor_id.isdecimal():
            notes.of_signers[int(event.actor_id)] = note
    return {pk: found[pk] for pk in ids.values()}


def _rows_on(revisions: QuerySet[Revision], model: type[RowT]) -> QuerySet[RowT]:
    rows = model.objects.filter(revision__in=revisions).select_related("revision__template")
    return rows.defer("revision__document_json").order_by("at")


def _in_clear(revisions: QuerySet[Revision]) -> dict[int, RevisionNotes]:
    """What version 0.1.0 wrote into the sealed rows themselves."""

    def note(row: Model, revision: Revision, what: str, text: str, author: str, at: datetime) -> Note:
        note_id, key = clear_note_id(row._meta.db_table, row.pk), revision.template.key
        return Note(note_id, text, author, at, "template", key, f"{what} {revision.title}")

    found = defaultdict[int, RevisionNotes](RevisionNotes)
    for each in (
        revisions.exclude(summary="").select_related("template", "submitted_by").defer("document_json")
    ):
        author = str(each.submitted_by or "")
        found[each.pk].summary = note(each, each, "The summary of", each.summary, author, each.submitted_at)
    for signature in _rows_on(revisions, Signature).exclude(comment=""):
        what = f"The comment with {signature.name}’s signature on"
        found[signature.revision_id].of_signers[signature.person_id] = note(
            signature, signature.revision, what, signature.comment, signature.name, signature.at
        )
    for row in _rows_on(revisions, Comment):
        found[row.revision_id].comments.append(
            RevisionComment(
                note(row, row.revision, f"A comment by {row.name} on", row.text, row.name, row.at)
            )
        )
    return found


def _all_in_clear() -> Iterator[Note]:
    for notes in _in_clear(Revision.objects.all()).values():
        comments = (comment.note for comment in notes.comments)
        yield from filter(None, [notes.summary, *notes.of_signers.values(), *comments])


CLEAR_NOTES.register("revisions", _all_in_clear)
