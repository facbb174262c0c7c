"""What keeps several machines in step, each piece alone. `faults/test_machines.py` runs them for real."""

import time
from datetime import timedelta
from uuid import UUID, uuid4

import psycopg
import pytest
from django.db import connection
from django.test import Client
from django_q.models import OrmQ, Schedule

from noticeledger.database import startup
from noticeledger.database.private import PrivatePostgres
from noticeledger.processes import machines
from notifications.core import clock, sql, wall_clock
from notifications.core.errors import SetupError
from notifications.core.locks import Lock
from notifications.jobs import leases, schedules, workers
from notifications.jobs.models import Worker


def start_slices():
    for queued in OrmQ.objects.filter(key__startswith="lane"):
        chain_id, token = queued.args()
        leases.take(chain_id, UUID(token))


def status(path):
    return Client().get(path, headers={"Host": "10.0.0.5:8000"}).status_code


def test_readiness_needs_a_worker_whose_every_job_is_running(world, settings):
    workers.join(worker := uuid4(), "")
    for job in settings.JOBS:
        assert (status("/healthz"), status("/readyz")) == (200, 503)
        leases.revive(job)
        start_slices()
    assert status("/readyz") == 200
    workers.leave(worker)
    workers.join(uuid4(), "")
    assert status("/readyz") == 503


def test_each_worker_has_a_lane_and_a_dead_one_gives_its_up(world):
    first, second, third = uuid4(), uuid4(), uuid4()
    assert [workers.join(worker, "") for worker in (first, second, first)] == [0, 1, 0]
    leases.revive("send")
    assert sorted(OrmQ.objects.values_list("key", flat=True)) == ["lane-0", "lane-1"]
    world.wait(seconds=11)
    assert workers.join(third, "") == 0
    assert not workers.stay(first, "")


def test_a_schedule_is_queued_once_for_all_its_missed_slots_and_a_broken_one_stops_no_other(db):
    ring, prune = "tests.faults.chime.ring", "notifications.webhooks.tasks.prune"
    schedules.install("broken", ring)
    schedules.install("sound", ring, "word")
    Schedule.objects.filter(name="broken").update(args="(")
    Schedule.objects.update(next_run=clock.now() - timedelta(hours=1))
    Schedule.objects.create(func=prune, schedule_type=Schedule.ONCE, next_run=clock.now())
    for _ in range(2):
        schedules.queue_due()
    assert {queued.func(): queued.args() for queued in OrmQ.objects.all()} == {
        ring: ("word",),
        prune: (),
    }
    assert OrmQ.objects.count() == 2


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


def test_a_worker_joins_while_another_is_sealing(db):
    with psycopg.connect(**connection.get_connection_params()) as sealer:
        sealer.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.SEALING.value])
        sql.execute("SET lock_timeout = '5s'")
        assert workers.join(uuid4(), "") == 0
