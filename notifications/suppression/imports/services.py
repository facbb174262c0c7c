"""Applies an export's findings to the suppression list, for real or as a dry run."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import IO
from uuid import UUID

from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.enums import Reason
from notifications.core.ids import new_id
from notifications.core.labels import REASONS
from notifications.suppression import services
from notifications.suppression.imports import layouts
from notifications.suppression.imports.reader import ExportFile, ImportRow, Result
from notifications.suppression.models import NO_ORIGIN, Kind, Scope
from notifications.suppression.services import UNDATED, Ground, Outcome

# For each number, the time at which it had certainly last texted START.
Starts = dict[str, float]

_BLOCKS: dict[str, str] = {Scope.ALL: "All notices are", Scope.OPTIONAL: "Optional notices are"}
_CAUSES = {reason: words.capitalize() for reason, words in REASONS.items()}
_KEEP_STRONGEST = """
    INSERT INTO line VALUES (?, ?, ?, ?) ON CONFLICT (address)
    DO UPDATE SET reason = excluded.reason, strength = excluded.strength WHERE excluded.strength > strength
"""
_SUPPRESSES = 2


def label(result: Result, *, dry_run: bool) -> str:
    return {
        Result.ADDED: "To suppress" if dry_run else "Suppressed",
        Result.ALREADY: "Already suppressed",
        Result.LIFTED: "Stays lifted",
        Result.SKIPPED: "Skipped",
        Result.UNCLEAR: "For you to read",
        Result.UNREADABLE: "Not understood",
    }[result]


def note_starts(starts: Starts, findings: Iterable[ImportRow]) -> None:
    """Add to `starts` the START texts among these findings."""
    for finding in findings:
        if finding.is_start and finding.times:
            starts[finding.address] = max(finding.times[0], starts.get(finding.address, 0))


def record_start(import_id: UUID, *, name: str, layout: str, rows: int, by: Actor) -> None:
    detail = {"read_as": layout, "rows": rows}
    audit.record(
        by, [audit.Entry("suppressions.import_started", "suppression-import", import_id, detail, name)]
    )


def apply_findings(
    findings: Sequence[ImportRow], starts: Starts, *, by: Actor, import_id: UUID | None
) -> None:
    """Give each finding its result. Without an import's id, nothing is changed."""
    if starts:
        _undo_stops(findings, starts)
    pending = [finding for finding in findings if finding.result is None]
    grounds = [
        Ground(
            f.address,
            f.channel,
            f.reason or Reason.UNKNOWN,
            datetime.fromtimestamp(f.times[0], UTC) if f.times else UNDATED,
            f.scope,
            Kind.IMPORT,
            import_id or NO_ORIGIN,
            note=f.note,
            import_row=f.row,
        )
        for f in pending
    ]
    outcomes = (
        services.suppress(grounds, by=by, import_id=import_id) if import_id else services.predict(grounds)
    )
    for finding, item, outcome in zip(pending, grounds, outcomes, strict=True):
        cause = _CAUSES[item.reason]
        if outcome is Outcome.ADDED:
            finding.with_result(
                Result.ADDED, f"{cause}. {_BLOCKS[item.scope]} blocked. {finding.explanation}".strip()
            )
        elif outcome is Outcome.ALREADY_ACTIVE:
            _mark_as_known(finding)
        elif outcome is Outcome.LIFTED_SINCE:
            finding.with_result(Result.LIFTED, f"It was lifted here, and {_why_older(finding)}.")
        else:
            finding.with_result(Result.SKIPPED, f"{cause}, which is not a reason that suppresses.")


def count_once(findings: Sequence[ImportRow], predicted: set[int]) -> list[int]:
    """In a dry run, mark as already known what an earlier batch would add. Returns the new entries' hashes."""
    new = []
    for finding in findings:
        if finding.result is Result.ADDED:
            entry = f"{finding.address.lower()} {finding.reason} {finding.scope}"
            if (mark := keyed_hash("dry run", entry.encode()).int % 2**64) in predicted:
                _mark_as_known(finding)
            else:
                new.append(mark)
    predicted.update(new)
    return new


def _mark_as_known(finding: ImportRow) -> None:
    cause = _CAUSES[finding.reason or Reason.UNKNOWN]
    finding.with_result(Result.ALREADY, f"{cause}. That is already on record, or on an earlier row.")


def _undo_stops(findings: Sequence[ImportRow], starts: Starts) -> None:
    for finding in findings:
        if finding.result or finding.reason != Reason.OPT_OUT or finding.address not in starts:
            continue
        if finding.times and starts[finding.address] > finding.times[1]:
            finding.with_result(Result.SKIPPED, "The recipient opted out, and later texted START.")
        else:
            finding.explanation = "The log has a START too, but its date does not show that it came later."


def _why_older(finding: ImportRow) -> str:
    if not finding.times:
        return "the row has no readable date to show that it is newer"
    if finding.times[0] != finding.times[1]:
        return (
            "the row's date, which can be read day first or month first, may be older. Write it as 2027-03-01"
        )
    return "the row is older than that"


class FileImport:
    """Imports a file in the calling process. It is read through once first, so that a broken file changes
    nothing.
    """

    def __init__(self, file: IO[bytes], name: str, reason: str = "") -> None:
        self._opening = (file, name, reason)
        self._starts: Starts = {}
        source = ExportFile(*self._opening)
        self.layout = source.layout
        self.rows = 0
        self.id: UUID | None = None
        if self.layout is layouts.MESSAGE_LOG:
            for batch in source.batches():
                note_starts(self._starts, batch)
                self.rows += len(batch)
        else:
            self.rows = sum(1 for _ in source.table.rows)
        self.cautions = source.cautions()

    def run(self, *, dry_run: bool, by: Actor) -> Iterator[list[ImportRow]]:
        """Each batch commits on its own. Importing the file again adds what an interrupted run left out."""
        import_id = self.id = None if dry_run else new_id(clock.now())
        if import_id:
            record_start(import_id, name=self._opening[1], layout=self.layout.name, rows=self.rows, by=by)
        predicted: set[int] = set()
        for batch in ExportFile(*self._opening).batches():
            apply_findings(batch, self._starts, by=by, import_id=import_id)
            if dry_run:
                count_once(batch, predicted)
            yield batch


def _strength(finding: ImportRow) -> int:
    if finding.result in (Result.ADDED, Result.ALREADY):
        return _SUPPRESSES + (finding.scope == Scope.ALL)
    return int(finding.reason is not None)


def summarise_by_address(batches: Iterable[list[ImportRow]]) -> Iterator[dict[str, object]]:
    """One line for each address, in order of first mention. It is suppressed if any of its rows suppresses
    it.
    """
    # An unnamed database spills to an unlinked file, so that memory stays flat.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute(
            "CREATE TABLE line (address TEXT UNIQUE, channel TEXT, reason TEXT, strength INTEGER)"
        )
        for batch in batches:
            scratch.executemany(
                _KEEP_STRONGEST,
                [(f.address.lower(), f.channel, f.reason, _strength(f)) for f in batch if f.address],
            )
        for address, channel, reason, strength in scratch.execute("SELECT * FROM line ORDER BY rowid"):
            yield {
                "address": address,
                "channel": channel,
                "reason": reason,
                "suppress": strength >= _SUPPRESSES,
            }
