"""Verifies what seals cannot cover in a mailing: its state, its files and their rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import F, Sum
from django.db.models.functions import Length
from more_itertools import sliced

from notifications.content.document import digest
from notifications.core import clock, sql
from notifications.core.addresses import recipient_key
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records
from notifications.core.ids import first_id_at, milliseconds_of
from notifications.evidence import removal
from notifications.evidence.seals import purged_rows
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.verification.problems import Problem, found_twice
from notifications.evidence.verification.verifier import CHECKS, BatchCheck
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.routing.models import CancelledMailing, PausedMailing
from notifications.mailings.models import (
    DUPLICATE,
    ERASED,
    Confirmation,
    Mailing,
    MailingRow,
    RowHashes,
    Upload,
)
from notifications.mailings.uploads import row_hashes, validation
from notifications.mailings.uploads.row_hashes import FIXED_BYTES, HASH, HASH_BYTES

_STATE = Mailing.State
_STATE_AFTER = {
    "mailing.paused": _STATE.PAUSED,
    "mailing.resumed": _STATE.SENDING,
    "mailing.finished": _STATE.FINISHED,
    "mailing.cancelled": _STATE.CANCELLED,
}
# Only quiet hours put a row off, and they end within a day, though the clocks may change in it.
_LONGEST_WAIT = timedelta(hours=26)
# 0.1.0 knew a person by the row's key. A row that repeated a key at another address is someone else.
# Once either address has been erased, that cannot be derived again.
_OLD_PERSON = f"""
    CASE WHEN NOT starts_with(item.problem, '{DUPLICATE}') THEN coalesce(item.key, item.id) ELSE coalesce((
        SELECT CASE WHEN first.addresses = concat(item.email_key, item.sms_key) THEN item.key
            ELSE md5(concat(item.key, item.email_key, item.sms_key))::uuid END
        FROM (
            SELECT concat(email_key, sms_key) AS addresses, 1 AS place FROM mailings_row
            WHERE person_key = item.key AND (upload_id = item.upload_id AND standing <> 'rejected') IS TRUE
            UNION ALL SELECT concat(email_key, sms_key), 2 FROM ledger_notice WHERE key_hash = item.key
        ) first
        WHERE first.addresses <> '' AND concat(item.email_key, item.sms_key) <> '' ORDER BY place LIMIT 1
    ), item.person_key) END
"""
_IS_REPLACED = """
    EXISTS (
        SELECT FROM mailings_confirmation later JOIN mailings_upload file ON file.id = later.upload_id
        WHERE later.mailing_id = %(mailing)s AND later.number > %(number)s AND (
            file.choices ->> 'earlier_files' = 'replace' OR file.rows_missing
            OR file.id = ANY(ARRAY(SELECT upload_id FROM mailings_row WHERE person_key = item.person_key))
        )
    )
"""
_WAS_TOLD = """
    EXISTS (
        SELECT FROM mailings_row other WHERE other.person_key = item.person_key AND other.id <> item.id
        AND (other.notice_id IS NOT NULL OR EXISTS (SELECT FROM mailings_letter WHERE row_id = other.id))
    )
"""
_ROWS = f"""
    SELECT item.id, number, {HASH}, standing, problem, due_at, notice_id, item.email_key, item.sms_key,
        item.recipient_id_key, change = '', change <> '' OR (version, earlier_id) IS NOT DISTINCT FROM (0, NULL)
            AND person_key = {_OLD_PERSON},
        CASE WHEN standing = 'replaced' THEN {_IS_REPLACED} END,
        CASE WHEN standing = 'repeat' AND change <> '' THEN {_WAS_TOLD} END,
        notice.id,
        notice.mailing_id = %(mailing)s AND notice.revision_id = %(revision)s AND notice.created_at >= %(confirmed_at)s,
        notice_id IS NULL AND (
            SELECT true FROM mailings_row other JOIN mailings_confirmation USING (upload_id)
            WHERE other.key = item.key AND other.notice_id IS NOT NULL LIMIT 1
        ) IS TRUE
    FROM mailings_row item LEFT JOIN LATERAL (
        SELECT id, mailing_id, revision_id, created_at FROM ledger_notice WHERE key_hash = item.key LIMIT 1
    ) notice ON true
    WHERE upload_id = %(upload)s AND item.id BETWEEN %(first)s AND %(last)s ORDER BY item.id
