"""Reads an exported list, and says what each row shows about an address."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import IO

from more_itertools import chunked

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.addresses import CHANNEL_PREFIX, normalise_any
from notifications.core.enums import Reason
from notifications.core.errors import Refused
from notifications.core.spreadsheets import TableRow, column_key, read_table
from notifications.core.spreadsheets.cells import possible_times, read_identifier
from notifications.core.spreadsheets.export import unescape_formula
from notifications.core.spreadsheets.tables import UNCALCULATED, Formatted
from notifications.providers.adapters import twilio
from notifications.providers.classifier import classify
from notifications.suppression.imports import layouts
from notifications.suppression.models import Scope
from notifications.suppression.replies import classifier as replies
from notifications.suppression.services import usual_scope

MAX_NOTE_LENGTH = 1000
BATCH = 5000


class Result(StrEnum):
    ADDED = "added"
    ALREADY = "already"
    LIFTED = "lifted"
    SKIPPED = "skipped"
    UNCLEAR = "unclear"
    UNREADABLE = "unreadable"


@dataclass(slots=True)
class ImportRow:
    """What one row shows, and later what the import did with it."""

    row: int
    # Empty when the row has none that can be read.
    address: str = ""
    channel: str = ""
    reason: str | None = None
    scope: str = Scope.ALL
    # The earliest and the latest that its date can mean, in Unix seconds.
    times: tuple[float, float] | None = None
    # The row's own words.
    note: str = ""
    # None while it depends on the rules and on what is already on record.
    result: Result | None = None
    explanation: str = ""
    is_start: bool = False

    def with_result(self, result: Result, explanation: str) -> "ImportRow":
        self.result, self.explanation = result, explanation
        return self


_WORDS = {
    **{column_key(reason): reason for reason in Reason},
    **dict.fromkeys(("bounce", "bounced", "hardbounce", "invalid", "cleaned"), Reason.INVALID_RECIPIENT),
    **dict.fromkeys(("spam", "spamcomplaint", "spamreport", "complained"), Reason.COMPLAINT),
    **dict.fromkeys(("unsubscribe", "unsubscribed", "optedout", "stop", "manualsuppression"), Reason.OPT_OUT),
    "softbounce": Reason.TEMPORARY,
    **dict.fromkeys(("block", "blocked"), Reason.POLICY_BLOCK),
}
_SERIAL = re.compile(r"\b(?=[\w-]{12})[a-z_-]*\d[\w-]*(?:\.\d+\b)?", re.ASCII | re.IGNORECASE)
# SMTP's code for exceeded storage, where a row has nothing else.
_OUT_OF_SPACE = "552"
_SHORTENED_NUMBER = re.compile(r"\d[.,]\d+E\+?\d+", re.IGNORECASE)
# The same few diagnostics make up most of a long list, and reading them is most of the work.
_classify = lru_cache(maxsize=20_000)(classify)
_classify_reply = lru_cache(maxsize=2000)(replies.classify)


class RowReader:
    """Turns rows into findings, with no database. `reason` is for rows that give none."""

    def __init__(
        self, layout: layouts.Layout, columns: Collection[str], *, reason: str, country: str, now: float
    ) -> None:
        def present(keys: tuple[str, ...]) -> list[str]:
            return [key for key in keys if key in columns]

        self._layout = layout
        self._reason = reason or layout.reason
        self._country = country
        # No zone is a day ahead, and a date from the future would undo any lift.
        self._latest = now + 86_400
        self._addresses = present(layouts.EMAIL_COLUMNS)[:1] + present(layouts.PHONE_COLUMNS)[:1]
        if layout is not layouts.PLAIN:
            # A contact's phone number has no part in a bounce or an unsubscribe.
            del self._addresses[1:]
        self._reasons = present(layouts.REASON_COLUMNS)
        self._diagnostics = present(layouts.DIAGNOSTIC_COLUMNS)
        self._times = present(layouts.TIME_COLUMNS)
        if layout is layouts.MESSAGE_LOG:
            if "body" not in columns or not present(("direction", "status")):
                raise Refused("A message log needs its Body and Direction columns, or a STOP cannot be seen.")
        elif not (self._reason or self._reasons or self._diagnostics or not columns):
            raise Refused(
                "The file does not say why its addresses are listed, and it is no export that is known here."
                " Give the reason: invalid_recipient, opt_out or complaint.",
                field="reason",
            )

    def read(self, row: TableRow) -> ImportRow:
        finding = ImportRow(row.number)
        if row.overflows:
            return finding.with_result(
                Result.UNREADABLE, "It has more cells than the header. Look for a separator outside quotes."
            )
        if row.hidden:
            return finding.with_result(Result.UNREADABLE, "The sheet hides it. Unhide it to import it.")
        for key in self._times:
            if cell := row.cells.get(key):
                found = [t for moment in possible_times(cell) if (t := moment.timestamp()) <= self._latest]
                finding.times = (found[0], found[-1]) if found else None
                break
        try:
            if self._layout is layouts.MESSAGE_LOG:
                return self._message(finding, row.cells)
            return self._entry(finding, row.cells)
        except Refused as refusal:
            return finding.with_result(Result.UNREADABLE, refusal.message)

    def _address(self, typed: str) -> tuple[str, str]:
        if isinstance(typed, Formatted) or typed == UNCALCULATED:
            typed = read_identifier(typed)
        if "@" not in typed and _SHORTENED_NUMBER.fullmatch(typed):
            raise Refused(
                "A spreadsheet has rounded this number. Format the column as text and export again."
            )
        if "@" not in typed and not any(map(str.isdigit, typed)):
            raise Refused("It has no email address or phone number.")
        return normalise_any(unescape_formula(typed), self._country, field="address")

    def _entry(self, finding: ImportRow, cells: dict[str, str]) -> ImportRow:
        typed = next(filter(None, map(cells.get, self._addresses)), "")
        finding.channel, finding.address = self._address(typed)
        diagnostic = " ".join(filter(None, map(cells.get, self._diagnostics)))
        word = next(filter(None, map(cells.get, self._reasons)), "")
        finding.note = (diagnostic or word)[:MAX_NOTE_LENGTH]
        key = column_key(word) if len(word) < 30 else ""
        finding.reason = _WORDS.get(key) or self._reason
        is_only_a_word = key in _WORDS and diagnostic == word
        if diagnostic and not is_only_a_word and finding.reason not in (Reason.OPT_OUT, Reason.COMPLAINT):
            shown = _classify(_SERIAL.sub("0", diagnostic.replace(typed, "a@example.com")))
            if diagnostic == _OUT_OF_SPACE:
                shown = Reason.MAILBOX_FULL
            finding.reason = finding.reason if shown is Reason.UNKNOWN else shown
        if not finding.reason:
            raise Refused("It gives no reason that is known here. Give the reason for such rows.")
        finding.scope = usual_scope(finding.channel, finding.reason)
        if scope := cells.get("scope"):
            finding.scope = Scope.OPTIONAL if column_key(scope) == Scope.OPTIONAL else Scope.ALL
        elif key == "manualsuppression" and column_key(cells.get("origin", "")) in ("customer", "admin"):
            # Staff blocked it at the provider, which is more than an unsubscribe.
            finding.scope = Scope.ALL
        if cells.get("liftedat"):
            return finding.with_result(Result.SKIPPED, "The file shows it as lifted.")
        tags = cells.get("tags", cells.get("tag")) if "address" in cells else None
        if tags and finding.reason == Reason.OPT_OUT and "*" not in unicodedata.normalize("NFKC", tags):
            return finding.with_result(
                Result.SKIPPED, "The recipient left only some tagged mail, not all mail."
            )
        return finding

    def _message(self, finding: ImportRow, cells: dict[str, str]) -> ImportRow:
        inbound = column_key(cells.get("direction") or cells.get("status", "")) in ("inbound", "received")
        typed = cells.get("from" if inbound else "to", "")
        # The log has whole numbers, from which a spreadsheet drops the plus sign.
        typed = CHANNEL_PREFIX.sub("", typed)
        finding.channel, finding.address = self._address(f"+{typed}" if typed.isdigit() else typed)
        if inbound:
            return _reply(finding, cells.get("body", ""))
        code = _error_code(cells.get("errorcode", ""))
        if not code:
            return finding.with_result(Result.SKIPPED, "This is a text to the recipient, with no error.")
        outcome = twilio.CODES.get(code)
        finding.reason, finding.note = (outcome and outcome.reason) or Reason.UNKNOWN, f"Error {code}"
        if outcome and outcome.weak:
            return finding.with_result(Result.SKIPPED, f"Error {code} is also given for working phones.")
        return finding


def _reply(finding: ImportRow, body: str) -> ImportRow:
    if not body:
        return finding.with_result(Result.SKIPPED, "The log does not show what the recipient wrote.")
    meaning = _classify_reply(body)
    if meaning is replies.Meaning.HARMLESS:
        return finding.with_result(Result.SKIPPED, "This text from the recipient is not a STOP.")
    if meaning is replies.Meaning.UNCLEAR:
        return finding.with_result(
            Result.UNCLEAR, "This text may ask to stop. Read it in the file, and add the number if it does."
        )
    finding.reason, finding.note = Reason.OPT_OUT, body[:MAX_NOTE_LENGTH]
    finding.is_start = meaning is replies.Meaning.START
    return finding.with_result(Result.SKIPPED, "The recipient texted START.") if finding.is_start else finding


def _error_code(cell: str) -> str:
    """Twilio's five digits, however a spreadsheet formatted them. Empty for no error."""
    text = "".join(unicodedata.normalize("NFKC", cell).split())
    if re.fullmatch(r"\d(\.\d+)?e\+?\d\d?", text, re.IGNORECASE):
        text = f"{float(text):.0f}"
    if re.fullmatch(r"(0+([.,]0+)?|-|null|none|n/a)?", text, re.IGNORECASE):
        return ""
    if code := re.fullmatch(r"(\d\d)[.,']?(\d{3})([.,]0+)?", text):
        return code[1] + code[2]
    raise Refused("Its error code is not one of five digits.")


