"""Compares the rows with the seals: each sealed row is as it was, and each row is sealed or waiting."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from uuid import UUID

from notifications.core import sql
from notifications.evidence.models import Seal
from notifications.evidence.seals import gaps
from notifications.evidence.seals.kinds import KINDS, Kind
from notifications.evidence.seals.merkle import HASH_BYTES, split
from notifications.evidence.verification.findings import Problem

# No transaction of ours lasts this long.
LONGEST_COMMIT = timedelta(hours=1)
_GONE = b"\xff" * HASH_BYTES
_LISTED = "evidence_seal CROSS JOIN unnest(ids) WITH ORDINALITY listed (key, place)"
# An attempt that was found after a restore is rightly dated in the lost time.
_NOT_RECOVERED = """
    AND NOT EXISTS (
        SELECT FROM ledger_attempt attempt JOIN ledger_decision USING (notice_id)
        WHERE attempt.id = key AND attempt_id = key AND act = 'recovered'
    )
"""
# One statement, so that it sees rows, queue and seals at one moment.
_STRAYS = """
    SELECT {key} FROM {rows}
    EXCEPT SELECT unnest(ids) FROM evidence_waiting WHERE kind = %(kind)s
    EXCEPT (
        SELECT unnest(ids) FROM evidence_seal WHERE kind = %(kind)s
        EXCEPT ALL
        SELECT unnest(gap.ids) FROM evidence_gap gap JOIN evidence_seal ON number = seal_number WHERE kind = %(kind)s
    )
"""


def sealed_row_problems(seals: list[Seal]) -> Iterator[Problem]:
    alike: dict[tuple[str, int], dict[int, Seal]] = defaultdict(dict)
    for seal in seals:
        if seal.leaves:
            alike[seal.kind, seal.says.get("version", 0)][seal.number] = seal
        elif seal.span:
            yield Problem.of_seal(seal.number, "it has a span of time, and no rows")
    for (name, version), group in alike.items():
        if name not in KINDS or version not in range(1, KINDS[name].version + 1):
            yield from (
                Problem.of_seal(number, "this release does not know its kind of row") for number in group
            )
            continue
        if version < KINDS[name].version:
            yield from _unimplied(KINDS[name], list(group))
        found = sql.fetch(
            f"SELECT number, string_agg(coalesce(leaf, %b), '' ORDER BY place),"
            f" span @> tstzrange(min(at), max(at), '[]') FROM {_LISTED} {KINDS[name].lookup(version)}"
            " WHERE number = ANY(%s) GROUP BY number",
            [_GONE, list(group)],
        )
        for number, leaves, spans_them in found:
            if leaves != group[number].leaves:
                yield from _differences(KINDS[name], group[number], leaves)
            elif not spans_them:
                yield Problem.of_seal(
                    number, "its span of time, by which packs find it, is not that of its rows"
                )


def _unimplied(kind: Kind, seal_numbers: list[int]) -> Iterator[Problem]:
    listed = "SELECT unnest(ids) FROM evidence_seal WHERE number = ANY(%s)"
    query = (
        f"SELECT {kind.key} FROM {kind.rows} AND {kind.key} IN ({listed}) AND NOT ({kind.implied or 'true'})"
    )
    for (key,) in sql.fetch(query, [seal_numbers]):
        yield Problem.of_row(
            "changed", kind, key, "a column that is newer than its seal does not follow from the rest"
        )


def _differences(kind: Kind, seal: Seal, leaves: bytes) -> Iterator[Problem]:
    # Read after the rows, so that a purge that has just committed is seen.
    purged = gaps.purged([seal.number]).get(seal.number, set())
    for key, sealed, now in zip(seal.ids, split(bytes(seal.leaves)), split(leaves), strict=False):
        if now == sealed or key in purged:
            continue
        if now == _GONE:
            yield Problem.of_row(
                "removed", kind, key or UUID(int=0), f"seal {seal.number} lists it, and it is gone"
            )
        else:
            yield Problem.of_row("changed", kind, key, f"it differs from what seal {seal.number} signed")


def backdated_problems(seal: Seal, caught_up: dict[str, str]) -> Iterator[Problem]:
    """A row that is dated well before a seal that took all there was has been slipped in behind that seal."""
    if seal.kind in caught_up and seal.says.get("earliest"):
        kind, floor = KINDS[seal.kind], datetime.fromisoformat(caught_up[seal.kind]) - LONGEST_COMMIT
        if datetime.fromisoformat(seal.says["earliest"]) < floor:
            query = f"SELECT key FROM {_LISTED} {kind.lookup(kind.version)} WHERE number = %s AND at < %s"
            if kind.name == "submission":
                query += _NOT_RECOVERED
            for (key,) in sql.fetch(query, [seal.number, floor]):
                explanation = f"it is dated before earlier seals, and first appears in seal {seal.number}"
                yield Problem.of_row("inserted", kind, key, explanation)
    if seal.says.get("caught_up") and seal.kind in KINDS:
        caught_up[seal.kind] = seal.says["at"]


def stray_problems(kind: Kind) -> Iterator[Problem]:
    """Call in a transaction."""
    sql.execute(
        f"DECLARE strays NO SCROLL CURSOR FOR {_STRAYS.format(key=kind.key, rows=kind.rows)}",
        {"kind": kind.name},
    )
    while keys := sql.fetch("FETCH 1000 FROM strays"):
        for (key,) in keys:
            yield Problem.of_row("inserted", kind, key, "no seal lists it, and it is not waiting for one")
    sql.execute("CLOSE strays")


def premature_problems(kind: Kind) -> Iterator[Problem]:
    """The columns that are filled in later are not sealed until then, so until then they must be empty."""
    if not kind.set_later:
        return
    first = next(other for other in KINDS.values() if other.table == kind.table)
    later = set(kind.versions[-1].split()) - set(first.versions[-1].split())
    filled = " OR ".join(f"""item."{name}"::text NOT IN ('', 'false')""" for name in sorted(later))
    query = f"SELECT {kind.key} FROM {kind.table} item WHERE item.{kind.time} IS NULL AND ({filled})"
    for (key,) in sql.fetch(query):
        yield Problem.of_row("changed", first, key, f"it has part of a {kind.name}, and no time for that")
