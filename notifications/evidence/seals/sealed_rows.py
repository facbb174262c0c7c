"""Reads rows in the form in which they are sealed, and finds the seal of each."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from notifications.core import sql
from notifications.evidence.models import Seal
from notifications.evidence.seals import merkle, purged_rows
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.seals.kinds import KINDS, OF_A_NOTICE, SealKind

# Seals are found by the rows' times, so that no index entry has to be written for each sealed row.
_PLACES = """
    SELECT number, listed.key, listed.place - 1 FROM evidence_seal, unnest(ids) WITH ORDINALITY listed (key, place)
    WHERE number = ANY(ARRAY(
        SELECT DISTINCT near.number FROM unnest(%(times)b::timestamptz[]) moment,
        LATERAL (SELECT number, kind FROM evidence_seal WHERE span @> moment OFFSET 0) near
        WHERE near.kind = %(kind)s
    )) AND listed.key IN (SELECT unnest(%(keys)s::uuid[]))
    ORDER BY number
"""
# The owners of the rows whose hash is not the one in the first seal that lists them. IS TRUE makes PostgreSQL hash
# each list. For a join it would guess that a seal has ten rows, and compare every pair.
_DOUBTFUL = """
    WITH found AS MATERIALIZED (
        SELECT * FROM {rows} AND item.{column} = ANY(%(owners)s::uuid[])
    ), seals AS MATERIALIZED (
        SELECT number, ids, leaves || '' AS leaves FROM evidence_seal WHERE number = ANY(ARRAY(
            SELECT DISTINCT near.number FROM (SELECT DISTINCT {time} AS at FROM found) moment,
            LATERAL (SELECT number, kind FROM evidence_seal WHERE span @> moment.at OFFSET 0) near
            WHERE near.kind = %(kind)s
        ))
    ), sealed AS MATERIALIZED (
        SELECT DISTINCT ON (key) uuid_send(key) || substr(leaves, place::int * 32 - 31, 32) AS leaf
        FROM seals, unnest(ids) WITH ORDINALITY listed (key, place)
        WHERE (key IN (SELECT id FROM found)) IS TRUE ORDER BY key, number
    )
    SELECT DISTINCT {column} FROM found item WHERE ({is_sealed}) IS NOT TRUE
"""


@dataclass(slots=True)
class SealedRow:
    kind: SealKind
    key: UUID
    # The value by which it was looked up, such as its notice's id.
    owner: Any
    at: datetime
    # Its JSON under each version of its kind.
    texts: list[str]
    seal: Seal | None = None
    # Its place among the seal's leaves.
    index: int = 0

    @property
    def text(self) -> str:
        version = self.seal.payload.get("version") if self.seal else None
        return dict(enumerate(self.texts, 1)).get(version or 0, self.texts[-1])

    @property
    def is_as_sealed(self) -> bool:
        start = self.index * merkle.HASH_BYTES
        leaf = self.seal and self.seal.leaves[start : start + merkle.HASH_BYTES]
        return leaf == merkle.leaf_hash(self.text)


def read(kind_name: str, column: str, values: Collection[Any]) -> list[SealedRow]:
    """The rows of a kind that have one of these values in a column. `locate` finds their seals."""
    kind = KINDS[kind_name]
    texts = ", ".join(kind.text(version + 1) for version in range(kind.version))
    found = sql.fetch(
        f"SELECT {kind.key}, item.{column}, item.{kind.time}, ARRAY[{texts}] FROM {kind.rows}"
        f" AND item.{column} = ANY(%s) ORDER BY 3, 1",
        [list(values)],
    )
    return [SealedRow(kind, *row) for row in found]


def read_notices_rows(notice_ids: Collection[UUID]) -> list[SealedRow]:
    return [row for name, column in OF_A_NOTICE.items() for row in read(name, column, notice_ids)]


def read_doubtful_rows(notice_ids: list[UUID]) -> list[SealedRow]:
    """As `read_notices_rows`, leaving out what the database finds to be as sealed, which is much quicker."""
    rows = []
    for name, column in OF_A_NOTICE.items():
        kind = KINDS[name]
        is_sealed = " OR ".join(
            f"uuid_send(item.id) || {kind.leaf(version)} IN (SELECT leaf FROM sealed)"
            for version in range(kind.version, 0, -1)
        )
        query = _DOUBTFUL.format(rows=kind.rows, column=column, time=kind.time, is_sealed=is_sealed)
        if owners := [owner for (owner,) in sql.fetch(query, {"owners": notice_ids, "kind": name})]:
            rows += read(name, column, owners)
    return rows


def locate(rows: list[SealedRow]) -> None:
    """Give each row its seal, if it has one."""
    by_kind: dict[str, dict[UUID, SealedRow]] = defaultdict(dict)
    for row in rows:
        by_kind[row.kind.name][row.key] = row
    for name, wanted in by_kind.items():
        times = list({row.at for row in wanted.values()})
        places = sql.fetch(_PLACES, {"kind": name, "times": times, "keys": list(wanted)})
        seals = Seal.objects.defer("ids").in_bulk({number for number, _, _ in places})
        # An idempotency key that is used again after its record was purged gives its attempt the same id.
        earlier = {number for number, key, _ in places if _ends_before(seals[number], wanted[key])}
        purged = purged_rows.purged(list(earlier)) if earlier else {}
        # The first seal counts: queueing a changed row again must not make it good.
        for number, key, index in reversed(places):
            if key not in purged.get(number, ()):
                wanted[key].seal, wanted[key].index = seals[number], index


def _ends_before(seal: Seal, row: SealedRow) -> bool:
    return bool(seal.span and seal.span.upper and seal.span.upper < row.at)


def locate_or_seal(rows: list[SealedRow]) -> None:
    """As `locate`, but rows that are still waiting are sealed now."""
    locate(rows)
    if fresh := [row for row in rows if row.seal is None]:
        seal_waiting(kinds={row.kind.name for row in fresh})
        locate(fresh)


def warnings_about(rows: list[SealedRow]) -> list[str]:
    return [f"{row.kind.describe(row.key)} does not match a seal" for row in rows if not row.is_as_sealed]


def read_with_seals(kind: str, column: str, values: list[Any]) -> list[SealedRow]:
    locate_or_seal(rows := read(kind, column, values))
    return rows
