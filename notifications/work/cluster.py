"""Runs a django-q2 cluster and keeps the chains alive, much sooner than the schedules would."""

import signal
import sys
from uuid import uuid4

import structlog
from django.conf import settings
from django.db import connections
from django.utils.module_loading import import_string
from django_q.cluster import Cluster

from notifications.foundation import collector
from notifications.work import chains, slices
from notifications.work.long.cluster import LongJobCluster

log = structlog.get_logger()

_ROUND_SECONDS = 2
_PATIENCE_SECONDS = 30


def run_cluster() -> int:
    """Run until SIGTERM or SIGINT. A non-zero result asks the supervisor for a fresh cluster."""

    def request_stop(*_: object) -> None:
        slices.stopping.value = True

    # The network thread and the database thread hand the interpreter over many times a turn.
    sys.setswitchinterval(0.0005)
    cluster, long_jobs = Cluster(), LongJobCluster()
    signal.signal(signal.SIGTERM, request_stop)
    signal.signal(signal.SIGINT, request_stop)
    # Loaded before the fork, so that the workers share one copy.
    for job in settings.JOBS.values():
        import_string(job)
    collector.ease()
    connections.close_all()
    cluster.start()
    cluster_id = uuid4()
    beats = None
    rounds_without_a_beat = 0
    while not slices.stopping.value:
        with slices.surviving_outages():
            chains.announce_cluster(cluster_id)
            for job in settings.JOBS:
                chains.revive(job)
            earlier, beats = beats, chains.last_beats()
            rounds_without_a_beat = rounds_without_a_beat + 1 if beats == earlier else 0
            if not long_jobs.tend():
                # In good order, so that no send in flight becomes an unknown. The supervisor starts us again.
                log.error("long_job_cluster_unresponsive")
                request_stop()
        # A worker killed while it held the task queue's lock leaves its cluster alive but deaf.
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
    with slices.surviving_outages():
        chains.retire_cluster(cluster_id)
    return 0
