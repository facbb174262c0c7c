"""List-at-a-time SQL on Django's connection, for the paths where building model objects costs too much."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar
from uuid import UUID

import orjson
import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.models.expressions import RawSQL
from psycopg.rows import args_row

RowT = TypeVar("RowT")
Parameters = Sequence[Any] | Mapping[str, Any]


@contextmanager
def _cursor() -> Iterator[psycopg.Cursor[Any]]:
    # Each use of `connection` would look up this thread's own again.
    own = connections[DEFAULT_DB_ALIAS]
    own.close_if_health_check_failed()
    if own.connection is None:
        own.ensure_connection()
    with own.wrap_database_errors, psycopg.Cursor(own.connection) as cursor:
        yield cursor


@contextmanager
def one_snapshot() -> Iterator[None]:
    """Let several reads see the database as of one moment. An enclosing transaction keeps its own rules."""
    if connection.in_atomic_block:
        yield
        return
    with transaction.atomic():
        execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def as_json(value: object) -> str:
    """A parameter that PostgreSQL's `json_populate_record` and its like read, bytes included."""
    return orjson.dumps(value, default=lambda raw: f"\\x{raw.hex()}").decode()


def among(ids: Iterable[UUID]) -> RawSQL:
    """For `__in` with thousands of ids, which the ORM would prepare one by one."""
    return RawSQL("SELECT unnest(%s::uuid[])", [_id_array(ids)])


def _id_array(ids: Iterable[UUID]) -> str:
    """psycopg would take ten times as long over a long list."""
    return f"{{{as_json(list(ids))[1:-1]}}}"


def _bound(parameters: Parameters) -> Parameters:
    """A list of ids goes as text, so its placeholder is `%s` and never `%b`."""

    def bind(value: Any) -> Any:
        return _id_array(value) if isinstance(value, list) and value and isinstance(value[0], UUID) else value

    if isinstance(parameters, Mapping):
        return {name: bind(value) for name, value in parameters.items()}
    return list(map(bind, parameters))


def execute(query: str, parameters: Parameters = ()) -> None:
    with _cursor() as cursor:
        cursor.execute(query, _bound(parameters))


def fetch(query: str, parameters: Parameters = (), *, keep_plan: bool = False) -> list[Any]:
    """Keep the plan only of a query that has no better one when its tables grow."""
    with _cursor() as cursor:
        if keep_plan:
            # Django turns preparing off altogether. This leaves it off for every query that does not ask.
            cursor.connection.prepare_threshold = sys.maxsize
        return cursor.execute(query, _bound(parameters), binary=True, prepare=keep_plan).fetchall()


def fetch_as(row_class: type[RowT], query: str, parameters: Parameters = ()) -> list[RowT]:
    with _cursor() as cursor:
        cursor.row_factory = args_row(row_class)
        return cursor.execute(query, _bound(parameters), binary=True).fetchall()


@cache
def _layout(model: type[models.Model]) -> tuple[str, list[str], Any]:
    fields = model._meta.concrete_fields
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return (
        f"COPY {model._meta.db_table} ({columns}) FROM STDIN (FORMAT BINARY)",
        [str(field.db_type(connection)).partition("(")[0] for field in fields],
        attrgetter(*(field.attname for field in fields)),
    )


def insert(model: type[models.Model], rows: Sequence[Any]) -> None:
    """Insert objects that have an attribute for each of the model's columns."""
    if not rows:
        return
    statement, types, values_of = _layout(model)
    with _cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(values_of(row))


def update(model: type[models.Model], columns: Sequence[str], rows: Sequence[Any]) -> None:
    """Write these columns of objects that were read before, matching them by id."""
    if not rows:
        return
    # Rows that change together mostly change alike, and what they share is sent and parsed once.
    shared: dict[str, Any] = {}
    own: list[dict[str, Any]] = [{"id": row.id} for row in rows]
    for column in columns:
        values = list(map(attrgetter(column), rows))
        if values.count(values[0]) == len(values):
            shared[column] = values[0]
        else:
            for record, value in zip(own, values, strict=True):
                record[column] = value
    table = model._meta.db_table
    assignments = ", ".join(f'"{column}" = changed."{column}"' for column in columns)
    execute(
        f"UPDATE {table} SET {assignments}"
        f" FROM json_populate_recordset(json_populate_record(NULL::{table}, %s::json), %s::json) changed"
        f" WHERE {table}.id = changed.id",
        [as_json(shared), as_json(own)],
    )
