"""What a command does to the database before it runs: through a pooler, behind a lock, and on an older version."""

from contextlib import ExitStack

import psycopg
import pytest

from noticeledger.database.config import connect
from noticeledger.database.private import NAME
from notifications.core.errors import SetupError
from notifications.core.locks import Lock
from tests.instance import new_instance
from tests.relay import pgbouncer, url_at
from tests.waiting import eventually

A_MIGRATION = "app = 'sessions' AND name = '0001_initial'"

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def instance():
    with new_instance() as instance:
        instance.folder.mkdir()
        with instance.postgres.in_use():
            assert instance.run("migrate").returncode == 0
            yield instance


@pytest.fixture
def through(instance, tmp_path, monkeypatch):
    with ExitStack() as stack:

        def through(**settings):
            url = url_at(
                stack.enter_context(pgbouncer(tmp_path, instance.postgres.socket_folder, **settings))
            )
            monkeypatch.setitem(instance.environment, "DATABASE_URL", url)
            monkeypatch.setenv("DATABASE_URL", url)
            return url

        yield through


def advisory_locks(instance):
    return instance.sql("SELECT objid FROM pg_locks WHERE locktype = 'advisory'")


def test_a_pooler_in_session_mode_takes_commands_and_backups(instance, through, tmp_path):
    through(server_reset_query="")
    for command in (["keys", "show"], ["backup", tmp_path]):
        result = instance.run(*command)
        assert result.returncode == 0, result.stderr
    assert advisory_locks(instance) == []


@pytest.mark.parametrize("mode", ["transaction", "statement"])
def test_a_pooler_that_shares_sessions_is_refused_and_keeps_no_lock(instance, through, mode):
    through(pool_mode=mode)
    refusal = instance.run("worker")
    assert (refusal.returncode, "pool_mode = session" in refusal.stderr) == (1, True)
    assert advisory_locks(instance) == []


@pytest.mark.parametrize("sessions", [2, 3])
def test_it_is_refused_also_when_it_hands_out_sessions_in_turn(instance, through, sessions):
    url = through(pool_mode="transaction", server_round_robin=1)
    with ExitStack() as others:
        for _ in range(sessions):
            others.enter_context(psycopg.connect(url)).execute("SELECT")
    with pytest.raises(SetupError, match="session mode"):
        connect(instance.folder)


def test_a_start_that_waits_for_the_lock_names_its_holder_and_then_goes_on(instance):
    place = {"host": str(instance.postgres.socket_folder), "port": 5432, "user": NAME}
    with psycopg.connect(**place, application_name="another start") as holder:
        holder.execute("SELECT pg_advisory_lock(%s)", [Lock.STARTUP.value])
        command = instance.start("keys", "show")
        words = f"start-up lock, which database session {holder.info.backend_pid} holds (another start on"
        eventually(lambda: words in instance.log.read_text(), 60)
    assert command.wait(60) == 0


def test_commands_that_only_look_leave_an_older_database_as_it_is(instance):
    def state():
        return instance.sql(
            "SELECT to_regclass('django_session')::text, (SELECT count(*) FROM audit_auditevent),"
            " (SELECT count(*) FROM django_migrations)"
        )

    instance.sql(f"DROP TABLE django_session; DELETE FROM django_migrations WHERE {A_MIGRATION}")
    before = state()
    for command, status, words in [
        ("migrate --plan", 0, "sessions.0001_initial"),
        ("migrate sessions --pl", 0, "sessions.0001_initial"),
        ("migrate --check", 1, ""),
        ("migrate --hel", 0, "usage:"),
        ("migrate --dry-run", 2, "unrecognized arguments"),
        ("showmigrations sessions", 0, "[ ] 0001_initial"),
        ("doctor", 1, "noticeledger migrate"),
        ("suppressions import list.csv --dry-run", 1, "noticeledger migrate"),
        ("migarte", 1, "Unknown command"),
    ]:
        result = instance.run(*command.split())
        assert (result.returncode, words in result.stdout + result.stderr) == (status, True), result
        assert state() == before, command
    assert instance.run("migrate").returncode == 0
    assert state()[0][0] == "django_session"


def test_only_a_command_that_sets_up_makes_an_instance(instance):
    with new_instance() as other:
        assert "There is no instance" in other.run("recover", "someone").stderr
        assert "There is no instance" in other.run("migrate", "--plan").stderr
        other.environment["DATABASE_URL"] = (
            f"postgresql://{NAME}@/postgres?host={instance.postgres.socket_folder}"
        )
        assert "ledger.0001" in other.run("migrate", "--plan").stdout
        assert "holds no instance" in other.run("audit", "verify").stderr
        assert not other.folder.exists()
