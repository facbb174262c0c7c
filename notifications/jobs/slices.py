"""Runs a continuous job as a series of short django-q2 tasks, called slices.

django-q2 schedules by the minute and may deliver a task twice. So each worker has a lease for each job, and a task that
cannot take it does nothing. A slice ends by releasing the lease and queueing the next.
"""

import multiprocessing
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any

from notifications.core import clock
from notifications.jobs import watchdog, workers
from notifications.jobs.leases import Lease
from notifications.jobs.models import JobLease
from notifications.jobs.registry import Task, all_tasks
from notifications.jobs.steps import LockTimeout, Step, load_failures, surviving_outages
from notifications.providers.base import LONGEST_LEASE_SECONDS

SLICE_SECONDS = 15
# A slice whose successor finds no free process for this long stops, and so frees its own.
LONGEST_HANDOVER_SECONDS = 30
LONGEST_DRAIN_SECONDS = LONGEST_LEASE_SECONDS + 10
SHUTDOWN_DRAIN_SECONDS = 8
_BEAT_SECONDS = 1.5
_REST_AFTER_A_FAILURE = 0.5
_LOOKING = Step("job_revival", "Restarting the “{}” job")
_STARTING = Step("job_start", "Starting the “{}” job")
# Whatever a job does outside its own steps.
_TURN = Step("job", "The “{}” job")

# django-q2 does not tell tasks about a shutdown. Its processes are forked, so they share this flag.
stopping = multiprocessing.RawValue("b", False)


class Job:
    """The work of one slice. A subclass writes `turn`, and overrides the rest as it needs."""

    # How long a statement waits for a lock before its step fails. 0 means for ever.
    lock_seconds: float = 3

    def turn(self, *, take_work: bool) -> float:
        """Record what has come back, start more if allowed, and return the seconds to wait, at most one."""
        raise NotImplementedError

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    @property
    def busy(self) -> bool:
        """Whether a call is in flight or a result is still to be recorded."""
        return False

    def take_over(self, at: datetime) -> None:
        """Called first if the slice before this one was still working at that moment."""

    def should_hand_over(self, seconds_worked: float) -> bool:
        return seconds_worked >= SLICE_SECONDS

    def close(self) -> None:
        pass


class ContinuousTask(Task):
    """Each run is one slice of the `Job` that its function returns."""

    def __init__(
        self, function: Callable[[], Job], name: str, only_while: Callable[[], bool] | None, lease: timedelta
    ) -> None:
        super().__init__(function, name)
        self.only_while, self.lease = only_while, Lease("lease_until", lease)

    def has_work(self) -> bool:
        return self.only_while is None or bool(_LOOKING.run(self.only_while, subject=self.schedule))

    def run(self, *arguments: Any) -> None:
        load_failures()
        if stopping.value or not self.has_work():
            return
        mine = {"job": self.schedule, "worker_id": workers.own_id()}
        before, _ = JobLease.objects.get_or_create(**mine, defaults={"lease_until": clock.now()})
        if taken := self.lease.take(JobLease.objects.filter(**mine)):
            Slice(self, taken[0]).run(is_handover=before.is_being_handed_over)
            return
        # All workers share one queue, so another may have queued this for itself. Let each have a chance at it.
        tries = 1 + sum(arguments)
        if tries < workers.running(clock.now()).count():
            self.queue(tries)


def continuous(
    name: str, *, only_while: Callable[[], bool] | None = None, lease: timedelta = timedelta(seconds=5)
) -> Callable[[Callable[[], Job]], ContinuousTask]:
    """Declare a job that runs in every worker, with a named schedule that restarts it.

    With `only_while`, it takes up a process only while that says there is work. `lease` must outlast a turn.
    """
    return lambda function: ContinuousTask(function, name, only_while, lease)


def queue_missing() -> None:
    """Queue a slice of each job that has work and is not running in this worker."""
    leased = JobLease.objects.filter(worker_id=workers.own_id(), lease_until__gt=clock.now())
    running = set(leased.values_list("job", flat=True))
    for task in all_tasks().values():
        if isinstance(task, ContinuousTask) and task.schedule not in running and task.has_work():
            task.queue()


class Slice:
    def __init__(self, task: ContinuousTask, lease: JobLease) -> None:
        self._task, self._lease, self._name = task, lease, task.schedule

    def run(self, *, is_handover: bool) -> None:
        now = clock.now()
        self._task.lease.renew(self._lease, last_beat=now)
        job: Job | None = _STARTING.run(self._task.function, subject=self._name)
        if job is None:
            return
        with closing(job), LockTimeout(job.lock_seconds) as self._lock_timeout:
            if is_handover:
                job.take_over(now)
            # A job that always runs goes on until the next slice has begun, so that there is no gap.
            if self._work(job) and not self._task.only_while:
                self._work_until_relieved(job)
            self._drain(job)

    def _work(self, job: Job) -> bool:
        """Returns whether the next slice has been queued."""
        lease = self._task.lease
        started = beat_at = time.monotonic()
        while not stopping.value:
            with surviving_outages():
                now = time.monotonic()
                if job.should_hand_over(now - started):
                    at = clock.now()
                    if was_held := lease.release(self._lease, at, last_beat=at):
                        self._task.queue()
                    return was_held
                if now >= beat_at + _BEAT_SECONDS:
                    if not lease.renew(self._lease, last_beat=clock.now()):
                        return False
                    beat_at = now
                self._turn(job, take_work=True)
        return False

    def _work_until_relieved(self, job: Job) -> None:
        deadline = time.monotonic() + LONGEST_HANDOVER_SECONDS
        while not stopping.value and time.monotonic() < deadline:
            with surviving_outages():
                if not self._task.lease.held(self._lease).update(last_beat=clock.now()):
                    return
                self._turn(job, take_work=True)

    def _drain(self, job: Job) -> None:
        deadline = time.monotonic() + LONGEST_DRAIN_SECONDS
        while job.busy and (now := time.monotonic()) < deadline:
            if stopping.value:
                deadline = min(deadline, now + SHUTDOWN_DRAIN_SECONDS)
            with surviving_outages():
                self._turn(job, take_work=False)

    def _turn(self, job: Job, *, take_work: bool) -> None:
        if take_work:
            watchdog.report(watchdog.Loop.JOBS)
        self._lock_timeout.apply()
        with _TURN.guard(self._name):
            job.wait(job.turn(take_work=take_work))
        if _TURN.is_failing(self._name):
            time.sleep(_REST_AFTER_A_FAILURE)
