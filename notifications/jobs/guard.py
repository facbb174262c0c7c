"""A django-q2 cluster that ends when one of its processes is killed.

django-q2 would replace the process, but if that held a lock of the task queue, the cluster would stay alive and deaf.
"""

import multiprocessing
import sys
import time
from typing import Any
from uuid import uuid4

import structlog
from django_q.cluster import Sentinel

from notifications.jobs import slices

log = structlog.get_logger()


class _Guard(Sentinel):  # type: ignore[misc]
    def reincarnate(self, process: Any) -> None:
        if (process.exitcode or 0) >= 0:
            super().reincarnate(process)
            return
        log.error("cluster_process_killed", signal=-process.exitcode)
        # The survivors finish their calls first, so that those do not become unknowns.
        slices.stopping.value = True
        deadline = time.monotonic() + slices.SHUTDOWN_DRAIN_SECONDS
        while time.monotonic() < deadline and any(map(_is_busy, self.pool)):
            time.sleep(0.05)
        sys.exit(1)


def _is_busy(worker: Any) -> bool:
    return bool(worker.is_alive() and worker.timer.get_obj().value > 0)


class GuardedCluster:
    def __init__(self) -> None:
        forking = multiprocessing.get_context("fork")
        self._stop = forking.Event()
        self.sentinel = forking.Process(target=_Guard, args=(self._stop, forking.Event(), uuid4()))

    def stop(self) -> None:
        # Setting an event waits for its waiters, a dead one for ever.
        if self.sentinel.is_alive():
            self._stop.set()
        self.sentinel.join()
