"""Runs one slice of a job: work while holding the lease, then finish the calls in flight."""

import multiprocessing
import time
from typing import Protocol

from django.conf import settings
from django.utils.module_loading import import_string

from notifications.jobs import leases, watchdog
from notifications.jobs.steps import Step, load_failures, surviving_outages
from notifications.providers.base import LONGEST_LEASE_SECONDS

SLICE_SECONDS = 15
# A slice whose successor finds no free worker stops here, and so frees its own.
LONGEST_SLICE_SECONDS = 45
LONGEST_DRAIN_SECONDS = LONGEST_LEASE_SECONDS + 10
SHUTDOWN_DRAIN_SECONDS = 8
_BEAT_SECONDS = 1.5
_REST_AFTER_A_FAILURE = 0.5
_STARTING = Step("job_start", "Starting the “{}” job")
# Whatever a job does outside its own steps.
_TURN = Step("job", "The “{}” job")

# django-q2 does not tell tasks about a shutdown. Its workers are forked, so they inherit this flag.
stopping = multiprocessing.RawValue("b", False)


class Job(Protocol):
    """Named in `settings.JOBS`, and built for each slice with the chain's `Hold`."""

    @property
    def busy(self) -> bool:
        """Whether a call is in flight or a result is still to be recorded."""

    @property
    def outdated(self) -> bool:
        """Whether what it was built from has changed, so that its successor should take over early."""

    def turn(self, *, take_work: bool) -> None:
        """Record what has come back, start more if allowed, and wait for a fraction of a second at most."""

    def close(self) -> None: ...


def run(hold: leases.Hold) -> None:
    load_failures()
    job: Job | None = _STARTING.run(lambda: import_string(settings.JOBS[hold.job])(hold), subject=hold.job)
    if job is None:
        return
    try:
        _work(job, hold)
        with surviving_outages():
            leases.give_back(hold)
        _drain(job, hold)
    finally:
        job.close()


def _work(job: Job, hold: leases.Hold) -> None:
    started = last_beat = time.monotonic()
    successor_called = False
    while not stopping.value and (now := time.monotonic()) < started + LONGEST_SLICE_SECONDS:
        watchdog.report(watchdog.Loop.JOBS)
        with surviving_outages():
            if not successor_called and (now >= started + SLICE_SECONDS or job.outdated):
                if not leases.call_successor(hold):
                    return
                successor_called = True
            # Once the successor is on its way, notice at once that it has taken over.
            if successor_called or now >= last_beat + _BEAT_SECONDS:
                if not leases.renew(hold):
                    return
                last_beat = now
            _turn(job, hold, take_work=True)


def _drain(job: Job, hold: leases.Hold) -> None:
    deadline = time.monotonic() + LONGEST_DRAIN_SECONDS
    while job.busy and (now := time.monotonic()) < deadline:
        if stopping.value:
            deadline = min(deadline, now + SHUTDOWN_DRAIN_SECONDS)
        with surviving_outages():
            _turn(job, hold, take_work=False)


def _turn(job: Job, hold: leases.Hold, *, take_work: bool) -> None:
    with _TURN.guard(hold.job):
        job.turn(take_work=take_work)
    if _TURN.is_failing(hold.job):
        time.sleep(_REST_AFTER_A_FAILURE)
