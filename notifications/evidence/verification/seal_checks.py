"""Checks the seals (signatures, order and copies), and compares the rows with them."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from notifications.core import sql
from notifications.core.encryption import keyring
from notifications.core.errors import Refused
from notifications.evidence.models import Seal
from notifications.evidence.seals import copies, forks, purged_rows, signatures
from notifications.evidence.seals.kinds import KINDS, SealKind
from notifications.evidence.seals.merkle import HASH_BYTES, Tree, split
from notifications.evidence.verification.problems import Problem


def link_problems(seal: Seal, before: Seal | None) -> Iterator[Problem]:
    """Whether this seal follows the one before it."""
    expected = before.number + 1 if before else 1
    if seal.number != expected:
        yield Problem.of_seal(expected, f"the chain goes on with seal {seal.number}", "removed")
    elif seal.payload.get("previous") != (before and signatures.digest(before.statement)):
        yield Problem.of_seal(seal.number, "it does not follow from the seal before it")
    elif before and seal.payload.get("key") != before.payload.get("next_key", before.payload.get("key")):
        yield Problem.of_seal(seal.number, "its signing key was not handed over by the one before")


def seal_problem(seal: Seal, listed: int) -> Problem | None:
    """Whether the seal is signed, and lists the rows that it signed. `listed` is its number of ids."""
    payload: dict[str, Any] = seal.payload
    if not signatures.is_signed(payload.get("key", ""), seal.statement.encode(), seal.signature):
        return Problem.of_seal(seal.number, "its signature is wrong")
    tree = Tree(bytes(seal.leaves))
    stored = {"number": seal.number, "kind": seal.kind, "size": len(tree.leaves), "root": tree.root.hex()}
    if listed != len(tree.leaves) or any(payload.get(name) != value for name, value in stored.items()):
        return Problem.of_seal(seal.number, f"its list of {seal.kind} rows is not the one that was signed")
    return None


def start_problems() -> Iterator[Problem]:
    """No later seal covers one numbered below 1, so such a seal could hide inserted rows."""
    for number in Seal.objects.filter(number__lt=1).order_by("number").values_list("number", flat=True):
        yield Problem.of_seal(number, "the chain begins with seal 1", "inserted")


def head_problems() -> Iterator[Problem]:
    """The last seal must be signed with the instance's key. It covers all earlier ones through the chain."""
    key_before = keyring.in_force("signing")
    last = Seal.objects.only("statement").order_by("number").last()
    # Asked twice, since the key may be rotated meanwhile.
    ours = {signatures.public_key(key) for key in (key_before, keyring.in_force("signing"))}
    if last and last.payload.get("key") not in ours:
        yield Problem.of_seal(last.number, "it was not signed with this instance's key")


def copy_problems(path: Path) -> Iterator[Problem]:
    try:
        for seal, has_another in copies.missing_from_database(path):
            if has_another:
                yield Problem.of_seal(seal.number, f"it differs from its copy in {path}", "changed")
            else:
                yield Problem.of_seal(seal.number, f"{path} has it, and the database does not", "removed")
    except Refused as refusal:
        yield Problem("broken", "the copy of the seals", refusal.message.rstrip("."))


def fork_problems() -> Iterator[Problem]:
    for fork in forks.recorded():
        if not fork.confirmed:
            explanation = (
                f"the database went back to seal {fork.shared}, and nobody has answered for that:"
                " if it was a restore, resume under Recovery"
            )
            yield Problem.of_seal(fork.shared + 1, explanation, "removed")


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
_UNLISTED = """
    SELECT {key} FROM {rows}
    EXCEPT SELECT unnest(ids) FROM evidence_waiting WHERE kind = %(kind)s
    EXCEPT (
        SELECT unnest(ids) FROM evidence_seal WHERE kind = %(kind)s
        EXCEPT ALL
        SELECT unnest(gap.ids) FROM evidence_gap gap JOIN evidence_seal ON number = seal_number WHERE kind = %(kind)s
    )
"""


