"""A report's line for each row: its outcome at a given moment, from the evidence and decisions up to then."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.batches import in_batches
from notifications.core.encryption.records import decrypt_records
from notifications.core.ids import first_id_at
from notifications.core.times import TimeFormatter, in_utc
from notifications.ledger.rules.enums import Resolution
from notifications.ledger.timeline import labels
from notifications.mailings import selectors
from notifications.mailings.models import ERASED, Letter, Mailing, MailingRow, Upload
from notifications.mailings.reports.history import NoticeHistory, Outcome, read_histories
from notifications.mailings.uploads import validation

UNREACHED = (Outcome.NOT_REACHED, Outcome.REJECTED)
_BATCH = 2000
_COLUMNS = ("id", "upload_id", "number", "key", "standing", "column", "problem", "locale", "notice_id")


@dataclass(slots=True)
class ReportLine:
    """A row's columns, followed by what `LineReader` finds out about it."""

    row_id: UUID
    upload_id: UUID
    number: int
    key: UUID | None
    standing: str
    column: str
    problem: str
    locale: str
    notice_id: UUID | None

    outcome: Outcome = Outcome.NOT_REACHED
    # The notice on which a person would act: the newest of this row's duty that is not a copy.
    latest_id: UUID | None = None
    # Every notice that the line is based on.
    notice_ids: list[UUID] = field(default_factory=list)
    recipient: dict[str, Any] = field(default_factory=dict)
    sentences: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)


class LineReader:
    """Reads the lines of the files that had been confirmed by `as_of`."""

    def __init__(self, mailing: Mailing, as_of: datetime, write_time: TimeFormatter | None = None) -> None:
        self._as_of, self._time = as_of, write_time or partial(in_utc, timespec="minutes")
        self.files = {file.id: file for file in mailing.files.filter(confirmation__at__lte=as_of)}
        self._cancelled = AuditEvent.objects.filter(
            object_id=str(mailing.id), action="mailing.cancelled", at__lte=as_of
        ).first()

    def of_file(self, upload: Upload) -> Iterator[list[ReportLine]]:
        for batch in in_batches(upload.rows.values_list(*_COLUMNS, named=True), _BATCH):
            yield self._fill_in([ReportLine(*row) for row in batch])

    def of_rows(self, ids: Sequence[UUID]) -> list[ReportLine]:
        rows = MailingRow.objects.filter(id__in=ids, upload__in=self.files).order_by("id")
        return self._fill_in([ReportLine(*row) for row in rows.values_list(*_COLUMNS)])

    @sql.one_snapshot()
    def _fill_in(self, lines: list[ReportLine]) -> list[ReportLine]:
        elsewhere = selectors.notices_for([line.key for line in lines if not line.notice_id])
        senders = {}
        for line in lines:
            # Another row of the same file has the notice of a duplicate, which stays rejected.
            if (
                line.key in elsewhere
                and not line.notice_id
                and not line.problem.startswith(validation.DUPLICATE)
            ):
                notice_id, upload_id = elsewhere[line.key]
                if upload_id != line.upload_id and upload_id in self.files:
                    line.notice_id, senders[line.row_id] = notice_id, self.files[upload_id]
        notice_ids = [line.notice_id for line in lines if line.notice_id]
        histories = read_histories(notice_ids, self._as_of)
        unsent = [line.row_id for line in lines if line.row_id in senders or line.notice_id not in histories]
        letters = {
            each.row_id: each for each in Letter.objects.filter(row_id__in=unsent, at__lte=self._as_of)
        }
        opened = decrypt_records(notice_ids + unsent)
        for line in lines:
            if plaintext := opened.get(line.notice_id or line.row_id):
                to = plaintext.metadata.get("to", {})
                line.recipient = {"email": to.get("email"), "phone": to.get("sms")} | plaintext.metadata
            if line.standing == MailingRow.Standing.REJECTED:
                line.outcome = Outcome.REJECTED
                line.sentences.append(f"Rejected. {line.column}: {line.problem}".replace(". : ", ". ", 1))
            if line.notice_id and line.notice_id in histories:
                self._add_history(line, histories[line.notice_id], senders.get(line.row_id))
            else:
                self._add_unsent(line)
            if letter := letters.get(line.row_id):
                self._add_letter(line, letter)
            line.people = list(dict.fromkeys(filter(None, line.people)))
        return lines

    def _add_history(self, line: ReportLine, history: NoticeHistory, other_file: Upload | None) -> None:
        confirmation = (other_file or self.files[line.upload_id]).confirmation
        if other_file:
            line.sentences.append(f"This recipient was sent to from file {confirmation.number}.")
        line.people += [confirmation.preparer_name, confirmation.name]
        line.outcome, line.notice_ids = history.outcome, history.notice_ids
        line.latest_id, line.locale = history.latest_id, history.locale
        # Evidence comes before the decision that it caused in the same moment.
        events = sorted(history.events, key=lambda event: (event[0], not event[1].startswith("The ")))
        line.sentences += dict.fromkeys(f"{self._time(at)}: {sentence}" for at, sentence, _ in events)
        line.people += [who for _, _, who in events]
        if not events:
            line.sentences.append("It was queued, and had not been handed to a provider yet.")

    def _add_unsent(self, line: ReportLine) -> None:
        """Say why the row has no notice to show."""
        is_purged = line.notice_id and line.notice_id < first_id_at(self._as_of)
        line.notice_id = None
        if line.standing == MailingRow.Standing.REJECTED:
            return
        latest = list(self.files.values())[-1]
        if is_purged:
            line.sentences.append("Retention has removed the record of its notice, so nothing can be shown.")
        elif line.problem == ERASED:
            line.sentences.append(ERASED)
        elif self._cancelled:
            who = self._cancelled.actor_name
            line.sentences.append(
                f"{self._time(self._cancelled.at)}: {who} cancelled the mailing before it was sent."
            )
            line.people.append(who)
        elif latest.revision_id != self.files[line.upload_id].revision_id:
            line.sentences.append(
                f"It was not sent: the wording changed, and file {latest.confirmation.number} took over."
            )
        else:
            line.sentences.append("It had not been queued yet.")

    def _add_letter(self, line: ReportLine, letter: Letter) -> None:
        sentence = labels.RESOLUTIONS[Resolution.TOLD_BY_LETTER].format(who=letter.name, on=letter.sent_on)
        line.sentences.append(f"{self._time(letter.at)}: {sentence}")
        line.people.append(letter.name)
        if line.outcome != Outcome.DELIVERED:
            line.outcome = Outcome.ANOTHER_WAY
