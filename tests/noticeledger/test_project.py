import os

import pytest
from django.core.management import call_command

from noticeledger.database.config import database_settings
from noticeledger.database.private import PrivatePostgres
from notifications.core.errors import SetupError


def test_no_migration_is_missing(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out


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
