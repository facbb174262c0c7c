"""Named steps of background work. Each fails alone, and its failure is stored until it succeeds again."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self, TypeVar

import structlog
from django.db import Error, OperationalError, connection, transaction

from notifications.core import clock, sql
from notifications.core.batches import collecting_item_errors
from notifications.jobs.models import StepFailure

log = structlog.get_logger()
ResultT = TypeVar("ResultT")

_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(seconds=0.5), timedelta(seconds=10)
# Longer than any wait, and than the minute for which a row that failed is put off.
_REPEATED_WITHIN = timedelta(seconds=90)
_STORE = """
    INSERT INTO work_stepfailure AS old
        (step, subject, label, cause, is_outside, since, last_at, retry_at, expires_at)
    VALUES (%(step)s, %(subject)s, %(label)s, %(cause)s, %(is_outside)s, %(since)s, %(last_at)s, %(retry_at)s,
        %(expires_at)s)
    ON CONFLICT (step, subject) DO UPDATE SET label = excluded.label, cause = excluded.cause,
        is_outside = excluded.is_outside,
        since = CASE WHEN old.expires_at > excluded.last_at THEN old.since ELSE excluded.last_at END,
        last_at = excluded.last_at, retry_at = excluded.retry_at, expires_at = excluded.expires_at
"""

# What this process knows to be failing, so that a step which succeeds costs no query.
_known: dict[tuple[str, str], StepFailure] = {}


class StepFailed(Exception):
    """Fails a step for a cause outside the instance. Its message is shown, so it is in our own words."""


class _DatabaseAway(OperationalError):
    """No step is to blame, and no failure can be stored."""


@dataclass(frozen=True)
class Step:
    """A `subject` tells apart the providers, mailings or machines that one step serves. It is stored in clear."""

    # For the log, the alert and the metric.
    name: str
    # For the console. `{}` stands for the subject.
    label: str
    # The longest time between tries, unless a job tries it on every turn.
    every: timedelta = timedelta(0)

    def run(self, work: Callable[..., ResultT], *arguments: Any, subject: str = "") -> ResultT | None:
        """Do the work under `guard`, unless it is backing off. None means that it was not done."""
        failure = _known.get((self.name, subject))
        if not (failure and failure.retry_at and clock.now() < failure.retry_at):
            with self.guard(subject):
                return work(*arguments)
        return None

    @contextmanager
    def guard(self, subject: str = "") -> Iterator[None]:
        """Store how the block went, and go on. This raises only while the database itself is away."""
        savepoint = transaction.atomic() if connection.in_atomic_block else nullcontext()
        try:
            with collecting_item_errors() as item_errors, savepoint:
                yield
        except _DatabaseAway:
            raise
        except StepFailed as failure:
            self._failed(str(failure), subject, back_off=not self.every, is_outside=True)
        except Exception as error:
            _reconnect_if_lost()
            log.exception("step_failed", step=self.name, subject=subject)
            self._failed(_describe(error), subject, back_off=True)
        else:
            if item_errors:
                self._failed(f"Some rows were skipped. {_describe(item_errors[-1])}", subject, back_off=False)
            else:
                self._succeeded(subject)

    def is_failing(self, subject: str = "") -> bool:
        """Whether its last try ended in an error."""
        failure = _known.get((self.name, subject))
        return bool(failure and failure.retry_at)

    def has_failed_lately(self, subject: str = "") -> bool:
        """As a whole, or for some rows."""
        failure = _known.get((self.name, subject))
        return bool(failure and failure.expires_at > clock.now())

    def forget(self, subject: str) -> None:
        _known.pop((self.name, subject), None)
        with _bookkeeping():
            StepFailure.objects.filter(step=self.name, subject=subject).delete()

    def _failed(self, cause: str, subject: str, *, back_off: bool, is_outside: bool = False) -> None:
        now, earlier = clock.now(), _known.get((self.name, subject))
        since = earlier.since if earlier and earlier.expires_at > now else now
        wait = min(max(now - since, _SHORTEST_WAIT), _LONGEST_WAIT)
        columns = {
            "step": self.name,
            "subject": subject,
            "label": self.label.format(subject),
            "cause": cause,
            "is_outside": is_outside,
            "since": since,
            "last_at": now,
            "retry_at": now + wait if back_off else None,
            "expires_at": now + self.every + _REPEATED_WITHIN,
        }
        _known[self.name, subject] = StepFailure(**columns)
        with _bookkeeping():
            sql.execute(_STORE, columns)

    def _succeeded(self, subject: str) -> None:
        failure = _known.get((self.name, subject))
        # A job puts off the rows that failed, so a turn that did not meet them shows nothing.
        if failure and (failure.retry_at or self.every):
            self.forget(subject)
            log.info("step_recovered", step=self.name, subject=subject)


class LockTimeout:
    """Limits how long this connection waits for a lock, so that a locked table holds up only the steps that use it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._set_on: object = None

    def __enter__(self) -> Self:
        return self

    def apply(self) -> None:
        """Call again after an outage, since a new connection has no limit."""
        connection.ensure_connection()
        if self._set_on is not connection.connection:
            sql.execute(f"SET lock_timeout = '{self._seconds}s'")
            self._set_on = connection.connection

    def __exit__(self, *_: object) -> None:
        if connection.connection is not None and self._set_on is connection.connection:
            with suppress(Error):
                sql.execute("RESET lock_timeout")


@contextmanager
def statement_timeout(seconds: float) -> Iterator[None]:
    """A statement that takes longer fails its step, so that the other steps get their turn."""
    sql.execute(f"SET statement_timeout = '{seconds}s'")
    try:
        yield
    finally:
        with suppress(Error):
            sql.execute("RESET statement_timeout")


def known_failures() -> list[StepFailure]:
    return list(_known.values())


def load_failures() -> None:
    """Learn what other processes found, so that this one backs off too, and clears what has been mended."""
    with _bookkeeping():
        stored = list(StepFailure.objects.all())
        _known.clear()
        _known.update({(failure.step, failure.subject): failure for failure in stored})


@contextmanager
def _bookkeeping() -> Iterator[None]:
    """Trouble with the table of failures stops no work."""
    try:
        with transaction.atomic():
            yield
    except Error:
        if connection.connection is None or not connection.is_usable():
            raise
        log.exception("step_failures_unavailable")


def _reconnect_if_lost() -> None:
    """A step that breaks its connection every time must not keep the later steps from their turn."""
    if connection.connection is not None and connection.is_usable():
        return
    if connection.in_atomic_block:
        raise OperationalError("The connection was lost inside a transaction.")
    connection.close()
    try:
        connection.ensure_connection()
    except Error as error:
        raise _DatabaseAway from error


def _describe(error: Exception) -> str:
    """Never the error's message, which might quote a recipient."""
    if sqlstate := getattr(error.__cause__, "sqlstate", None):
        return f"The database's error was {type(error.__cause__).__name__} ({sqlstate})."
    return f"The error was {type(error).__name__}."


@contextmanager
def surviving_outages() -> Iterator[None]:
    """A lost database connection is opened again on the next turn; results wait in memory meanwhile."""
    try:
        yield
    except Error:
        log.exception("database_unavailable")
        connection.close()
        time.sleep(0.5)
