"""A connection that notices when it has hung, as behind a proxy that acknowledges packets and relays none.

TCP's timeouts miss that, and a statement timeout would also end work that is merely long. So a connection that has
heard nothing for a while asks the server, over a new one, what its session is doing. A session that is working or
waiting for a lock is left alone. One that is gone, or is waiting to hear from us, has hung.

The thread that waits does the asking, so this works in any process, and costs an idle one nothing.
"""

import time
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, Self, TypeVar

import psycopg
import structlog
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

from notifications.jobs import watchdog

log = structlog.get_logger()
ResultT = TypeVar("ResultT")

ASK_AFTER_SECONDS = 5.0
# The session may have sent its reply just before we asked.
GRACE_SECONDS = 1.0
# For a new connection's first statement, which a pooler holds back while its pool is full.
FIRST_REPLY_SECONDS = 10.0
# For as long as this, new connections may go unanswered too.
BLIND_SECONDS = 30.0

# A pooler makes up the process id that it tells its client, so the server is asked.
_OWN_SESSION = "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"
_IS_WORKING = """
    SELECT FROM pg_stat_activity
    WHERE pid = %s AND backend_start = %s AND wait_event_type IS DISTINCT FROM 'Client'
"""
# One that has begun a statement since it was abandoned has been given to another client by a pooler.
_END = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE pid = %s AND backend_start = %s
    AND (query_start > clock_timestamp() - make_interval(secs => %s)) IS NOT TRUE
"""


class Session(NamedTuple):
    pid: int
    started_at: datetime


class ConnectionHung(psycopg.OperationalError):
    """To its callers it is a lost connection like any other."""


# The sessions of hung connections, which keep their locks until they are ended, and when each was abandoned.
_abandoned: dict[Session, float] = {}


class WatchedConnection(psycopg.Connection[Any]):
    parameters: dict[str, Any]
    session: Session | None = None

    @classmethod
    def open(cls, parameters: dict[str, Any]) -> Self:
        """In autocommit mode. It leaves nothing set in its session."""
        parameters = {**parameters, "prepare_threshold": None, "autocommit": True}
        connection = cls.connect(**parameters)
        connection.parameters = parameters
        connection.session = Session(*connection.execute(_OWN_SESSION).fetchall()[0])
        for session, abandoned_at in _abandoned.copy().items():
            # A server may forbid it. Its own timeout then ends an open transaction.
            with suppress(psycopg.errors.InsufficientPrivilege):
                connection.execute(_END, [*session, time.monotonic() - abandoned_at])
            _abandoned.pop(session, None)
        return connection

    def wait(self, gen: PQGen[ResultT], *args: Any, **kwargs: Any) -> ResultT:
        """psycopg waits here for every reply, and resumes `gen` ten times a second even if none has come."""
        try:
            return super().wait(self._watch(gen), *args, **kwargs)
        except ConnectionHung:
            self._abandon()
            raise

    def _watch(self, gen: PQGen[ResultT]) -> PQGen[ResultT]:
        silence = None
        try:
            wanted = next(gen)
            while True:
                if ready := (yield wanted):
                    silence = None
                else:
                    silence = silence or _Silence(self)
                    silence.check()
                wanted = gen.send(ready)
        except StopIteration as end:
            result: ResultT = end.value
            return result

    def _abandon(self) -> None:
        log.error("database_connection_hung", session=self.session and self.session.pid)
        if self.session:
            _abandoned[self.session] = time.monotonic()
        self.close()
        if self.session:
            # This ends the session. If it fails, the next connection that opens does.
            with suppress(psycopg.Error):
                self.open(self.parameters).close()


class _Silence:
    """One stretch of waiting in which nothing was sent or received."""

    def __init__(self, connection: WatchedConnection) -> None:
        self._connection = connection
        self._answered_at = time.monotonic()
        self._has_hung = connection.session is None
        self._check_at = self._answered_at + (FIRST_REPLY_SECONDS if self._has_hung else ASK_AFTER_SECONDS)

    def check(self) -> None:
        if time.monotonic() < self._check_at:
            return
        watchdog.report_waiting()
        if self._has_hung:
            raise ConnectionHung("The database stopped answering, or a pooler has no connection free.")
        self._has_hung = not self._is_worth_waiting()
        self._check_at = time.monotonic() + (GRACE_SECONDS if self._has_hung else ASK_AFTER_SECONDS)

    def _is_worth_waiting(self) -> bool:
        try:
            with WatchedConnection.open(self._connection.parameters) as other:
                is_working = bool(other.execute(_IS_WORKING, self._connection.session).fetchall())
        except (ConnectionTimeout, ConnectionHung):
            return time.monotonic() < self._answered_at + BLIND_SECONDS
        except psycopg.Error as error:
            # A replacement would be refused too, as when the server has no connection to spare.
            log.warning("database_silent", fault=type(error).__name__)
            return True
        self._answered_at = time.monotonic()
        return is_working
