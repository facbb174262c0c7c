"""A connection that has hung is replaced, and one that is merely slow is not."""

import threading
from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest
from django.db import OperationalError, connection, connections, transaction
from structlog.testing import capture_logs

from noticeledger.database import watched
from noticeledger.database.backend import base
from noticeledger.database.private import PrivatePostgres
from notifications.core import clock, sql
from notifications.core.locks import Lock
from notifications.jobs.models import JobLease
from notifications.jobs.steps import surviving_outages
from tests.relay import pgbouncer, relaying
from tests.waiting import eventually


@pytest.fixture
def direct(db, monkeypatch):
    """A connection that goes through nothing."""
    for name, seconds in {"ASK_AFTER": 0.2, "GRACE": 0.5, "BLIND": 0.5}.items():
        monkeypatch.setattr(watched, f"{name}_SECONDS", seconds)
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as direct:
        yield direct


@contextmanager
def connected_to(port):
    connection.close()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(connection.settings_dict, "HOST", "127.0.0.1")
        patch.setitem(connection.settings_dict, "PORT", port)
        patch.setitem(connection.settings_dict["OPTIONS"], "connect_timeout", 2)
        connection.ensure_connection()
        try:
            yield
        finally:
            connection.close()


@pytest.fixture
def relay(direct, settings):
    with relaying(PrivatePostgres(settings.DATA_FOLDER).socket_folder) as relay, connected_to(relay.port):
        yield relay


def is_free(direct, lock):
    return direct.execute("SELECT pg_try_advisory_xact_lock(%s)", [lock.value]).fetchone()[0]


def hang_before_a_query(relay):
    relay.hang()
    clock.now()


def hang_while_a_large_reply_comes(relay):
    threading.Timer(0.1, relay.hang).start()
    sql.fetch("SELECT pg_sleep(0.5), repeat('x', 10000000)")


def hang_while_rows_are_copied(relay):
    with connection.wrap_database_errors, connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE copied (text text)")
        with cursor.copy("COPY copied FROM STDIN") as copy:
            relay.hang()
            copy.write_row(["x" * 10_000_000])


@pytest.mark.parametrize(
    "hang",
    [hang_before_a_query, hang_while_a_large_reply_comes, hang_while_rows_are_copied, lambda r: r.hang()],
)
def test_a_hung_connection_is_replaced_and_its_locks_are_freed(relay, direct, hang):
    JobLease.objects.create(job="first", worker_id=uuid4(), lease_until=clock.now())
    sql.execute("SELECT pg_advisory_lock(%s)", [Lock.KEY_ROTATION.value])
    with capture_logs() as lines, surviving_outages(), transaction.atomic():
        JobLease.objects.update(job="second")
        hang(relay)
    assert "database_connection_hung" in [line["event"] for line in lines]
    eventually(lambda: is_free(direct, Lock.KEY_ROTATION))
    assert JobLease.objects.filter(job="first").update(job="third") == 1


def test_a_request_on_a_hung_connection_is_answered_on_a_new_one(relay):
    relay.hang()
    # As Django does when a request starts.
    connection.close_if_unusable_or_obsolete()
    assert JobLease.objects.count() == 0


def test_a_connection_that_the_server_has_just_closed_is_not_trusted(direct, monkeypatch):
    monkeypatch.setattr(base, "_TRUSTED_SECONDS", 60)
    monkeypatch.setattr(connections["default"], "_trusted_until", 0)
    connection.ensure_connection()
    assert connection.is_usable()
    direct.execute("SELECT pg_terminate_backend(%s, 10000)", [connection.connection.session.pid])
    assert not connection.is_usable()


def test_a_session_that_could_not_be_ended_at_once_is_ended_by_the_next_connection(relay, direct):
    sql.execute("SELECT pg_advisory_lock(%s)", [Lock.KEY_ROTATION.value])
    relay.hangs_new_connections = True
    with pytest.raises(OperationalError, match="stopped answering"):
        hang_before_a_query(relay)
    assert not is_free(direct, Lock.KEY_ROTATION)
    relay.hangs_new_connections = False
    connection.close()
    connection.ensure_connection()
    eventually(lambda: is_free(direct, Lock.KEY_ROTATION))


def wait_for_a_long_statement_and_a_lock(direct):
    sql.execute("SELECT pg_sleep(1.5)")
    direct.execute("SELECT pg_advisory_lock(%s)", [Lock.SEALING.value])
    threading.Timer(1.5, direct.execute, ["SELECT pg_advisory_unlock_all()"]).start()
    Lock.SEALING.acquire()


def test_long_work_is_left_alone_also_through_a_pooler(direct, settings, tmp_path):
    with pgbouncer(tmp_path, PrivatePostgres(settings.DATA_FOLDER).socket_folder) as port, connected_to(port):
        session = connection.connection.session
        wait_for_a_long_statement_and_a_lock(direct)
        assert sql.fetch("SELECT pg_backend_pid()") == [(session.pid,)]


def test_long_work_is_left_alone_while_new_connections_are_refused(relay):
    relay.target /= "gone"
    assert sql.fetch("SELECT 1 FROM pg_sleep(1.5)") == [(1,)]


def test_a_full_pool_is_named_rather_than_waited_for(direct, settings, tmp_path, monkeypatch):
    folder = PrivatePostgres(settings.DATA_FOLDER).socket_folder
    with pgbouncer(tmp_path, folder, default_pool_size=1) as port, connected_to(port):
        monkeypatch.setattr(watched, "FIRST_REPLY_SECONDS", 0.2)
        with pytest.raises(watched.ConnectionHung, match="no connection free"):
            watched.WatchedConnection.open(connection.get_connection_params())


def test_sessions_get_our_settings_unless_the_url_gives_its_own(db, monkeypatch):
    connection.close()
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "options", "-c random_page_cost=2")
    assert sql.fetch(
        "SELECT current_setting('idle_in_transaction_session_timeout'), current_setting('random_page_cost')"
    ) == [("30s", "2")]
