"""The django-q2 tasks. Their payloads hold ids alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import wraps
from typing import ParamSpec
from uuid import UUID

import structlog

from notifications.jobs import failures, leases, long_jobs, schedules, slices
from notifications.jobs.steps import LockTimeout, Step, load_failures

log = structlog.get_logger()
Arguments = ParamSpec("Arguments")

_LOCK_SECONDS = 10
_REVIVING = Step("job_revival", "Restarting the “{}” job", every=timedelta(minutes=1))
_PRUNING = Step("task_pruning", "Clearing away old jobs and failures", every=timedelta(minutes=1))


@contextmanager
def without_messages() -> Iterator[None]:
    # django-q2 keeps a failure's text, which might quote a recipient.
    try:
        yield
    except Exception as error:
        log.exception("task_failed")
        raise RuntimeError(type(error).__name__) from None


def scheduled_task(function: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Lets a schedule run this function of steps. It borrows a process of the jobs, so it waits long for no lock."""

    @wraps(function)
    def task(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        with without_messages():
            lock_timeout = LockTimeout(_LOCK_SECONDS)
            lock_timeout.apply()
            try:
                load_failures()
                function(*arguments, **options)
            finally:
                lock_timeout.lift()

    schedules.TASKS.add(task)
    return task


def run_slice(chain_id: int, token: str) -> None:
    with without_messages():
        if hold := leases.take(chain_id, UUID(token)):
            slices.run(hold)


def run_long_slice(job_id: str, token: str) -> None:
    with without_messages():
        long_jobs.run_slice(UUID(job_id), UUID(token))


@scheduled_task
def revive(job: str) -> None:
    with _REVIVING.guard(job):
        leases.revive(job)
    with _PRUNING.guard():
        failures.prune()
        long_jobs.prune()
