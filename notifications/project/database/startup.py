"""Brings the database up to date. Several processes may start at once."""

from collections.abc import Iterable

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from notifications.evidence import tasks as evidence
from notifications.foundation import sql
from notifications.foundation.errors import SetupError
from notifications.foundation.locks import Lock
from notifications.foundation.version import VERSION
from notifications.project.database.connecting import APPLICATION
from notifications.project.database.programs import OLDEST_VERSION
from notifications.recovery import noticing
from notifications.vault.keyring import check_keys
from notifications.work.chains import install_schedules


def prepare_database() -> None:
    if sql.fetch("SELECT current_setting('server_version_num')::int / 10000")[0][0] < OLDEST_VERSION:
        raise SetupError(f"The database server must be PostgreSQL {OLDEST_VERSION} or later.")
    sql.execute("SELECT pg_advisory_lock(%s)", [Lock.STARTUP.value])
    try:
        noticing.refuse_half_a_restore()
        executor = MigrationExecutor(connection)
        _refuse_a_newer_database(executor)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            _refuse_while_another_version_runs()
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)
        check_keys()
        install_schedules()
        evidence.install()
        noticing.at_start()
    finally:
        connection.close()


def unknown_migrations(loader: MigrationLoader, applied: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Those that only a newer version can have applied."""
    on_disk = loader.disk_migrations
    known = {*on_disk, *(replaced for migration in on_disk.values() for replaced in migration.replaces)}
    return sorted(set(applied) - known)


def _refuse_a_newer_database(executor: MigrationExecutor) -> None:
    if unknown := unknown_migrations(executor.loader, executor.loader.applied_migrations):
        raise SetupError(
            f"A newer version, or a build that was never released, has changed this database,"
            f" and version {VERSION} does not know its change"
            f" {'.'.join(unknown[0])}. Install the newer version here too, or restore a backup from before the upgrade."
        )


def _refuse_while_another_version_runs() -> None:
    others = sql.fetch(
        "SELECT DISTINCT application_name || ' on ' || coalesce(host(client_addr), 'the database''s machine')"
        " FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name ^@ 'noticeledger ' AND application_name <> %s",
        [APPLICATION],
    )
    if others:
        raise SetupError(
            f"Version {VERSION} has to change the database, which is still in use by"
            f" {', '.join(name for (name,) in others)}. Stop every web and worker, then start the new version."
        )
