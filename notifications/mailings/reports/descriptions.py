"""Says in words who a line is about, what was done for them, and by whom."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache, partial
from typing import Any
from uuid import UUID

from notifications.core.addresses import mask
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records
from notifications.core.ids import first_id_at
from notifications.core.times import TimeFormatter, in_utc
from notifications.ledger.rules.enums import Resolution
from notifications.ledger.timeline import labels
from notifications.mailings.models import ERASED, Settlement
from notifications.mailings.reports.history import NoticeHistory, Outcome
from notifications.mailings.reports.lines import LineReader, LineRow, ReportLine

COLUMNS = (
    *("file", "row", "recipient_id", "email", "phone", "locale"),
    *("outcome", "what_was_done", "by_whom", "notice", "all_rows"),
)
_SETTLEMENTS: dict[str, str] = {
    Settlement.Means.LETTER: labels.RESOLUTIONS[Resolution.TOLD_BY_LETTER],
    Settlement.Means.CALL: labels.RESOLUTIONS[Resolution.TOLD_BY_CALL],
    Settlement.Means.ATTESTED: "{who} attested that the earlier notice reached them."
    " This is their word, not the provider's evidence.",
    Settlement.Means.NOT_NEEDED: "{who} decided that they do not need the notice.",
}


@dataclass(slots=True)
class Description:
    line: ReportLine
    # The row that says who they are: the one whose notice reached them, or else the newest.
    row: LineRow
    recipient: dict[str, Any] = field(default_factory=dict)
    # The row's `data` and uploaded `cells`, if they were asked for and are still kept.
    contents: dict[str, Any] = field(default_factory=dict)
    sentences: list[str] = field(default_factory=list)
    by_whom: list[str] = field(default_factory=list)

    @property
    def masked_address(self) -> str:
        """Nothing for an address that could not be read, since its cell may hold anything."""
        for name, key in (("email", self.row.email_key), ("phone", self.row.sms_key)):
            if self.recipient.get(name) and (key or not self.row.is_rejected):
                return mask(self.recipient[name])
        return ""

    def as_cells(self) -> dict[str, object]:
        """By the names in `COLUMNS`."""
        line, first = self.line, self.line.rows[0]
        sent = line.told_by or next((row for row in reversed(line.rows) if row.history), None)
        return {
            "file": first.file,
            "row": first.number,
            **{name: self.recipient.get(name) for name in ("recipient_id", "email", "phone")},
            "locale": sent.history.first.locale if sent and sent.history else self.row.locale,
            "outcome": line.outcome,
            "what_was_done": " ".join(self.sentences),
            "by_whom": "; ".join(dict.fromkeys(filter(None, self.by_whom))),
            "notice": sent and sent.notice_id,
            "all_rows": "; ".join(row.place for row in line.rows),
        }


def _row_to_show(line: ReportLine) -> LineRow:
    if line.current.is_repeat and not line.current.change:
        # 0.1.0 kept nothing of a row whose recipient had been sent to.
        return next((row for row in reversed(line.rows) if row.notice_id), line.current)
    return line.told_by or line.current


def _record_id(row: LineRow) -> UUID:
    """0.1.0 deleted a row's record once its notice had one."""
    return row.id if row.change else row.notice_id or row.id


def _add_later_ids(described: list[Description]) -> None:
    """A file may fill in the id of someone who had been sent to without one."""
    without = {
        each.line.current.id: each
        for each in described
        if each.row.version != each.line.current.version and not each.recipient.get("recipient_id")
    }
    for row_id, plaintext in decrypt_records(without).items():
        without[row_id].recipient["recipient_id"] = plaintext.metadata.get("recipient_id")


