"""What keeps several machines in step, each piece alone. `faults/test_machines.py` runs them for real."""

import time
from datetime import timedelta
from uuid import uuid4

import psycopg
import pytest
from django.db import connection

from noticeledger.database import startup
from noticeledger.database.private import PrivatePostgres
from noticeledger.processes import machines
from notifications.core import clock, sql, wall_clock
from notifications.core.errors import SetupError
from notifications.jobs import workers
from notifications.jobs.models import Worker


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"set_up": "other"}, "differ in providers.toml"),
        ({"version": "0.0.1"}, "runs version 0.0.1"),
        ({"seconds_ahead": -90}, "90 seconds behind"),
    ],
)
def test_a_worker_that_differs_is_warned_of(world, change, warning):
    workers.join(uuid4(), machines.set_up_digest())
    assert machines.warnings() == []
    Worker.objects.update(**change)
    [line] = machines.warnings()
    assert warning in line


def test_a_wrong_clock_is_set_right_by_the_databases(db, monkeypatch):
    true_time = time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: true_time() + 7200)
        assert abs(clock.now() - wall_clock.now()) < timedelta(minutes=5)
    clock.now()
    assert wall_clock.seconds_ahead() == 0


def test_a_database_that_a_newer_version_changed_is_refused(db):
    sql.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('work', '9999_later', now())")
    try:
        with pytest.raises(SetupError, match="A newer version"):
            startup.prepare_database()
    finally:
        sql.execute("DELETE FROM django_migrations WHERE name = '9999_later'")


def test_nothing_is_migrated_under_an_older_version(db, monkeypatch):
    monkeypatch.setattr(startup.MigrationExecutor, "migration_plan", lambda *_: ["a change"])
    connection.ensure_connection()
    with (
        psycopg.connect(connection.connection.info.dsn, application_name="noticeledger 0.0.1"),
        pytest.raises(SetupError, match=r"in use by noticeledger 0\.0\.1"),
    ):
        startup.prepare_database()


def test_the_private_database_keeps_its_old_programs_and_says_what_to_do_without_them(tmp_path):
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres" / "PG_VERSION").write_text("7\n")
    private = PrivatePostgres(tmp_path)
    with pytest.raises(SetupError, match=r"(?s)Install PostgreSQL 7 .*noticeledger postgres upgrade"):
        private.programs()
    for name in ("postgres", "initdb", "pg_ctl"):
        program = tmp_path / "old" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text("#!/bin/sh\necho 'pg_ctl (PostgreSQL) 7.4'\n")
        program.chmod(0o755)
    private.remember(tmp_path / "old")
    assert private.programs() == tmp_path / "old"
