"""Which database the instance uses: the one in `DATABASE_URL`, or else its private one."""

import os
from pathlib import Path
from typing import Any

import environ

from notifications.foundation.errors import SetupError
from notifications.project.postgres import PrivatePostgres

# A frozen worker must not hold its locks for ever, and compiling our short queries costs more than running them.
_SESSION = "-c idle_in_transaction_session_timeout=30s -c jit=off -c random_page_cost=1.1"


def private_postgres(data_folder: Path) -> PrivatePostgres | None:
    return None if os.environ.get("DATABASE_URL") else PrivatePostgres(data_folder)


def database_settings(data_folder: Path) -> dict[str, Any]:
    if private := private_postgres(data_folder):
        database = private.django_settings
    elif os.environ["DATABASE_URL"].startswith(("postgres://", "postgresql://")):
        try:
            database = environ.Env.db_url_config(os.environ["DATABASE_URL"])
        except ValueError:
            raise SetupError(
                "DATABASE_URL cannot be read. Percent-encode special characters in it."
            ) from None
    else:
        raise SetupError(
            "DATABASE_URL must name a PostgreSQL database, as in postgresql://user:password@host/name."
        )
    options = {"connect_timeout": 10, **database.get("OPTIONS", {})}
    options["options"] = f"{_SESSION} {options.get('options', '')}"
    # No pool: django-q2 forks, and its children would share the pool's sockets.
    return {**database, "OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