def sealed_row_problems(seals: list[Seal]) -> Iterator[Problem]:
    """Hash each row that these seals list again, and report those that were changed or removed."""
    alike: dict[tuple[str, int], dict[int, Seal]] = defaultdict(dict)
    for seal in seals:
        if seal.leaves:
            alike[seal.kind, seal.payload.get("version", 0)][seal.number] = seal
        elif seal.span:
            yield Problem.of_seal(seal.number, "it has a span of time, and no rows")
    for (name, version), group in alike.items():
        if name not in KINDS or version not in range(1, KINDS[name].version + 1):
            yield from (
                Problem.of_seal(number, "this release does not know its kind of row") for number in group
            )
            continue
        if version < KINDS[name].version:
            yield from _newer_column_problems(KINDS[name], list(group))
        found = sql.fetch(
            f"SELECT number, string_agg(coalesce(leaf, %b), '' ORDER BY place), min(at) IS NULL"
            f" OR span @> tstzrange(min(at), max(at), '[]') FROM {_LISTED} {KINDS[name].lookup(version)}"
            " WHERE number = ANY(%s) GROUP BY number",
            [_GONE, list(group)],
        )
        for number, leaves, spans_them in found:
            differences = (
                list(_differences(KINDS[name], group[number], leaves))
                if leaves != group[number].leaves
                else []
            )
            yield from differences
            # Purged rows are no difference, and the others must still be found.
            if not (differences or spans_them):
                yield Problem.of_seal(
                    number, "its span of time, by which packs find it, is not that of its rows"
                )


def _newer_column_problems(kind: SealKind, seal_numbers: list[int]) -> Iterator[Problem]:
    listed = "SELECT unnest(ids) FROM evidence_seal WHERE number = ANY(%s)"
    query = (
        f"SELECT {kind.key} FROM {kind.rows} AND {kind.key} IN ({listed}) AND NOT ({kind.implied or 'true'})"
    )
    for (key,) in sql.fetch(query, [seal_numbers]):
        yield Problem.of_row(
            "changed", kind, key, "a column that is newer than its seal does not follow from the rest"
        )


def _differences(kind: SealKind, seal: Seal, leaves: bytes) -> Iterator[Problem]:
    # Read after the rows, so that a purge that has just committed is seen.
    purged = purged_rows.purged([seal.number]).get(seal.number, set())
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
    """A row that is dated well before a seal which left nothing waiting was inserted afterwards."""
    if seal.kind in caught_up and seal.payload.get("earliest"):
        kind, floor = KINDS[seal.kind], datetime.fromisoformat(caught_up[seal.kind]) - LONGEST_COMMIT
        if datetime.fromisoformat(seal.payload["earliest"]) < floor:
            query = f"SELECT key FROM {_LISTED} {kind.lookup(kind.version)} WHERE number = %s AND at < %s"
            if kind.name == "submission":
                query += _NOT_RECOVERED
            for (key,) in sql.fetch(query, [seal.number, floor]):
                explanation = f"it is dated before earlier seals, and first appears in seal {seal.number}"
                yield Problem.of_row("inserted", kind, key, explanation)
    if seal.payload.get("caught_up") and seal.kind in KINDS:
        caught_up[seal.kind] = seal.payload["at"]


def unlisted_row_problems(kind: SealKind) -> Iterator[Problem]:
    """Rows that are neither sealed nor waiting. Call in a transaction."""
    sql.execute(
        f"DECLARE unlisted NO SCROLL CURSOR FOR {_UNLISTED.format(key=kind.key, rows=kind.rows)}",
        {"kind": kind.name},
    )
    while keys := sql.fetch("FETCH 1000 FROM unlisted"):
        for (key,) in keys:
            yield Problem.of_row("inserted", kind, key, "no seal lists it, and it is not waiting for one")
    sql.execute("CLOSE unlisted")


def premature_problems(kind: SealKind) -> Iterator[Problem]:
    """The columns that are filled in later are not sealed until then, so until then they must be empty."""
    if not kind.set_later:
        return
    first = next(other for other in KINDS.values() if other.table == kind.table and not other.set_later)
    later = set(kind.versions[-1].split()) - set(first.versions[-1].split())
    filled = " OR ".join(f"""item."{name}"::text NOT IN ('', 'false')""" for name in sorted(later))
    query = f"SELECT {kind.key} FROM {kind.table} item WHERE item.{kind.time} IS NULL AND ({filled})"
    for (key,) in sql.fetch(query):
        yield Problem.of_row("changed", first, key, f"it has part of a {kind.name}, and no time for that")
