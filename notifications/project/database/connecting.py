"""Which database the instance uses: the one in `DATABASE_URL`, or else its private one."""

import os
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from notifications.foundation.errors import SetupError
from notifications.foundation.version import VERSION
from notifications.project.database.private import PrivatePostgres

# A frozen worker must not hold its locks for ever.
_SESSION = "-c idle_in_transaction_session_timeout=30s -c random_page_cost=1.1"
# Compiling our short queries, or starting helper processes for them, costs more than running them.
_SESSION += " -c jit=off -c max_parallel_workers_per_gather=0"
# Either end notices within a minute that the other machine is gone, and its locks go with it.
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_SESSION += "".join(f" -c tcp_{name}={value}" for name, value in _KEEPALIVES.items())
APPLICATION = f"noticeledger {VERSION}"


def private_postgres(data_folder: Path) -> PrivatePostgres | None:
    return None if os.environ.get("DATABASE_URL") else PrivatePostgres(data_folder)


def database_settings(data_folder: Path) -> dict[str, Any]:
    private = private_postgres(data_folder)
    database = private.django_settings if private else _read_url(os.environ["DATABASE_URL"])
    options = {
        "connect_timeout": 10,
        "tcp_user_timeout": 60_000,
        "application_name": APPLICATION,
        **_KEEPALIVES,
        **database.get("OPTIONS", {}),
    }
    options["options"] = f"{_SESSION} {options.get('options', '')}"
    # No pool: django-q2 forks, and its children would share the pool's sockets.
    return {**database, "OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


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
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": parameters.pop("dbname"),
        "OPTIONS": parameters,
    }
