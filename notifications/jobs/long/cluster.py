"""The cluster that serves the long jobs' queue.

It is forked from the worker process when there is a job, and stops when there has been none for a while, so it
costs an idle instance nothing. `ALT_CLUSTERS` is read at import, and would need an interpreter of its own.
"""

import time
from typing import Any

from django.db import connections
from django_q.brokers import get_broker
from django_q.cluster import Cluster
from django_q.conf import Conf

from notifications.jobs import long_jobs

_LINGER_SECONDS = 60
# Counted in calls of `tend` that reached the database, so that an outage is not held against the cluster.
_PATIENCE_ROUNDS = 30


class LongJobCluster:
    def __init__(self) -> None:
        self._cluster = Cluster(get_broker(long_jobs.QUEUE))
        self._up = False
        self._tokens: list[Any] = []
        self._last_needed = time.monotonic()
        self._still_rounds = 0

    def tend(self) -> bool:
        """Start or stop it as needed. False means that it no longer responds."""
        now = time.monotonic()
        is_in_a_long_step = long_jobs.revive()
        earlier = self._tokens
        self._tokens = list(long_jobs.running().order_by("id").values_list("token", "done", "position"))
        if self._tokens:
            self._last_needed = now
        has_moved = self._tokens != earlier or is_in_a_long_step or not self._up
        self._still_rounds = 0 if has_moved else self._still_rounds + 1
        if not self._up:
            if self._tokens:
                self._start()
            return True
        if not self._cluster.sentinel.is_alive():
            self._up = False
            return bool(self._cluster.stop_event.is_set())
        if now > self._last_needed + _LINGER_SECONDS:
            self.ask_to_stop()
        return not self._tokens or self._still_rounds < _PATIENCE_ROUNDS

    def _start(self) -> None:
        # The main cluster was forked earlier and keeps its own settings.
        Conf.WORKERS, Conf.SCHEDULER = 1, False
        connections.close_all()
        self._cluster.start()
        self._up = True

    def ask_to_stop(self) -> None:
        if self._up:
            self._cluster.stop_event.set()

    def wait(self, seconds: float) -> None:
        if self._up:
            self._cluster.sentinel.join(seconds)
            # Otherwise the interpreter would wait for it at exit. The supervisor ends its children.
            self._cluster.sentinel.kill()