"""


@dataclass(slots=True)
class _StoredRow:
    id: UUID
    number: int
    hash: bytes
    standing: str
    problem: str
    due_at: datetime | None
    notice_id: UUID | None
    email_key: UUID | None
    sms_key: UUID | None
    recipient_id_key: UUID | None
    # Whether 0.1.0 checked it. Its hash then leaves out its person.
    is_old: bool
    has_its_person: bool
    has_later_file: bool | None
    has_earlier_notice: bool | None
    # The notice that was sealed with this row's key, and whether this file can have sent it.
    keyed_notice_id: UUID | None
    fits_file: bool | None
    sent_by_another_row: bool

    @property
    def may_lack_data(self) -> bool:
        """0.1.0 kept none of a row that it had sent, or found to be a repeat."""
        return self.is_old and (bool(self.notice_id) or self.standing == MailingRow.Standing.REPEAT)


def mailing_problems(mailing_ids: list[UUID]) -> list[Problem]:
    """A mailing's state must follow from its audit events, and each file must be as it was confirmed."""
    return [problem for key in mailing_ids for problem in found_twice(partial(_mailing_problems, key))]


def _mailing_problems(mailing_id: UUID) -> Iterator[Problem]:
    mailing = Mailing.objects.get(pk=mailing_id)
    confirmations = list(Confirmation.objects.filter(mailing=mailing).order_by("number"))
    files = Upload.objects.in_bulk([each.upload_id for each in confirmations])
    for confirmation in confirmations:
        subject = f"file {confirmation.number} of mailing {mailing_id} (mailings_upload)"
        if not (file := files.get(confirmation.upload_id)):
            yield Problem("removed", subject, "it was confirmed, and it is gone")
        elif fault := _file_fault(file, confirmation) or _count_fault(file):
            yield Problem("changed", subject, fault)
    latest = files.get(confirmations[-1].upload_id) if confirmations else None
    if fault := _state_fault(mailing) or _queue_fault(mailing, latest):
        yield Problem.of_row("unsupported", KINDS["mailing"], mailing_id, fault)


def _file_fault(file: Upload, confirmation: Confirmation) -> str:
    try:
        is_as_confirmed = digest(validation.statement(file)) == confirmation.digest == file.digest
    except (AssertionError, AttributeError, TypeError, ObjectDoesNotExist):
        is_as_confirmed = False
    made_then = milliseconds_of(file.id) == milliseconds_of(first_id_at(file.created_at))
    if not (is_as_confirmed and made_then) or file.discarded:
        return "it is not what was confirmed"
    return ""


def _count_fault(file: Upload) -> str:
    rows, rejected = file.rows.count(), file.rows.filter(standing=MailingRow.Standing.REJECTED).count()
    has_name = bool(decrypt_records([file.id], contents=True))
    if removal.deleted_among([file.id]):
        is_sound = file.rows_missing and not (file.purged and rows)
        return "" if is_sound else "it is not marked as retention left it"
    if file.rows_missing or file.purged:
        return "it is marked as purged, and no purge is on record"
    if rows != file.total:
        return f"it was confirmed with {file.total:,} rows, and has {rows:,} (mailings_row)"
    if rejected != file.counts["rows"].get(MailingRow.Standing.REJECTED, 0):
        return "its count of rejected rows is not that of its rows"
    if file.row_hashes.aggregate(size=Sum(Length("hashes")))["size"] != rows * row_hashes.HASH_BYTES:
        return "it lacks a hash for each of its rows"
    return "" if has_name else "its name is damaged or gone"


