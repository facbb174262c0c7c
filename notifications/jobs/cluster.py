"""Runs one worker: a django-q2 cluster, and beside it a loop that sends the heartbeat and queues what is missing."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable
from datetime import timedelta

import structlog
from django.conf import settings
from django.db import connections
from django_q.cluster import Cluster
from django_q.signals import post_execute, post_execute_in_worker, post_spawn

from notifications.core import garbage_collection, wall_clock
from notifications.jobs import registry, schedules, slices, watchdog, workers
from notifications.jobs.models import Worker
from notifications.jobs.steps import LockTimeout, Step, surviving_outages

log = structlog.get_logger()

_ROUND_SECONDS = 2
# The jobs get their processes first, so that the alerts do not take a worker that is starting for a stalled one.
_FIRST_RUN_AFTER_SECONDS = 10
_MEND_EVERY = timedelta(minutes=1)
_MENDING = Step("schedule_mending", "Checking the built-in schedules", _MEND_EVERY)
_QUEUEING = Step("scheduling", "Starting the jobs")


def run_worker(set_up: Callable[[], str]) -> int:
    """Run until SIGTERM or SIGINT, or until the supervisor should start a new worker. Returns the exit code."""
    cluster, heartbeat = Cluster(), _Heartbeat(set_up)
    # In place of the cluster's own handlers, which would not tell the slices to stop.
    signal.signal(signal.SIGTERM, _request_stop)
    signal.signal(signal.SIGINT, _request_stop)
    # The network thread and the database thread hand the interpreter over many times a turn.
    sys.setswitchinterval(0.0005)
    # Imported before the fork, so that the processes share one copy.
    registry.discover()
    garbage_collection.tune()
    while not slices.stopping.value and not (heartbeat.send() and heartbeat.may_work):
        watchdog.report_waiting()
        time.sleep(_ROUND_SECONDS)
    ended_well = slices.stopping.value or _run_cluster(cluster, heartbeat)
    with surviving_outages():
        workers.leave(workers.own_id())
    return 0 if ended_well else 1


def _request_stop(*_: object) -> None:
    slices.stopping.value = True


def _run_cluster(cluster: Cluster, heartbeat: "_Heartbeat") -> bool:
    pool = _PoolWatch()
    post_spawn.connect(pool.note_start)
    post_execute_in_worker.connect(pool.note_task)
    post_execute.connect(_report_result)
    with surviving_outages():
        _QUEUEING.run(slices.queue_missing)
    connections.close_all()
    cluster.start()
    first_run_at: float | None = time.monotonic() + _FIRST_RUN_AFTER_SECONDS
    mend_at = 0.0
    while heartbeat.may_work:
        cluster.sentinel.join(_ROUND_SECONDS)
        if slices.stopping.value or not cluster.sentinel.is_alive():
            break
        if not heartbeat.send():
            continue
        with surviving_outages():
            _QUEUEING.run(slices.queue_missing)
            if first_run_at and time.monotonic() > first_run_at:
                first_run_at = None
                _QUEUEING.run(_queue_periodic_tasks)
            if time.monotonic() > mend_at:
                mend_at = time.monotonic() + _MEND_EVERY.total_seconds()
                _MENDING.run(schedules.install)
    return _stop(cluster)


def _queue_periodic_tasks() -> None:
    """django-q2's scheduler first looks 30 seconds after it starts."""
    for task in registry.all_tasks().values():
        if task.schedule and not isinstance(task, slices.ContinuousTask):
            task.queue()


def _stop(cluster: Cluster) -> bool:
    """`Cluster.stop` with a deadline. The supervisor ends any process that is left."""
    _request_stop()
    # Setting the event waits for the sentinel to wake, and for ever if it is dead.
    if not cluster.sentinel.is_alive():
        log.error("cluster_died")
        return False
    cluster.stop_event.set()
    cluster.sentinel.join(slices.SHUTDOWN_DRAIN_SECONDS + 1)
    has_stopped: bool = cluster.sentinel.exitcode == 0
    cluster.sentinel.kill()
    return has_stopped


def _report_result(**_: object) -> None:
    watchdog.report(watchdog.Loop.RESULTS)


class _Heartbeat:
    def __init__(self, set_up: Callable[[], str]) -> None:
        self._id, self._set_up = workers.own_id(), set_up
        self._has_joined = self._has_warned = False
        # A locked table must not make this worker look dead.
        self._lock_timeout = LockTimeout(_ROUND_SECONDS)
        self.may_work = False

    def send(self) -> bool:
        """False if the database is away."""
        watchdog.report(watchdog.Loop.CLUSTER)
        with surviving_outages():
            self._lock_timeout.apply()
            if not (self._has_joined and workers.beat(self._id, self._set_up())):
                workers.join(self._id, self._set_up())
                self._has_joined = True
            self._check_clock()
            return True
        watchdog.report_waiting()
        return False

    def _check_clock(self) -> None:
        may_work, ahead = not workers.should_stand_aside(self._id), wall_clock.seconds_ahead()
        is_wrong = abs(ahead) > Worker.CLOCK_TOLERANCE_SECONDS
        if is_wrong and (not self._has_warned or may_work != self.may_work):
            log.warning("worker_clock_wrong", seconds_ahead=round(ahead), standing_aside=not may_work)
        self._has_warned, self.may_work = is_wrong, may_work


class _PoolWatch:
    """Stops the worker if django-q2 replaces one of its processes, other than by recycling it.

    A process that was killed may have held the lock of the cluster's task queue, so that no other can read from it.
    """

    def __init__(self) -> None:
        self._vacancies = multiprocessing.get_context("fork").Semaphore(settings.Q_CLUSTER["workers"])
        # Each forked process counts its own.
        self._tasks_done = 0

    def note_start(self, **_: object) -> None:
        if not self._vacancies.acquire(block=False):
            log.error("cluster_process_killed")
            _request_stop()

    def note_task(self, **_: object) -> None:
        self._tasks_done += 1
        if self._tasks_done == settings.Q_CLUSTER["recycle"]:
            self._vacancies.release()
