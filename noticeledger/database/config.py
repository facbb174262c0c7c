"""Which database the instance uses: the one in `DATABASE_URL`, or else its private one."""

import os
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from noticeledger.database.private import PrivatePostgres
from noticeledger.database.watched import WatchedConnection
from notifications.core.errors import SetupError
from notifications.core.version import VERSION

# Either end notices within a minute that the other machine is gone, and its locks go with it.
KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
APPLICATION = f"noticeledger {VERSION}"
_LIBPQ_NAMES = {"NAME": "dbname", "USER": "user", "HOST": "host", "PORT": "port"}


def private_postgres(data_folder: Path) -> PrivatePostgres | None:
    return None if os.environ.get("DATABASE_URL") else PrivatePostgres(data_folder)


def database_settings(data_folder: Path) -> dict[str, Any]:
    private = private_postgres(data_folder)
    database = private.django_settings if private else _read_url(os.environ["DATABASE_URL"])
    options = {
        "connect_timeout": 10,
        "tcp_user_timeout": 60_000,
        "application_name": APPLICATION,
        **KEEPALIVES,
        **database.get("OPTIONS", {}),
    }
    # No pool: django-q2 forks, and its children would share the pool's sockets.
    lasting = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    return {**database, **lasting, "ENGINE": "noticeledger.database.backend", "OPTIONS": options}


def libpq_parameters(data_folder: Path) -> dict[str, Any]:
    database = database_settings(data_folder)
    place = {name: database[key] for key, name in _LIBPQ_NAMES.items() if database.get(key)}
    return {**place, **database["OPTIONS"]}


def connect(data_folder: Path) -> WatchedConnection:
    """A connection without Django. A pooler that shares sessions is refused before anything is left in one."""
    connection = WatchedConnection.open(libpq_parameters(data_folder))
    if _shares_sessions(connection):
        connection.close()
        raise SetupError(
            "DATABASE_URL leads to a pooler in transaction or statement mode, where locks and settings would pass"
            " from one client to another. Use session mode (in PgBouncer, pool_mode = session), or connect to"
            " PostgreSQL directly."
        )
    return connection


def _shares_sessions(connection: WatchedConnection) -> bool:
    def session_of(client: WatchedConnection) -> int:
        return int(client.execute("SELECT pg_backend_pid()").fetchall()[0][0])

    if session_of(connection) == connection.info.backend_pid:
        return False
    # A pooler that hands out its last used session gives both clients the same. One that takes turns gives one
    # client several.
    with WatchedConnection.open(connection.parameters) as other:
        sessions = [session_of(client) for _ in range(5) for client in (connection, connection, other)]
    first, _, second = sessions[:3]
    return first == second or sessions != [first, first, second] * 5


def _read_url(url: str) -> dict[str, Any]:
    """libpq's own reading, so that a URL which works in psql works here."""
    try:
        parameters = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        parameters = {}
    if not parameters.get("dbname"):
        raise SetupError(
            "DATABASE_URL must name a PostgreSQL database, as in postgresql://user:password@host/name."
            " Percent-encode special characters in it."
        )
    return {"NAME": parameters.pop("dbname"), "OPTIONS": parameters}
