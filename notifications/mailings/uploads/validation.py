"""Checks a file's rows by rendering each one's notice, and stores them. Nothing is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.core import clock, spreadsheets, sql
from notifications.core.addresses import recipient_key
from notifications.core.audit.services import SYSTEM
from notifications.core.encryption.records import EncryptedBatch
from notifications.core.errors import Refused
from notifications.core.ids import new_id, parse_id
from notifications.ledger.eligibility import mark_blocked_recipients
from notifications.ledger.intake import preparation, requests
from notifications.ledger.locked_notices import attach_policy
from notifications.ledger.timeline.labels import STOPS
from notifications.mailings.models import DUPLICATE, MailingRow, Upload
from notifications.mailings.uploads import cells, row_keys
from notifications.mailings.uploads.choices import SeveralRows
from notifications.mailings.uploads.column_map import DATA, Matching

SEVERAL = "It has the same recipient as row"
_SLIPPED = (
    "The row has more cells than columns, so they may have slipped. Quote cells that hold the separator."
)
_CAUSES = (
    (DUPLICATE, "It repeats an earlier row."),
    (SEVERAL, "It has the same recipient as an earlier row, but other details."),
)
_MOST_CAUSES = 30
# IS TRUE keeps the planner on the index of people. That of the upload would read the whole file for each batch.
_EARLIER = """
    SELECT person_key, number, fingerprint FROM mailings_row
    WHERE person_key = ANY(%s::uuid[]) AND (upload_id = %s) IS TRUE ORDER BY number DESC
"""


@dataclass(slots=True)
class CheckedRow:
    """The columns of a `MailingRow`, and the recipient, data and cells for its encrypted record."""

    id: UUID
    upload_id: UUID
    number: int
    person_key: UUID | None = None
    version: int = 0
    key: UUID | None = None
    change: str = MailingRow.Change.NEW.value
    earlier_id: UUID | None = None
    fingerprint: UUID | None = None
    data_hash: UUID | None = None
    standing: str = MailingRow.Standing.READY.value
    column: str = ""
    problem: str = ""
    locale: str = ""
    email_key: UUID | None = None
    sms_key: UUID | None = None
    recipient_id_key: UUID | None = None
    due_at: datetime | None = None
    notice_id: None = None
    counted: bool = False

    recipient: dict[str, str] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    cells: dict[str, str] = field(default_factory=dict)
    first_key: str = ""


def statement(upload: Upload) -> dict[str, Any]:
    """The facts that a second person confirms. The upload's digest is their hash."""
    assert upload.revision
    return {
        "mailing": str(upload.mailing_id),
        "file_sha256": upload.sha256,
        "columns": upload.columns,
        "matching": upload.stored_matching,
        "revision": str(upload.revision),
        "revision_hash": upload.revision.hash,
        "rows": upload.total,
        **({} if upload.choices is None else {"choices": upload.choices}),
    }