class Describer:
    def __init__(self, reader: LineReader, write_time: TimeFormatter | None = None) -> None:
        self._reader = reader
        # A batch of notices shares its times.
        self._time = lru_cache(1000)(write_time or partial(in_utc, timespec="minutes"))

    @cached_property
    def _cancellation(self) -> AuditEvent | None:
        return AuditEvent.objects.filter(
            object_id=str(self._reader.mailing.id), action="mailing.cancelled", at__lte=self._reader.as_of
        ).first()

    def describe(self, lines: list[ReportLine], *, contents: bool = False) -> list[Description]:
        described = [Description(line, _row_to_show(line)) for line in lines]
        opened = decrypt_records([_record_id(each.row) for each in described], contents=contents)
        for each in described:
            if plaintext := opened.get(_record_id(each.row)):
                to = plaintext.metadata.get("to", {})
                each.recipient = {"email": to.get("email"), "phone": to.get("sms")} | plaintext.metadata
                each.contents = plaintext.contents
            self._tell(each)
        _add_later_ids(described)
        return described

    def _tell(self, about: Description) -> None:
        line = about.line
        for row in line.rows:
            if row.history:
                self._add_history(about, row, row.history)
            elif row.notice_id and row.notice_id < first_id_at(self._reader.as_of):
                about.sentences.append(
                    "Retention has removed the record of their notice, so nothing can be shown."
                )
            elif row.is_rejected:
                self._add_rejection(about, row)
            elif row is line.current and not row.is_repeat:
                self._add_unsent(about, row)
        if file := line.dropped_by:
            confirmation = file.confirmation
            sentence = f"File {confirmation.number} replaced the list, and does not have them."
            self._add(about, confirmation.at, sentence, confirmation.preparer_name, confirmation.name)
        for each in line.settlements:
            self._add(about, each.at, _SETTLEMENTS[each.means].format(who=each.name, on=each.on), each.name)
        if not about.sentences:
            self._add_unsent(about, line.current)

    def _add(self, about: Description, at: datetime, sentence: str, *names: str) -> None:
        about.sentences.append(f"{self._time(at)}: {sentence}")
        about.by_whom += names

    def _add_rejection(self, about: Description, row: LineRow) -> None:
        rows = about.line.rows
        if row.is_duplicate and any(other.file == row.file and not other.is_duplicate for other in rows):
            return
        if any(later.file > row.file and later.problem == row.problem for later in rows):
            return
        what = f"{row.place.capitalize()} was rejected." if len(rows) > 1 else "Rejected."
        about.sentences.append(f"{what} {row.column}{row.column and ': '}{row.problem}")

    def _add_history(self, about: Description, row: LineRow, history: NoticeHistory) -> None:
        line, confirmation = about.line, self._reader.file_of(row).confirmation
        if row is not line.rows[0] or len(line.histories) > 1:
            about.sentences.append(f"{row.place.capitalize()} became a notice.")
        about.by_whom += [confirmation.preparer_name, confirmation.name]
        # Evidence comes before the decision that it caused in the same moment.
        events = sorted(history.events, key=lambda event: (event[0], not event[1].startswith("The ")))
        about.sentences += dict.fromkeys(f"{self._time(at)}: {sentence}" for at, sentence, _ in events)
        about.by_whom += [who for _, _, who in events]
        if not events:
            about.sentences.append("It was queued, and had not been handed to a provider yet.")
        if row in line.readdressed:
            about.sentences.append(
                "A later file gave another address, so this does not show that they were told."
                if about.recipient or line.current.is_rejected
                else "A later file changed their row, which was then erased, so the address may have been wrong."
            )
        elif (
            history.outcome != Outcome.NOT_REACHED
            and not line.current.is_rejected
            and row.differs_from(line.current)
        ):
            about.sentences.append(f"It has the values of file {row.file}, which a later file changed.")

    def _add_unsent(self, about: Description, row: LineRow) -> None:
        """Say why their newest row has no notice to show."""
        latest, cancellation = self._reader.files[-1], self._cancellation
        subject = row.place.capitalize() if about.sentences else "It"
        if row.problem == ERASED:
            about.sentences.append(ERASED)
        elif about.line.dropped_by:
            about.sentences.append(f"{subject} was not sent.")
        elif cancellation:
            who = cancellation.actor_name
            self._add(about, cancellation.at, f"{who} cancelled the mailing before it was sent.", who)
        elif latest.revision_id != self._reader.file_of(row).revision_id:
            about.sentences.append(
                f"{subject} was not sent: the wording changed, and file {latest.confirmation.number} took over."
            )
        else:
            about.sentences.append(f"{subject} had not been queued yet.")
