"""What would become of a further file's rows, and of the people who are not in it, if it were confirmed now."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import Case, Count, Q, QuerySet, Value, When

from notifications.core import sql
from notifications.mailings.models import DUPLICATE, MailingRow, Upload
from notifications.mailings.uploads import conditions
from notifications.mailings.uploads.choices import SendAgain
from notifications.mailings.uploads.conditions import ROW, holds

_CHANGE, _STANDING = MailingRow.Change, MailingRow.Standing
_TOLD, _WAITING = holds(conditions.is_told(ROW)), holds(conditions.is_waiting(ROW))
# Files are confirmed in the order of their ids. Within one, a person's row is their first good one.
_HAS_A_LATER_ROW = conditions.has_row(
    ROW,
    f"""(other.upload_id = ANY(%s::uuid[]) AND (other.upload_id, other.standing <> 'rejected', {ROW}.id)
        > ({ROW}.upload_id, {ROW}.standing <> 'rejected', other.id)) IS TRUE""",
)


class Group(models.TextChoices):
    """Each row of the file is in one of these, and so is each person of the earlier files who is not in it."""

    NEW = "new", "New"
    CHANGED_WAITING = "changed-waiting", "Changed, and not sent yet"
    CHANGED_MISSED = "changed-missed", "Changed, and not reached before"
    CHANGED_TOLD = "changed-told", "Changed, and already told"
    TOLD_AGAIN = "told-again", "Changed, and to be told again"
    UNCHANGED_WAITING = "unchanged-waiting", "Unchanged, and not sent yet"
    UNCHANGED_TOLD = "unchanged-told", "Unchanged, and already told"
    UNCHANGED_MISSED = "unchanged-missed", "Unchanged, and did not arrive"
    UNDECIDED = "undecided", "Looks like someone in an earlier file"
    SAME_TOLD = "same-told", "Looks like someone already told"
    SAME_UNTOLD = "same-untold", "Looks like someone not told yet"
    OTHER_PERSON = "other-person", "Looks like someone, and is another person"
    REJECTED_WAITING = "rejected-waiting", "Rejected, and an earlier row is waiting"
    REJECTED = "rejected", "Rejected"
    ERASED = "erased", "Erased"
    ABSENT_WAITING = "absent-waiting", "Not in this file, and not sent yet"
    ABSENT_TOLD = "absent-told", "Not in this file, and already told"
    ABSENT_MISSED = "absent-missed", "Not in this file, and not reached"


ABSENT = (Group.ABSENT_WAITING, Group.ABSENT_TOLD, Group.ABSENT_MISSED)
_TAKES_THEIR_PLACE = "Taken for the same person."
_CONSEQUENCES = {
    Group.NEW: "To be sent.",
    Group.CHANGED_WAITING: "The earlier row is stopped, and this one is sent.",
    Group.CHANGED_MISSED: "To be sent.",
    Group.CHANGED_TOLD: "Not sent. They were sent the earlier details, at the earlier address.",
    Group.TOLD_AGAIN: "Sent, as a second notice.",
    Group.UNCHANGED_WAITING: "Sent once.",
    Group.UNCHANGED_TOLD: "Not sent again.",
    Group.UNCHANGED_MISSED: "Not sent again. They still count as not reached.",
    Group.UNDECIDED: "The preparer must say whether it is the same person.",
    Group.SAME_TOLD: f"{_TAKES_THEIR_PLACE} Not sent.",
    Group.SAME_UNTOLD: f"{_TAKES_THEIR_PLACE} Sent in place of the earlier row.",
    Group.OTHER_PERSON: "To be sent.",
    Group.REJECTED_WAITING: "Not sent, and the earlier row is stopped.",
    Group.REJECTED: "Not sent.",
    Group.ERASED: "Not sent.",
    Group.ABSENT_WAITING: "Kept. The earlier row is sent.",
    Group.ABSENT_TOLD: "Kept.",
    Group.ABSENT_MISSED: "Kept. They still count as not reached.",
}
_IF_DROPPED = {
    Group.ABSENT_WAITING: "Dropped. The earlier row is stopped.",
    Group.ABSENT_TOLD: "Dropped. What was sent stays on record.",
    Group.ABSENT_MISSED: "Dropped. They no longer count as not reached.",
}
_SENT = (
    *(Group.NEW, Group.CHANGED_WAITING, Group.CHANGED_MISSED, Group.TOLD_AGAIN, Group.UNCHANGED_WAITING),
    *(Group.SAME_UNTOLD, Group.OTHER_PERSON),
)


def rows_of(upload: Upload) -> QuerySet[Any]:
    """The file's rows, each with its `group`."""
    unchanged, same = Q(change=_CHANGE.UNCHANGED), Q(change=_CHANGE.SAME_PERSON)
    rejected = Q(standing=_STANDING.REJECTED)
    told = [(unchanged, Group.UNCHANGED_TOLD), (same, Group.SAME_TOLD)]
    if (send_again := upload.chosen.send_again) != SendAgain.NOBODY:
        told.insert(0, (holds(conditions.is_owed(ROW, send_again)), Group.TOLD_AGAIN))
    cases: list[tuple[Q, Group | Case]] = [
        (Q(change=_CHANGE.UNDECIDED), Group.UNDECIDED),
        (rejected & ~Q(problem__startswith=DUPLICATE) & _WAITING, Group.REJECTED_WAITING),
        (rejected, Group.REJECTED),
        (Q(due_at=None) & ~Q(standing=_STANDING.REPEAT), Group.ERASED),
        (Q(change=_CHANGE.NEW), Group.NEW),
        (Q(change=_CHANGE.OTHER_PERSON), Group.OTHER_PERSON),
        (_TOLD, _first(told, Group.CHANGED_TOLD)),
        (unchanged & (~holds(conditions.was_sent(ROW)) | _WAITING), Group.UNCHANGED_WAITING),
        (unchanged, Group.UNCHANGED_MISSED),
        (same, Group.SAME_UNTOLD),
        (_WAITING, Group.CHANGED_WAITING),
    ]
    return upload.rows.annotate(group=_first(cases, Group.CHANGED_MISSED))


