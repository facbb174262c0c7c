"""Brings the database up to date. Several processes may start at once."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from noticeledger.database.config import APPLICATION
from noticeledger.database.programs import OLDEST_VERSION
from notifications.core import sql
from notifications.core.encryption.keyring import check_keys
from notifications.core.errors import SetupError
from notifications.core.locks import Lock
from notifications.core.version import VERSION
from notifications.evidence import upgrade as evidence_upgrade
from notifications.evidence.seals import copies, triggers
from notifications.mailings.notes import encrypt_unconfirmed_values
from reconcile.inbox.upgrade import recover_lost_requests
from reconcile.recovery import detection

_SAY_AFTER_SECONDS, _SAY_AGAIN_SECONDS = 2, 30
_PLACE = "application_name || ' on ' || coalesce(host(client_addr), 'the database''s machine')"
_LOCK_HOLDER = f"""
    SELECT pid, {_PLACE} FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objid = %s::int AND datname = current_database()
"""


def prepare_database(*, upgrade: bool = True) -> None:
    if sql.fetch("SELECT current_setting('server_version_num')::int / 10000")[0][0] < OLDEST_VERSION:
        raise SetupError(f"The database server must be PostgreSQL {OLDEST_VERSION} or later.")
    with _start_up_lock():
        detection.refuse_unfinished_restore()
        executor = MigrationExecutor(connection)
        _refuse_a_newer_database(executor)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if executor.loader.applied_migrations and not upgrade:
                raise SetupError(
                    f"This database is older than version {VERSION}, and a command that only looks does not"
                    " upgrade it. Take a backup, then start the instance or run: noticeledger migrate"
                )
            _refuse_while_another_version_runs()
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)
        check_keys()
        evidence_upgrade.adopt_templates()
        copies.check_settings()
        triggers.install()
        evidence_upgrade.adopt_test_instance()
        detection.at_start()
        recover_lost_requests()
        encrypt_unconfirmed_values()


@contextmanager
def _start_up_lock() -> Iterator[None]:
    try:
        say_at = time.monotonic() + _SAY_AFTER_SECONDS
        while not sql.fetch("SELECT pg_try_advisory_lock(%s)", [Lock.STARTUP.value])[0][0]:
            if time.monotonic() > say_at:
                say_at += _SAY_AGAIN_SECONDS
                _say_who_holds_the_lock()
            time.sleep(0.1)
        yield
    finally:
        # A pooler keeps the session open, and may not reset it.
        with suppress(Error):
            sql.execute("SELECT pg_advisory_unlock_all()")
        connection.close()


def _say_who_holds_the_lock() -> None:
    for pid, place in sql.fetch(_LOCK_HOLDER, [Lock.STARTUP.value]):
        sys.stderr.write(
            f"noticeledger: waiting for the start-up lock, which database session {pid} holds ({place}). It may be"
            " upgrading the database. If nothing else is starting, end that session:"
            f" SELECT pg_terminate_backend({pid})\n"
        )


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
        f"SELECT DISTINCT {_PLACE} FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name ^@ 'noticeledger ' AND application_name <> %s",
        [APPLICATION],
    )
    if others:
        raise SetupError(
            f"Version {VERSION} has to change the database, which is still in use by"
            f" {', '.join(name for (name,) in others)}. Stop every web and worker, then start the new version."
        )