class ExportFile:
    """A provider's export, opened for reading once from top to bottom."""

    def __init__(self, file: IO[bytes], name: str, reason: str = "") -> None:
        self.table = read_table(
            file, layouts.is_header, wanted=layouts.WANTED, bare_column=layouts.BARE_COLUMN
        )
        self.layout = layouts.recognise(self.table.columns, name)
        self._reader = RowReader(
            self.layout,
            self.table.columns,
            reason=reason,
            country=Instance.country(),
            now=clock.now().timestamp(),
        )

    def batches(self, skip: int = 0) -> Iterator[list[ImportRow]]:
        return chunked(map(self._reader.read, islice(self.table.rows, skip, None)), BATCH)

    def addresses(self) -> dict[int, str]:
        """Each row's address, by row number. A row without one refuses the file."""
        found: dict[int, str] = {}
        for batch in self.batches():
            if bad := next((finding for finding in batch if not finding.address), None):
                raise Refused(f"Row {bad.row}: {bad.explanation} Nothing was changed.")
            found |= {finding.row: finding.address for finding in batch}
        return found

    def cautions(self) -> list[str]:
        """Warnings about what was not read. Call it after reading the rows."""
        found = []
        if self.table.extras.get("nexttoken"):
            found.append(
                "The file has a NextToken, so it is only one page of the list. Import the others too."
            )
        if self.table.extras.get("sheets"):
            found.append(
                "Only the first sheet with addresses was read. Save each of the others as its own file."
            )
        if all(self.table.columns.keys() & names for names in (layouts.EMAIL_COLUMNS, layouts.PHONE_COLUMNS)):
            found.append(
                "Beside an email address, a phone number is not read. To include the numbers, save them as their"
                " own file."
            )
        return found
