"""Runs a django-q2 cluster, keeps the chains alive, and queues the schedules that fall due."""

import os
import signal
import sys
import time
from collections.abc import Callable
from uuid import UUID

import structlog
from django.conf import settings
from django.db import connections
from django.utils.module_loading import import_string

from notifications.foundation import collector
from notifications.work import broker, chains, roster, schedules, slices
from notifications.work.guard import GuardedCluster
from notifications.work.long.cluster import LongJobCluster
from notifications.work.outages import surviving_outages

log = structlog.get_logger()

_ROUND_SECONDS = 2
_PATIENCE_SECONDS = 30
# The chains get their processes first, and the alerts do not take a worker that is starting for a stalled one.
_SCHEDULES_WAIT_SECONDS = 10


def run_cluster(set_up: Callable[[], str]) -> int:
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
    worker_id = UUID(os.environ[roster.ID_VARIABLE])
    collector.ease()
    connections.close_all()
    cluster.sentinel.start()
    schedules_from = time.monotonic() + _SCHEDULES_WAIT_SECONDS
    beat = None
    rounds_without_a_beat = 0
    while not slices.stopping.value:
        with surviving_outages():
            if broker.own_lane.value < 0 or not roster.stay(worker_id, set_up()):
                broker.own_lane.value = roster.join(worker_id, set_up())
            for job in settings.JOBS:
                chains.revive(job)
            if time.monotonic() > schedules_from:
                schedules.queue_due()
            earlier, beat = beat, chains.last_beat_in(broker.own_lane.value)
            rounds_without_a_beat = rounds_without_a_beat + 1 if beat == earlier else 0
            if not long_jobs.tend():
                # In good order, so that no send in flight becomes an unknown. The supervisor starts us again.
                log.error("long_job_cluster_unresponsive")
                request_stop()
        if not cluster.sentinel.is_alive() or rounds_without_a_beat * _ROUND_SECONDS > _PATIENCE_SECONDS:
            log.error("cluster_unresponsive")
            # The interpreter would wait at exit for a sentinel that is still alive.
            cluster.sentinel.kill()
            long_jobs.wait(0)
            return 1
        cluster.sentinel.join(_ROUND_SECONDS)
    long_jobs.ask_to_stop()
    cluster.stop()
    long_jobs.wait(_ROUND_SECONDS)
    with surviving_outages():
        roster.leave(worker_id)
    return 1 if cluster.sentinel.exitcode else 0