class RowChecker:
    def __init__(self, upload: Upload) -> None:
        assert upload.revision_id and upload.matching
        self._upload = upload
        self._revision = catalogue.compiled(upload.revision_id).usable()
        self._instance = Instance.current()
        matching, names = Matching(**upload.matching), dict(upload.columns)
        self._reader = cells.CellReader(
            matching, self._revision.renderer.document, self._instance.default_country
        )
        self._names = {target: names[key] for target, key in matching.columns.items()}
        self._names |= {target: target.removeprefix(DATA) for target in matching.fixed}
        self._matching = matching
        self._sends_each = upload.chosen.several_rows == SeveralRows.EACH
        self._is_further = upload.mailing.files.exists()

    def store(self, lines: Sequence[spreadsheets.TableRow]) -> None:
        """Check and store one batch. Call it in a transaction, with the batches in the file's order."""
        now = clock.now()
        rows, prepared = [], {}
        for line in lines:
            if line.hidden:
                self._upload.counts["hidden"] = self._upload.counts.get("hidden", 0) + 1
                if not self._matching.include_hidden_rows:
                    continue
            rows.append(row := CheckedRow(new_id(now), self._upload.id, line.number))
            try:
                prepared[row.id] = self._prepare(row, line, now)
            except Refused as refusal:
                self._reject(row, refusal)
        self._find_people(rows)
        self._screen(
            [(row, prepared[row.id]) for row in rows if row.standing == MailingRow.Standing.READY], now
        )
        encrypted = EncryptedBatch()
        for row in rows:
            encrypted.add_record(row.id, row.recipient, {"data": row.data, "cells": row.cells})
            self._count(row)
        encrypted.store()
        sql.insert(MailingRow, rows)
        self._upload.save(update_fields=["counts"])

    def _read(self, row: CheckedRow, line: spreadsheets.TableRow) -> list[Refused]:
        """Fill in all that can be read, so that a later file can be matched with a rejected row too."""
        mailing_id, matched = self._upload.mailing_id, self._reader.matched(line.cells)
        recipient, faults = self._reader.recipient(matched)
        # What could not be read is kept as it was typed, for whoever corrects it.
        row.recipient = {fault.field: str(matched[fault.field][:400]) for fault in faults} | recipient
        row.cells = self._reader.as_text(line.cells)
        row.email_key, row.sms_key = (
            recipient_key(recipient[name]) if name in recipient else None for name in ("email", "phone")
        )
        if "recipient_id" in matched:
            row.recipient_id_key = requests.reference_hash(row.recipient["recipient_id"])
        row.data, faults_of_data = self._reader.data(matched, recipient.get("time_zone", ""))
        row.first_key = row_keys.first_key(mailing_id, recipient)
        if (
            row.first_key
            and not line.overflows
            and ("recipient_id" in recipient) == ("recipient_id" in matched)
        ):
            row.key = requests.idempotency_hash(row.first_key)
        # Where the matched cells do not say who it is, two rows are identical only if every cell is.
        row.fingerprint = row_keys.fingerprint(mailing_id, row.recipient, row.data if row.key else row.cells)
        row.data_hash = row_keys.data_hash(mailing_id, row.data, self._matching)
        row.person_key = row_keys.with_id(mailing_id, row.fingerprint, row.recipient)
        # The list of those not reached names each one's row, and may come back mended.
        if self._is_further and "rowid" in row.cells:
            row.earlier_id = parse_id(row.cells["rowid"])
        if line.overflows:
            return [Refused(_SLIPPED)]
        if not (row.email_key or row.sms_key):
            faults.append(
                Refused("The row has no address.", field="email" if "email" in self._names else "phone")
            )
        return faults + faults_of_data

    def _prepare(
        self, row: CheckedRow, line: spreadsheets.TableRow, now: datetime
    ) -> preparation.PreparedNotice:
        for fault in self._read(row, line):
            raise fault
        raw = cells.request_for(
            self._upload.mailing_id, row.first_key, self._revision.label, row.recipient, row.data
        )
        return preparation.prepare(
            requests.parse(raw),
            requests.identify(raw),
            self._revision,
            instance=self._instance,
            by=SYSTEM,
            now=now,
        )

    def _reject(self, row: CheckedRow, refusal: Refused) -> None:
        target = ".".join(refusal.field.removeprefix("to.").split(".")[:2])
        row.standing, row.problem, row.data = MailingRow.Standing.REJECTED.value, refusal.message, {}
        row.column = self._names.get(target, "")

    def _find_people(self, rows: list[CheckedRow]) -> None:
        """Give each row a person within this file. Only identical rows share one.

        The first good row of an id or address takes its key as the person's. Any other keeps the hash of its cells.
        """
        wanted = [key for row in rows for key in (row.key, row.person_key) if key]
        found = sql.fetch(_EARLIER, [wanted, self._upload.id])
        people = {person_key: (number, fingerprint) for person_key, number, fingerprint in found}
        for row in rows:
            by = next((name for name in ("recipient_id", "email", "phone") if name in row.recipient), "")
            first = people.get(row.key)
            if first and first[1] == row.fingerprint:
                row.person_key = row.key
            if row.person_key in people:
                self._reject(row, Refused(f"{DUPLICATE} {people[row.person_key][0]}.", field=by))
            elif row.standing == MailingRow.Standing.READY and not first:
                row.person_key = row.key
            elif row.standing == MailingRow.Standing.READY and first:
                self._upload.counts["several"] = self._upload.counts.get("several", 0) + 1
                if self._sends_each:
                    self._give_own_key(row)
                else:
                    self._reject(row, Refused(f"{SEVERAL} {first[0]}, but other details.", field=by))
            people.setdefault(row.person_key, (row.number, row.fingerprint))

    def _give_own_key(self, row: CheckedRow) -> None:
        assert row.person_key
        row.version = 1
        row.key = row_keys.later_key_hash(self._upload.mailing_id, row.person_key, row.version)

    def _screen(self, pairs: list[tuple[CheckedRow, preparation.PreparedNotice]], now: datetime) -> None:
        """Mark suppressed rows. They are still queued, so that the ledger records why they were not sent."""
        notices = {each.notice.id: each.notice for _, each in pairs}
        for notice in notices.values():
            attach_policy(notice)
        mark_blocked_recipients(notices, {each.notice.id: each.metadata for _, each in pairs}, self._instance)
        for row, each in pairs:
            notice = each.notice
            row.locale, row.due_at = notice.locale, now
            if len(notice.blocked) == len(notice.channels):
                why = STOPS[notice.blocked[notice.channels[0]]]
                row.standing, row.problem = MailingRow.Standing.SUPPRESSED.value, f"{why.capitalize()}."

    def _count(self, row: CheckedRow) -> None:
        counts = self._upload.counts
        rows = counts.setdefault("rows", {})
        rows[row.standing] = rows.get(row.standing, 0) + 1
        if row.standing == MailingRow.Standing.READY:
            count_language(counts, row.id, row.locale, row.recipient)
        elif row.standing == MailingRow.Standing.REJECTED:
            count_cause(counts, row.column, row.problem)


def count_language(counts: dict[str, Any], row_id: UUID, locale: str, recipient: dict[str, str]) -> None:
    first = {"rows": 0, "lacking": 0, "sample": row_id.hex}
    language = counts.setdefault("languages", {}).setdefault(locale, first)
    language["rows"] += 1
    language["lacking"] += not f"{recipient.get('locale', locale)}-".startswith(f"{locale}-")


def count_cause(counts: dict[str, Any], column: str, problem: str, rows: int = 1) -> None:
    problem = next((said for start, said in _CAUSES if problem.startswith(start)), problem)
    causes, cause = counts.setdefault("causes", {}), f"{column}: {problem}".removeprefix(": ")
    cause = cause if cause in causes or len(causes) < _MOST_CAUSES else "Other causes."
    causes[cause] = causes.get(cause, 0) + rows
