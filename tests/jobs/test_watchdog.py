import os
import sys

import pytest
from structlog.testing import capture_logs

from noticeledger.processes.supervisor import Child
from notifications.jobs import watchdog
from notifications.jobs.watchdog import Loop, Watchdog
from tests.waiting import eventually

# Its cluster's loop goes on, and its jobs never start.
HALF_ALIVE = """
import time
from notifications.jobs import watchdog
while True:
    watchdog.report(watchdog.Loop.CLUSTER)
    time.sleep(0.01)
"""


@pytest.fixture
def dog(monkeypatch):
    """A watchdog that this process reports to, on a clock that gains `step` seconds at each look."""
    clock = {"now": 0, "step": 1}

    def monotonic():
        clock["now"] += clock["step"]
        return clock["now"]

    monkeypatch.setattr(watchdog, "time", type("Clock", (), {"monotonic": monotonic}))
    dog = Watchdog()
    dog.clock = clock
    monkeypatch.setitem(os.environ, watchdog.PIPE_VARIABLE, str(dog.pipe))
    return dog


def after_a_minute(dog, each_second):
    for _ in range(60):
        each_second()
        silent = dog.silent_loops()
    return silent


def test_each_loop_must_report_unless_the_database_is_what_it_waits_for(dog):
    assert after_a_minute(dog, lambda: watchdog.report(Loop.JOBS)) == [Loop.CLUSTER]
    assert after_a_minute(dog, lambda: watchdog.report(Loop.CLUSTER)) == [Loop.JOBS]
    assert after_a_minute(dog, watchdog.report_waiting) == []


def test_time_that_the_supervisor_slept_through_is_not_held_against_a_worker(dog):
    dog.clock["step"] = 3600
    assert dog.silent_loops() == []


def test_a_silent_child_is_replaced_with_no_database(monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 1)
    child = Child("worker", [sys.executable, "-c", HALF_ALIVE], watchdog=Watchdog())
    with capture_logs() as lines:
        try:
            eventually(lambda: child.keep_running() or ["jobs"] in [line["silent"] for line in lines])
        finally:
            child.kill()
    assert {line["event"] for line in lines} == {"child_unresponsive"}
