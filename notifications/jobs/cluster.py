"""Runs a django-q2 cluster, keeps the chains alive, and queues the schedules that fall due."""

import os
import signal
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID

import structlog
from django.conf import settings
from django.db import connections
from django.dispatch import receiver
from django.utils.module_loading import import_string
from django_q.signals import post_execute_in_worker

from notifications.core import garbage_collection
from notifications.jobs import broker, leases, schedules, slices, watchdog, workers
from notifications.jobs.guard import GuardedCluster
from notifications.jobs.long.cluster import LongJobCluster
from notifications.jobs.steps import LockTimeout, Step, surviving_outages

log = structlog.get_logger()

_ROUND_SECONDS = 2
# The chains get their processes first, and the alerts do not take a worker that is starting for a stalled one.
_SCHEDULES_WAIT_SECONDS = 10
_MEND_EVERY = timedelta(minutes=1)
_MENDING = Step("schedule_mending", "Checking the built-in schedules", _MEND_EVERY)
_LONG_JOBS = Step("long_jobs", "Starting bulk actions, imports and exports")


@receiver(post_execute_in_worker)
def _store_no_result(task: dict[str, Any], **_: object) -> None:
    """Have django-q2 take a failure for a success, which it does not store.

    To store one, it would first load any row with the task's id, unpickle it and call its hook. Anyone with the
    database can write such a row.
    """
    if not task["success"]:
        log.error("task_not_finished", function=task["func"])
        task.update(success=True, result=None)


def run_cluster(set_up: Callable[[], str], mend_schedules: Callable[[], None]) -> int:
    """Run until SIGTERM or SIGINT. A non-zero result asks the supervisor for a fresh cluster."""

    def request_stop(*_: object) -> None:
        slices.stopping.value = True

    # The network thread and the database thread hand the interpreter over many times a turn.
    sys.setswitchinterval(0.0005)
    cluster, long_jobs = GuardedCluster(), LongJobCluster()
    signal.signal(signal.SIGTERM, request_stop)
    signal.signal(signal.SIGINT, request_stop)
    # Loaded before the fork, so that the workers share one copy.
    for job in settings.JOBS.values():
        import_string(job)
    worker_id = UUID(os.environ[workers.ID_VARIABLE])
    garbage_collection.tune()
    connections.close_all()
    cluster.sentinel.start()
    schedules_from = mend_at = time.monotonic() + _SCHEDULES_WAIT_SECONDS
    # A locked table must not keep this loop from renewing its lane.
    lock_timeout = LockTimeout(_ROUND_SECONDS)
    while not slices.stopping.value:
        watchdog.report(watchdog.Loop.CLUSTER)
        has_database = False
        with surviving_outages():
            lock_timeout.apply()
            if broker.own_lane.value < 0 or not workers.stay(worker_id, set_up()):
                broker.own_lane.value = workers.join(worker_id, set_up())
            for job in settings.JOBS:
                leases.revive(job)
            if time.monotonic() > mend_at:
                mend_at = time.monotonic() + _MEND_EVERY.total_seconds()
                _MENDING.run(mend_schedules)
            if time.monotonic() > schedules_from:
                schedules.queue_due()
            if _LONG_JOBS.run(long_jobs.tend) is False:
                # In good order, so that no send in flight becomes an unknown. The supervisor starts us again.
                log.error("long_job_cluster_unresponsive")
                request_stop()
            has_database = True
        if not has_database:
            watchdog.report_waiting_for_database()
        if not cluster.sentinel.is_alive():
            log.error("cluster_died")
            long_jobs.wait(0)
            return 1
        cluster.sentinel.join(_ROUND_SECONDS)
    long_jobs.ask_to_stop()
    cluster.stop()
    long_jobs.wait(_ROUND_SECONDS)
    with surviving_outages():
        workers.leave(worker_id)
    return 1 if cluster.sentinel.exitcode else 0
