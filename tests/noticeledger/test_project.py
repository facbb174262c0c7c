import os
from uuid import UUID

import pytest
from django.core.management import call_command
from django_q.models import OrmQ, Schedule
from django_q.signing import SignedPackage

from noticeledger.database.config import database_settings
from noticeledger.database.private import PrivatePostgres
from notifications.core.errors import SetupError
from notifications.jobs import leases
from notifications.jobs.checks import check_cluster_settings


def test_no_migration_is_missing(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out


@pytest.mark.parametrize("change", [{"timeout": None}, {"retry": 300}, {"timeout": 30}])
def test_cluster_settings_that_would_repeat_a_task_are_refused(settings, change):
    assert check_cluster_settings() == []
    settings.Q_CLUSTER = {**settings.Q_CLUSTER, **change}
    assert [error.id for error in check_cluster_settings()] == ["work.E001"]


def last_task():
    chain_id, token = SignedPackage.loads(OrmQ.objects.latest("id").payload)["args"]
    return chain_id, UUID(token)


def test_a_task_delivered_twice_takes_its_chain_once(world):
    for _ in range(3):
        leases.revive("send")
    assert OrmQ.objects.count() == 1
    hold = leases.take(*last_task())
    assert leases.take(*last_task()) is None
    assert leases.call_successor(hold)
    assert leases.renew(hold)
    assert leases.take(*last_task()).handed_over
    assert not leases.renew(hold)


def test_a_chain_whose_worker_died_is_revived(world):
    leases.revive("send")
    dead = leases.take(*last_task())
    world.wait(seconds=6)
    leases.revive("send")
    assert not leases.take(*last_task()).handed_over
    assert not leases.call_successor(dead)


def test_schedules_are_installed_once(db, settings):
    leases.install_schedules()
    leases.install_schedules()
    assert Schedule.objects.filter(name__in=settings.JOBS).count() == len(settings.JOBS)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("postgres://app:p%40ss@db.example:6432/ledger?sslmode=require", "db.example"),
        ("postgresql://app@%2Frun%2Fpostgresql/ledger", "/run/postgresql"),
        ("postgresql://app@/ledger?host=/run/postgresql", "/run/postgresql"),
    ],
)
def test_a_database_url_is_read_as_psql_reads_it(monkeypatch, tmp_path, url, host):
    monkeypatch.setenv("DATABASE_URL", url)
    database = database_settings(tmp_path)
    assert (database["NAME"], database["OPTIONS"]["host"], database["OPTIONS"]["user"]) == (
        "ledger",
        host,
        "app",
    )


@pytest.mark.parametrize("url", ["sqlite:///ledger.db", "postgresql://app:secret@db.example"])
def test_a_url_that_names_no_postgresql_database_is_refused(monkeypatch, tmp_path, url):
    monkeypatch.setenv("DATABASE_URL", url)
    with pytest.raises(SetupError, match="must name a PostgreSQL database"):
        database_settings(tmp_path)


def test_another_user_may_not_open_the_private_database(monkeypatch, tmp_path):
    private = PrivatePostgres(tmp_path)
    with private.alone():
        pass
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    for opening in (private.in_use, private.alone):
        with pytest.raises(SetupError, match="as that user"), opening():
            pass