def _state_fault(mailing: Mailing) -> str:
    state, pause = _STATE.DRAFT, ""
    events = AuditEvent.objects.filter(object_id=str(mailing.id)).order_by("id")
    for action, cause in events.values_list("action", "detail__cause"):
        if action in _STATE_AFTER:
            state, pause = _STATE_AFTER[action], cause or ""
        elif action == "mailing.confirmed" and (state != _STATE.PAUSED or pause == Mailing.Pause.REVISION):
            state, pause = _STATE.SENDING, ""
    if (_STATE.CANCELLED if mailing.is_cancelled else mailing.state, mailing.pause) != (state, pause):
        return f"its state or its pause is not that of its audit events, which leave it {state}"
    return ""


def _queue_fault(mailing: Mailing, latest: Upload | None) -> str:
    if mailing.revision_id != (latest and latest.revision_id):
        return "its revision is not that of the file confirmed last"
    if CancelledMailing.objects.filter(mailing_id=mailing.id).exists() != mailing.is_cancelled:
        return f"it is {mailing.state}, and the sender does not take it for that (ledger_cancelledmailing)"
    is_held = PausedMailing.objects.filter(mailing_id=mailing.id).exists()
    must_be_held = mailing.state in (_STATE.PAUSED, _STATE.CANCELLING)
    # A cancelled one is held until all of its notices are stopped.
    if is_held != must_be_held and mailing.state != _STATE.CANCELLED:
        return f"it is {mailing.state}, and its queue is {'held' if is_held else 'not held'}"
    return ""


def row_problems(row_hashes_ids: list[UUID]) -> list[Problem]:
    """Each row must match its sealed hash, and what has since become of it must follow from the record."""
    parts = RowHashes.objects.filter(id__in=row_hashes_ids).order_by("id")
    return [problem for part in parts for problem in found_twice(partial(_row_problems, part))]


def problems_near_rows(row_ids: list[UUID]) -> list[Problem]:
    """The problems of these rows, and of the others whose hashes are stored with theirs."""
    parts = RowHashes.objects.filter(
        upload__rows__id__in=row_ids, id__lte=F("upload__rows__id"), last_id__gte=F("upload__rows__id")
    )
    return row_problems(list(parts.values_list("id", flat=True)))


def _row_problems(part: RowHashes) -> Iterator[Problem]:
    # A missing confirmation is reported by its seal, and a missing file by `mailing_problems`.
    if confirmation := Confirmation.objects.filter(upload=part.upload_id).select_related("upload").first():
        yield from _RowChecker(part, confirmation).problems()


