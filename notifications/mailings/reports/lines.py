"""A report's line for each person: their rows in all files, and their outcome at a given moment."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property
from uuid import UUID

from notifications.core import sql
from notifications.mailings.models import DUPLICATE, Mailing, MailingRow, Settlement, Upload
from notifications.mailings.reports.history import NoticeHistory, Outcome, read_histories
from notifications.mailings.uploads.choices import SendAgain

UNREACHED = (Outcome.NOT_REACHED, Outcome.REJECTED)
BATCH = 2000
_REACHED = (Outcome.DELIVERED, Outcome.ANOTHER_WAY, Outcome.ACCEPTED)
_REJECTED, _REPEAT = MailingRow.Standing.REJECTED.value, MailingRow.Standing.REPEAT.value


@dataclass(slots=True, eq=False)
class LineRow:
    """Some columns of a `MailingRow`, its file's number, and what became of its notice."""

    id: UUID
    person_key: UUID
    number: int
    version: int
    fingerprint: UUID | None
    change: str
    standing: str
    column: str
    problem: str
    locale: str
    email_key: UUID | None
    sms_key: UUID | None
    due_at: datetime | None
    notice_id: UUID | None
    file: int

    history: NoticeHistory | None = field(init=False, default=None)

    @property
    def place(self) -> str:
        return f"file {self.file}, row {self.number}"

    @property
    def is_rejected(self) -> bool:
        return self.standing == _REJECTED

    @property
    def is_repeat(self) -> bool:
        return self.standing == _REPEAT

    @property
    def was_to_be_sent(self) -> bool:
        return self.standing not in (_REJECTED, _REPEAT)

    def differs_from(self, other: "LineRow") -> bool:
        """Whether the two would give different notices. A row that 0.1.0 checked has no fingerprint."""
        return self.version != other.version and self.fingerprint != other.fingerprint

    @property
    def is_duplicate(self) -> bool:
        return self.problem.startswith(DUPLICATE)


_COLUMNS = ", ".join(f'"{each.name}"' for each in fields(LineRow) if each.init and each.name != "file")
# IS TRUE keeps the planner on the index of people. That of the upload would read whole files for each batch.
_ROWS_OF = f"""
    SELECT {_COLUMNS}, array_position(%(files)s::uuid[], upload_id) AS file FROM mailings_row
    WHERE person_key = ANY(%(people)s::uuid[]) AND (upload_id = ANY(%(files)s::uuid[])) IS TRUE ORDER BY file, id
"""
_NEWCOMERS = """
    SELECT id, person_key FROM mailings_row item WHERE upload_id = %(file)s AND id > %(after)s AND (
        SELECT true FROM mailings_row other WHERE other.person_key = item.person_key AND (
            other.upload_id = ANY(%(earlier)s::uuid[]) OR other.upload_id = item.upload_id AND other.id < item.id
        ) IS TRUE LIMIT 1
    ) IS NULL ORDER BY id LIMIT %(size)s
"""


@dataclass(slots=True)
class ReportLine:
    """One person. `progress._PEOPLE` must tell apart any two whose outcome or flags could differ."""

    # In the order of the files.
    rows: list[LineRow]
    # Their row in the latest file that has them.
    current: LineRow
    settlements: list[Settlement]
    # The file that replaced the list and left them out.
    dropped_by: Upload | None
    # A row of theirs has yet to be queued.
    is_waiting: bool

    outcome: Outcome = Outcome.NOT_REACHED
    # The row whose notice reached them.
    told_by: LineRow | None = None
    # The rows whose notices do not count, since a later file changed the address.
    readdressed: tuple[LineRow, ...] = ()

    @property
    def histories(self) -> list[NoticeHistory]:
        return [row.history for row in self.rows if row.history]

    @property
    def latest_id(self) -> UUID | None:
        """The notice on which a person would act."""
        return histories[-1].latest_id if (histories := self.histories) else None

    @property
    def is_under_way(self) -> bool:
        return self.is_waiting or any(history.is_under_way for history in self.histories)

    @property
    def in_review(self) -> bool:
        return any(history.in_review for history in self.histories)

    @property
    def can_be_settled(self) -> bool:
        return self.outcome not in _REACHED


