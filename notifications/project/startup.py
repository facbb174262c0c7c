"""Brings the database up to date. Several processes may start at once."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from notifications.evidence import tasks as evidence
from notifications.foundation import sql
from notifications.foundation.errors import SetupError
from notifications.project.postgres_programs import OLDEST_VERSION
from notifications.vault.keyring import check_keys
from notifications.work.chains import install_schedules

_STARTUP_LOCK = 7_400


def prepare_database() -> None:
    if sql.fetch("SELECT current_setting('server_version_num')::int / 10000")[0][0] < OLDEST_VERSION:
        raise SetupError(f"The database server must be PostgreSQL {OLDEST_VERSION} or later.")
    sql.execute("SELECT pg_advisory_lock(%s)", [_STARTUP_LOCK])
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)
        check_keys()
        install_schedules()
        evidence.install()
    finally:
        connection.close()
