"""Seals the rows that are waiting, and appends the seals to the chain.

Processes that seal wait for one another. Nothing that writes rows waits for them.
"""

import time
from collections.abc import Collection
from datetime import datetime
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Func, IntegerField, Max, Sum

from notifications.core import clock, sql
from notifications.core.encryption import keyring
from notifications.core.locks import Lock
from notifications.core.version import VERSION
from notifications.evidence.models import Seal, UnsealedRows
from notifications.evidence.seals import copies, signatures
from notifications.evidence.seals.kinds import KINDS, SealKind
from notifications.evidence.seals.merkle import HASH_BYTES, Tree

ROWS_IN_A_SEAL = 4096

# A row that is already gone gets a leaf that nothing hashes to, so that verification names it.
_TAKE = """
    WITH oldest AS (
        SELECT id, sum(cardinality(ids)) OVER (ORDER BY id) - cardinality(ids) AS ahead
        FROM (SELECT * FROM evidence_waiting WHERE kind = %(kind)s ORDER BY id LIMIT %(rows)s) queue
    ), taken AS (
        DELETE FROM evidence_waiting WHERE id = ANY(ARRAY(SELECT id FROM oldest WHERE ahead < %(rows)s))
        RETURNING ids
    ), listed AS (SELECT key, row_number() OVER () - 1 AS place FROM taken, unnest(ids) key)
    SELECT array_agg(key ORDER BY place)::text, string_agg(coalesce(leaf, %(gone)b), '' ORDER BY place),
        min(at), max(at)
    FROM listed {lookup} GROUP BY place / (2 * %(rows)s) ORDER BY min(place)
"""


def lock_chain() -> None:
    """Take the lock that is needed to append a seal, until the transaction ends."""
    Lock.SEALING.acquire()


def key_fingerprint() -> str:
    """The fingerprint of the key that signs seals and packs now."""
    return signatures.fingerprint(signatures.public_key(keyring.in_force("signing")))


def count_waiting() -> int:
    size = Func("ids", function="cardinality", output_field=IntegerField())
    return int(UnsealedRows.objects.aggregate(rows=Sum(size, default=0))["rows"])


def seal_waiting(seconds: float = float("inf"), kinds: Collection[str] = KINDS) -> int:
    """Seal everything that had committed when this was called, time allowing. Returns the number of rows."""
    deadline = time.monotonic() + seconds
    last = UnsealedRows.objects.aggregate(last=Max("id", default=0))["last"]
    due = UnsealedRows.objects.filter(id__lte=last, kind__in=list(kinds))
    sealed = 0
    while time.monotonic() < deadline and (names := set(due.values_list("kind", flat=True).distinct())):
        sealed += sum(_seal_oldest(kind) for name, kind in KINDS.items() if name in names)
    copies.append_to_file()
    return sealed


def seal_now() -> int:
    """Seal everything that is waiting, and post the seals. Returns the number of rows."""
    rows = seal_waiting()
    copies.post_to_webhook()
    return rows


@transaction.atomic
def _seal_oldest(kind: SealKind) -> int:
    lock_chain()
    key, now = keyring.in_force("signing"), clock.now()
    groups = sql.fetch(
        _TAKE.format(lookup=kind.lookup(kind.version)),
        {"kind": kind.name, "rows": ROWS_IN_A_SEAL, "gone": bytes(HASH_BYTES)},
    )
    total = sum(len(leaves) for _, leaves, _, _ in groups) // HASH_BYTES
    for ids, leaves, earliest, latest in groups:
        facts = {"version": kind.version, "earliest": earliest, "caught_up": total < ROWS_IN_A_SEAL}
        append(key, kind.name, now, facts, ids, leaves, (earliest, latest))
    return total


def append(
    key: bytes,
    kind: str,
    now: datetime,
    facts: dict[str, Any],
    ids: str = "{}",
    leaves: bytes = b"",
    span: tuple[datetime | None, datetime | None] = (None, None),
) -> None:
    """Add a seal to the chain, which the caller has locked."""
    last = Seal.objects.only("statement").order_by("number").last()
    number = last.number + 1 if last else 1
    statement = orjson.dumps(
        {
            "format": signatures.SEAL_FORMAT,
            "software": VERSION,
            "number": number,
            "previous": signatures.digest(last.statement) if last else None,
            "at": now,
            "key": signatures.public_key(key),
            "kind": kind,
            "size": len(leaves) // HASH_BYTES,
            "root": Tree(leaves).root.hex(),
            **facts,
        },
        option=orjson.OPT_UTC_Z,
    )
    sql.execute(
        "INSERT INTO evidence_seal (number, statement, signature, kind, ids, leaves, span)"
        " VALUES (%s, %s, %s, %s, %s::uuid[], %b, nullif(tstzrange(%s, %s, '[]'), '(,)'))",
        [number, statement.decode(), signatures.sign(key, statement), kind, ids, leaves, *span],
    )
