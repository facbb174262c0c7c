"""Boils the rows of a file down to a line for each address."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from notifications.suppression.imports.findings import Finding, Result
from notifications.suppression.models import Scope

_KEEP_STRONGEST = """
    INSERT INTO line VALUES (?, ?, ?, ?) ON CONFLICT (address)
    DO UPDATE SET reason = excluded.reason, strength = excluded.strength WHERE excluded.strength > strength
"""
_SUPPRESSES = 2


def _strength(finding: Finding) -> int:
    if finding.result in (Result.ADDED, Result.ALREADY):
        return _SUPPRESSES + (finding.scope == Scope.ALL)
    return int(finding.reason is not None)


def by_address(batches: Iterable[list[Finding]]) -> Iterator[dict[str, object]]:
    """In the order of first mention. An address is suppressed if any of its rows suppresses it."""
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