class _RowChecker:
    def __init__(self, part: RowHashes, confirmation: Confirmation) -> None:
        self._part, self._confirmation, self._file = part, confirmation, confirmation.upload
        terms: dict[str, object] = {"upload": part.upload_id, "first": part.id, "last": part.last_id}
        terms |= {
            "revision": self._file.revision_id,
            "mailing": confirmation.mailing_id,
            "number": confirmation.number,
            "confirmed_at": confirmation.at,
        }
        self._rows = sql.fetch_as(_StoredRow, _ROWS, terms)
        ids = [row.id for row in self._rows]
        self._plaintexts = decrypt_records(ids, contents=True)
        # Read after the rows, so that a purge or an erasure that has just committed accounts for what it took.
        files = set(
            Confirmation.objects.filter(mailing=confirmation.mailing_id).values_list("upload", flat=True)
        )
        self._purged_files = removal.deleted_among(files)
        self._erased = removal.deleted_among([key for key in ids if key not in self._plaintexts])
        self._purged_notices = purged_rows.purged_notices(
            [row.notice_id for row in self._rows if row.notice_id and not row.keyed_notice_id]
        )
        self._latest_due = clock.now() + _LONGEST_WAIT

    def problems(self) -> Iterator[Problem]:
        hashes = {each[:FIXED_BYTES]: each for each in sliced(bytes(self._part.hashes), HASH_BYTES)}
        place = f"file {self._confirmation.number} of mailing {self._confirmation.mailing_id}"
        for row in self._rows:
            confirmed = hashes.get(row.hash[:FIXED_BYTES])
            if not (confirmed and row.has_its_person) or (
                confirmed != row.hash and row.id not in self._erased
            ):
                what, fault = "changed", "it differs from what was confirmed"
            else:
                what, fault = (
                    "unsupported",
                    self._link_fault(row) or self._state_fault(row) or self._data_fault(row),
                )
            if fault:
                yield Problem(what, f"row {row.number} of {place} (mailings_row {row.id})", fault)
        if (gone := len(hashes) - len(self._rows)) > 0 and self._file.id not in self._purged_files:
            span = f"{self._part.id} to {self._part.last_id}"
            subject = f"{gone:,} row{'s' * (gone > 1)} of {place} (mailings_row {span})"
            yield Problem("removed", subject, "gone since the file was confirmed, and no purge is on record")

    def _link_fault(self, row: _StoredRow) -> str:
        if row.notice_id:
            is_its_own = row.notice_id == row.keyed_notice_id and row.fits_file
            was_purged = not row.keyed_notice_id and row.notice_id in self._purged_notices
            return "" if is_its_own or was_purged else "its notice is not its own"
        was_sent = row.keyed_notice_id or row.standing == MailingRow.Standing.REPEAT
        is_explained = row.sent_by_another_row or (row.has_earlier_notice and not row.keyed_notice_id)
        if was_sent and not (is_explained or self._purged_files):
            return "no row has the notice that was sent for its recipient"
        return ""

    def _state_fault(self, row: _StoredRow) -> str:
        if row.standing == MailingRow.Standing.REJECTED:
            return "it was rejected, and is marked as waiting or sent" if row.due_at or row.notice_id else ""
        is_erased = row.problem == ERASED
        may_stand = {
            MailingRow.Standing.READY.value: is_erased or not row.problem,
            MailingRow.Standing.SUPPRESSED.value: bool(row.problem),
            MailingRow.Standing.REPEAT.value: True,
            MailingRow.Standing.REPLACED.value: row.has_later_file,
        }
        if not may_stand.get(row.standing):
            return "its check did not give it this result"
        is_left_out = row.standing in (MailingRow.Standing.REPEAT, MailingRow.Standing.REPLACED)
        if sum(map(bool, (row.due_at, row.notice_id, is_left_out, is_erased))) != 1:
            return "it is not exactly one of waiting, sent, a repeat, replaced and erased"
        if row.due_at and not self._file.created_at <= row.due_at <= self._latest_due:
            return "its due time is not one that it can have been given"
        return ""

    def _data_fault(self, row: _StoredRow) -> str:
        plaintext = self._plaintexts.get(row.id)
        is_whole = plaintext and row.problem != ERASED and (plaintext.contents or self._file.content_purged)
        if not (is_whole or (row.may_lack_data and not plaintext) or row.id in self._erased):
            return "its data is damaged or gone, and no erasure is on record"
        addresses = (plaintext and plaintext.metadata.get(name) for name in ("email", "phone"))
        keys = [recipient_key(address) if address else None for address in addresses]
        their_id = plaintext and plaintext.metadata.get("recipient_id")
        if row.recipient_id_key != (reference_hash(their_id) if their_id else None) or (
            row.standing != MailingRow.Standing.REJECTED and keys != [row.email_key, row.sms_key]
        ):
            return "the keys by which erasure and holds find it are not those of its addresses"
        return ""


CHECKS.register("mailings", BatchCheck(Mailing.objects.all(), 10, (mailing_problems,)))
CHECKS.register("mailing_rows", BatchCheck(RowHashes.objects.all(), 10, (row_problems,)))
