"""Runs one slice of a long job, a step at a time."""

import time
from collections.abc import Generator
from contextlib import closing
from uuid import UUID, uuid4

import structlog
from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from notifications.core import clock
from notifications.core.errors import Refused
from notifications.jobs import slices
from notifications.jobs.long import jobs
from notifications.jobs.models import LongJob

log = structlog.get_logger()

# A turn ends if another job is waiting, and a slice ends in any case.
SHORTEST_TURN_SECONDS, LONGEST_TURN_SECONDS = 3, 10
LONGEST_SLICE_SECONDS = 120
MOST_STARTS_WITHOUT_PROGRESS = 5
_FAULT = "It stopped because of a fault, which is in the log. What it had done by then stays done."


class _Turn:
    """It is as long as its first step, within limits, or a job that is slow to find its place would starve."""

    def __init__(self) -> None:
        self._started, self._first_step = time.monotonic(), 0.0

    def is_over(self, job: LongJob) -> bool:
        seconds = time.monotonic() - self._started
        if slices.stopping.value or seconds > LONGEST_SLICE_SECONDS:
            return True
        self._first_step = self._first_step or seconds
        length = min(max(SHORTEST_TURN_SECONDS, self._first_step), LONGEST_TURN_SECONDS)
        return seconds - self._first_step >= length and jobs.running().exclude(pk=job.pk).exists()


def run_slice(job_id: UUID, token: UUID) -> None:
    # Taking the job changes its token, so a second delivery of this task finds nothing to do.
    mine = uuid4()
    taken = jobs.running().filter(pk=job_id, token=token)
    if not taken.update(
        token=mine,
        lease_until=clock.now() + jobs.LEASE,
        starts_without_progress=F("starts_without_progress") + 1,
    ):
        return
    job = LongJob.objects.get(pk=job_id)
    if job.starts_without_progress > MOST_STARTS_WITHOUT_PROGRESS:
        log.error("long_job_keeps_dying", job=job_id.hex, kind=job.kind)
        jobs.end(job_id, LongJob.Status.FAILED, _FAULT)
        return
    try:
        run, parameters = import_string(settings.LONG_JOBS[job.kind]), jobs.parameters_of(job)
        with timezone.override(parameters.pop(jobs.ZONE, None)), closing(run(job, parameters)) as steps:
            turn = _Turn()
            while _step(job, steps, turn):
                pass
    except Refused as refusal:
        jobs.end(job_id, LongJob.Status.FAILED, refusal.message)
    except (OperationalError, InterfaceError):
        # A lost connection or a deadlock: the job is queued again when its lease lapses.
        log.exception("long_job_interrupted", job=job_id.hex, kind=job.kind)
    except Exception:
        log.exception("long_job_failed", job=job_id.hex, kind=job.kind)
        jobs.end(job_id, LongJob.Status.FAILED, _FAULT)


@transaction.atomic
def _step(job: LongJob, steps: Generator[None], turn: _Turn) -> bool:
    """Take one step, and say whether this slice should take another."""
    if not jobs.running().select_for_update().filter(pk=job.pk, token=job.token).exists():
        return False
    job.starts_without_progress = 0
    try:
        next(steps)
    except StopIteration:
        job.status, job.ended_at = LongJob.Status.FINISHED, clock.now()
        job.save()
        return False
    if turn.is_over(job):
        jobs.queue_slice(job)
        return False
    job.lease_until = clock.now() + jobs.LEASE
    job.save()
    return True