def _first(cases: Sequence[tuple[Q, Group | Case]], otherwise: Group) -> Case:
    whens = (When(test, then=then if isinstance(then, Case) else Value(then.value)) for test, then in cases)
    return Case(*whens, default=Value(otherwise.value))


def absent_from(upload: Upload) -> QuerySet[Any]:
    """The latest row of each person who is still in the mailing and not in this file, with its `group`."""
    files = list(upload.mailing.files.filter(id__lt=upload.id))
    since = max((place for place, file in enumerate(files) if file.replaces), default=0)
    earlier = [file.id for file in files[since:]]
    rows = MailingRow.objects.filter(~holds(_HAS_A_LATER_ROW, [*earlier, upload.id]), upload__in=earlier)
    cases = [(_TOLD, Group.ABSENT_TOLD), (_WAITING, Group.ABSENT_WAITING)]
    return rows.annotate(group=_first(cases, Group.ABSENT_MISSED))


def in_group(upload: Upload, group: str) -> QuerySet[MailingRow]:
    return (absent_from(upload) if group in ABSENT else rows_of(upload)).filter(group=group)


@dataclass(frozen=True)
class Forecast:
    upload: Upload
    counts: Counter[str]
    # The rows that would be sent, without those that are suppressed.
    to_send: int

    @classmethod
    @sql.one_snapshot()
    def of(cls, upload: Upload) -> "Forecast":
        counts, to_send = Counter[str](), 0
        for rows in (rows_of(upload), absent_from(upload)):
            totals = rows.values_list("group").annotate(Count("id"), clear=Count("id", filter=Q(problem="")))
            for group, number, clear in totals:
                counts[group] = number
                to_send += clear if group in _SENT else 0
        return cls(upload, counts, to_send)

    @property
    def lines(self) -> list[tuple[Group, int, str]]:
        """Each group that has anyone, with how many and what becomes of them."""
        said = _CONSEQUENCES | (_IF_DROPPED if self.upload.replaces else {})
        if self.upload.revision_id != self.upload.mailing.revision_id and not self.upload.replaces:
            said[Group.ABSENT_WAITING] = "Kept, but not sent unless it is queued: the wording has changed."
        return [(group, self.counts[group], said[group]) for group in Group if self.counts[group]]
