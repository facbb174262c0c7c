"""Each row of a confirmed file must match its sealed hash, and what has since become of it must follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.db.models import F
from more_itertools import sliced

from notifications.core import clock, sql
from notifications.core.addresses import recipient_key
from notifications.core.encryption.records import decrypt_records
from notifications.evidence import removal
from notifications.evidence.seals import purged_rows
from notifications.evidence.verification.findings import Problem, found_twice
from notifications.mailings.models import ERASED, Confirmation, MailingRow, RowHashes
from notifications.mailings.uploads.row_hashes import FIXED_BYTES, HASH, HASH_BYTES

# Only quiet hours put a row off, and they end within a day, though the clocks may change in it.
_LONGEST_WAIT = timedelta(hours=26)
_ROWS = f"""
    SELECT item.id, number, {HASH}, standing, problem, due_at, notice_id, item.email_key, item.sms_key,
        notice.id, notice.revision_id = %(revision)s AND notice.created_at >= %(confirmed_at)s,
        notice_id IS NULL AND (
            SELECT true FROM mailings_row other JOIN mailings_confirmation USING (upload_id)
            WHERE other.key = item.key AND other.notice_id IS NOT NULL LIMIT 1
        ) IS TRUE
    FROM mailings_row item LEFT JOIN LATERAL (
        SELECT id, revision_id, created_at FROM ledger_notice WHERE key_hash = item.key LIMIT 1
    ) notice ON true
    WHERE upload_id = %(upload)s AND item.id BETWEEN %(first)s AND %(last)s ORDER BY item.id
"""


@dataclass(slots=True)
class _Found:
    id: UUID
    number: int
    hash: bytes
    standing: str
    problem: str
    due_at: datetime | None
    notice_id: UUID | None
    email_key: UUID | None
    sms_key: UUID | None
    # The notice that was sealed with this row's key, and whether this file can have sent it.
    keyed_notice_id: UUID | None
    fits_file: bool | None
    sent_by_another_row: bool

    @property
    def is_done(self) -> bool:
        """Whether a notice has taken its data over."""
        return bool(self.notice_id) or self.standing == MailingRow.Standing.REPEAT


def problems(row_hashes_ids: list[UUID]) -> list[Problem]:
    parts = RowHashes.objects.filter(id__in=row_hashes_ids).order_by("id")
    return [problem for part in parts for problem in found_twice(partial(_problems, part))]


def problems_around(row_ids: list[UUID]) -> list[Problem]:
    """Those of the parts that hold these rows."""
    parts = RowHashes.objects.filter(
        upload__rows__id__in=row_ids, id__lte=F("upload__rows__id"), last_id__gte=F("upload__rows__id")
    )
    return problems(list(parts.values_list("id", flat=True)))


def _problems(part: RowHashes) -> Iterator[Problem]:
    # A seal names a confirmation that is gone, and the check of its mailing names a file.
    if confirmation := Confirmation.objects.filter(upload=part.upload_id).select_related("upload").first():
        yield from _Checker(part, confirmation).problems()


class _Checker:
    def __init__(self, part: RowHashes, confirmation: Confirmation) -> None:
        self._part, self._confirmation, self._file = part, confirmation, confirmation.upload
        terms: dict[str, object] = {"upload": part.upload_id, "first": part.id, "last": part.last_id}
        terms |= {"revision": self._file.revision_id, "confirmed_at": confirmation.at}
        self._rows = sql.fetch_as(_Found, _ROWS, terms)
        unsent = [row.id for row in self._rows if not row.is_done]
        self._plaintexts = decrypt_records(unsent, contents=True)
        # Read after the rows, so that a purge or an erasure that has just committed accounts for what it took.
        files = set(
            Confirmation.objects.filter(mailing=confirmation.mailing_id).values_list("upload", flat=True)
        )
        self._purged_files = removal.deleted_among(files)
        self._erased = removal.deleted_among([key for key in unsent if key not in self._plaintexts])
        self._purged_notices = purged_rows.purged_notices(
            [row.notice_id for row in self._rows if row.notice_id and not row.keyed_notice_id]
        )
        self._latest_due = clock.now() + _LONGEST_WAIT

    def problems(self) -> Iterator[Problem]:
        hashes = {each[:FIXED_BYTES]: each for each in sliced(bytes(self._part.hashes), HASH_BYTES)}
        place = f"file {self._confirmation.number} of mailing {self._confirmation.mailing_id}"
        for row in self._rows:
            confirmed = hashes.get(row.hash[:FIXED_BYTES])
            if not confirmed or (confirmed != row.hash and row.id not in self._erased):
                what, doubt = "changed", "it differs from what was confirmed"
            else:
                what, doubt = (
                    "unsupported",
                    self._doubt_link(row) or self._doubt_state(row) or self._doubt_data(row),
                )
            if doubt:
                yield Problem(what, f"row {row.number} of {place} (mailings_row {row.id})", doubt)
        if (gone := len(hashes) - len(self._rows)) > 0 and self._file.id not in self._purged_files:
            span = f"{self._part.id} to {self._part.last_id}"
            subject = f"{gone:,} row{'s' * (gone > 1)} of {place} (mailings_row {span})"
            yield Problem("removed", subject, "gone since the file was confirmed, and no purge is on record")

    def _doubt_link(self, row: _Found) -> str:
        if row.notice_id:
            is_its_own = row.notice_id == row.keyed_notice_id and row.fits_file
            was_purged = not row.keyed_notice_id and row.notice_id in self._purged_notices
            return "" if is_its_own or was_purged else "its notice is not its own"
        was_sent = row.keyed_notice_id or row.standing == MailingRow.Standing.REPEAT
        if was_sent and not (row.sent_by_another_row or self._purged_files):
            return "no row has the notice that was sent for its recipient"
        return ""

    def _doubt_state(self, row: _Found) -> str:
        if row.standing == MailingRow.Standing.REJECTED:
            return "it was rejected, and is marked as waiting or sent" if row.due_at or row.notice_id else ""
        is_erased = row.problem == ERASED
        may_stand = {
            MailingRow.Standing.READY.value: is_erased or not row.problem,
            MailingRow.Standing.SUPPRESSED.value: bool(row.problem),
            MailingRow.Standing.REPEAT.value: True,
        }
        if not may_stand.get(row.standing):
            return "its check did not give it this result"
        if (
            sum(map(bool, (row.due_at, row.notice_id, row.standing == MailingRow.Standing.REPEAT, is_erased)))
            != 1
        ):
            return "it is not exactly one of waiting, sent, a repeat and erased"
        if row.due_at and not self._file.created_at <= row.due_at <= self._latest_due:
            return "its due time is not one that it can have been given"
        return ""

    def _doubt_data(self, row: _Found) -> str:
        plaintext = self._plaintexts.get(row.id)
        is_whole = plaintext and row.problem != ERASED and (plaintext.contents or self._file.content_purged)
        if not (is_whole or row.is_done or row.id in self._erased):
            return "its data is damaged or gone, and no erasure is on record"
        addresses = (plaintext and plaintext.metadata.get(name) for name in ("email", "phone"))
        keys = [recipient_key(address) if address else None for address in addresses]
        if row.standing != MailingRow.Standing.REJECTED and keys != [row.email_key, row.sms_key]:
            return "the keys by which erasure and holds find it are not those of its addresses"
        return ""
