"""The django-q2 tasks. Their payloads hold ids alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

import structlog

from notifications.work import chains, slices
from notifications.work.long import jobs, running

log = structlog.get_logger()


@contextmanager
def without_messages() -> Iterator[None]:
    # django-q2 stores and logs a failure's text, which might quote a recipient.
    try:
        yield
    except Exception as error:
        log.exception("task_failed")
        raise RuntimeError(type(error).__name__) from None


def run_slice(chain_id: int, token: str) -> None:
    with without_messages():
        if hold := chains.take(chain_id, UUID(token)):
            slices.run(hold)


def run_long_slice(job_id: str, token: str) -> None:
    with without_messages():
        running.run_slice(UUID(job_id), UUID(token))


def revive(job: str) -> None:
    with without_messages():
        chains.revive(job)
        chains.prune_failures()
        jobs.prune()