class LineReader:
    """Reads the lines of the people in the files that had been confirmed by `as_of`."""

    def __init__(self, mailing: Mailing, as_of: datetime) -> None:
        self.mailing, self.as_of = mailing, as_of
        self.files = list(mailing.files.filter(confirmation__at__lte=as_of))
        self.file_ids = [file.id for file in self.files]

    def file_of(self, row: LineRow) -> Upload:
        return self.files[row.file - 1]

    def first_in(self, file: Upload) -> Iterator[list[ReportLine]]:
        """The people whose first row is in this file, in its order."""
        earlier = self.file_ids[: self.files.index(file)]
        terms = {"file": file.id, "earlier": earlier, "size": BATCH, "after": UUID(int=0)}
        while found := sql.fetch(_NEWCOMERS, terms):
            yield self.of_people([person_key for _, person_key in found])
            terms["after"] = found[-1][0]

    def of_rows(self, ids: Collection[UUID]) -> list[ReportLine]:
        rows = MailingRow.objects.filter(id__in=sql.among(ids)).values_list("person_key", flat=True)
        return self.of_people(list(rows))

    @sql.one_snapshot()
    def of_people(self, person_keys: list[UUID]) -> list[ReportLine]:
        """In the order of their first rows."""
        rows = sql.fetch_as(LineRow, _ROWS_OF, {"people": person_keys, "files": self.file_ids})
        histories = read_histories([row.notice_id for row in rows if row.notice_id], self.as_of)
        settled = Settlement.objects.filter(row_id__in=sql.among(row.id for row in rows), at__lte=self.as_of)
        people, settlements = defaultdict(list), defaultdict(list)
        for row in rows:
            row.history = histories.get(row.notice_id) if row.notice_id else None
            people[row.person_key].append(row)
        if found := list(settled.order_by("id")):
            owners = {row.id: row.person_key for row in rows}
            for each in found:
                settlements[owners[each.row_id]].append(each)
        return [self._line(own, settlements.get(key, [])) for key, own in people.items()]

    @cached_property
    def _being_sent(self) -> set[int]:
        """The numbers of the files whose waiting rows will be queued."""
        revision_id = None if self.mailing.is_cancelled else self.mailing.revision_id
        return {number for number, file in enumerate(self.files, 1) if file.revision_id == revision_id}

    @cached_property
    def _replacing(self) -> list[Upload | None]:
        """For each file, the first later one that replaces the list."""
        return [
            next((later for later in self.files[number:] if later.replaces), None)
            for number in range(1, len(self.files) + 1)
        ]

    def _line(self, rows: list[LineRow], settlements: list[Settlement]) -> ReportLine:
        newest = [row for row in rows if row.file == rows[-1].file]
        current = next((row for row in newest if not row.is_duplicate), newest[0])
        is_waiting = any(row.due_at and row.file in self._being_sent for row in rows)
        line = ReportLine(rows, current, settlements, self._replacing[current.file - 1], is_waiting)
        line.outcome = self._outcome(line)
        return line

    def _outcome(self, line: ReportLine) -> Outcome:
        counted = self._notices_that_count(line)
        for outcome in _REACHED:
            line.told_by = next((row for row, history in counted if history.outcome == outcome), None)
            if line.told_by or (outcome == Outcome.ANOTHER_WAY and _was_told_by_hand(line)):
                return outcome
        if line.dropped_by or any(self._still_holds(each, line) for each in line.settlements):
            return Outcome.DROPPED
        return Outcome.REJECTED if line.current.is_rejected else Outcome.NOT_REACHED

    def _notices_that_count(self, line: ReportLine) -> list[tuple[LineRow, NoticeHistory]]:
        """Newest first. Left out are those to an address that a later file changed, which may be a stranger's,
        and those that two people chose to follow with a changed row.
        """
        sent = [(row, row.history) for row in reversed(line.rows) if row.history]
        if not sent or sent[-1][0] is line.rows[-1]:
            return sent
        line.readdressed = tuple(row for row, history in sent if _was_readdressed(row, history, line.rows))
        # A row that was replaced while it waited is owed to nobody.
        owed = [
            row.version
            for row in line.rows
            if row.was_to_be_sent
            and (row.notice_id or row is line.current)
            and not line.dropped_by
            and self.file_of(row).chosen.send_again == SendAgain.CHANGED
        ]
        return [
            (row, history)
            for row, history in sent
            if row not in line.readdressed and row.version >= max(owed, default=0)
        ]

    def _still_holds(self, not_needed: Settlement, line: ReportLine) -> bool:
        """A file that is confirmed later, to be sent to them, says that they need the notice after all."""
        return not any(
            row.was_to_be_sent and self.file_of(row).confirmation.at > not_needed.at for row in line.rows
        )


def _was_told_by_hand(line: ReportLine) -> bool:
    return any(each.means != Settlement.Means.NOT_NEEDED for each in line.settlements) or any(
        history.by_letter_or_call for history in line.histories
    )


def _was_readdressed(row: LineRow, history: NoticeHistory, rows: list[LineRow]) -> bool:
    # 0.1.0 did not compare a later row with the one that was sent.
    for later in (each for each in reversed(rows) if each.file > row.file and each.change):
        if later.email_key or later.sms_key:
            return history.went_elsewhere(later.email_key, later.sms_key)
        if not later.is_rejected:
            # It was erased, so nothing shows that the address was not among what changed.
            return later.version != row.version and history.outcome in _REACHED
    return False
