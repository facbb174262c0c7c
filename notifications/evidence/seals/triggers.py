"""Installs the triggers that queue new rows for sealing. Each statement adds one row to the queue, with no lock."""

from django.db import transaction

from notifications.core import sql
from notifications.evidence.models import Seal, UnsealedRows
from notifications.evidence.seals.kinds import KINDS, SealKind


def _keys(kind: SealKind, source: str) -> str:
    return f"SELECT {kind.key} AS key FROM {source} item WHERE item.{kind.time} IS NOT NULL"


def _enqueue(kind: SealKind, keys: str) -> str:
    return (
        f"INSERT INTO evidence_waiting (kind, ids) SELECT '{kind.name}', array_agg(key) FROM ({keys}) written"
    )


def _create_trigger(kind: SealKind, operation: str, tables: str, keys: str) -> None:
    name = f"seal_{kind.name}_on_{operation}"
    sql.execute(
        f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$"
        f" BEGIN {_enqueue(kind, keys)} HAVING count(*) > 0; RETURN NULL; END $$"
    )
    sql.execute(
        f"CREATE OR REPLACE TRIGGER {name} AFTER {operation} ON {kind.table} REFERENCING {tables}"
        f" FOR EACH STATEMENT EXECUTE FUNCTION {name}()"
    )


def install() -> None:
    """Create the triggers of each kind that lacks them. Call under the start-up lock."""
    present = {name for (name,) in sql.fetch("SELECT tgname::text FROM pg_trigger WHERE tgname ^@ 'seal_'")}
    for kind in KINDS.values():
        if f"seal_{kind.name}_on_insert" not in present:
            _install_for(kind)


@transaction.atomic
def _install_for(kind: SealKind) -> None:
    new = _keys(kind, "new_rows")
    _create_trigger(kind, "insert", "NEW TABLE new_rows", new)
    if kind.set_later:
        _create_trigger(
            kind, "update", "OLD TABLE old_rows NEW TABLE new_rows", f"{new} EXCEPT {_keys(kind, 'old_rows')}"
        )
    # Existing rows are queued only for a kind that is new to sealing.
    # Otherwise dropping a trigger would get forged rows sealed.
    if not (
        Seal.objects.filter(kind=kind.name).exists() or UnsealedRows.objects.filter(kind=kind.name).exists()
    ):
        numbered = (
            f"SELECT {kind.key} AS key, row_number() OVER (ORDER BY {kind.time}) AS place FROM {kind.rows}"
        )
        sql.execute(_enqueue(kind, numbered) + " GROUP BY place / 1000 ORDER BY place / 1000")
