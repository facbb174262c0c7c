"""Keeps child processes running, and takes them down with it however it ends."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import structlog

from notifications.jobs.watchdog import PIPE_VARIABLE, Watchdog

log = structlog.get_logger()

# Within this time, and the private database's own stop, the whole instance is down in 15 s.
STOP_SECONDS = 10
_ROUND_SECONDS = 0.5
_LONGEST_BACK_OFF_SECONDS = 8


@dataclass
class Child:
    name: str
    command: list[str]
    # The sandbox must outlive the workers that are still talking to it.
    stops_last: bool = False
    # For a child that reports to one, and is replaced when it falls silent.
    watchdog: Watchdog | None = None
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _reaper: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _started_at: float = field(default=0.0, init=False)
    _back_off: float = field(default=0.0, init=False)

    def keep_running(self) -> None:
        if self._process and self.watchdog and (silent := self.watchdog.silent_loops()):
            log.error("child_unresponsive", child=self.name, silent=[loop.name.lower() for loop in silent])
            self.ask_to_stop()
            self.wait_until(time.monotonic() + STOP_SECONDS)
            self.kill()
        now = time.monotonic()
        if self._process and self._process.poll() is not None:
            log.error("child_died", child=self.name, exit_code=self._process.returncode)
            self.kill()
            died_young = now - self._started_at < _LONGEST_BACK_OFF_SECONDS
            self._back_off = min(2 * self._back_off + 1, _LONGEST_BACK_OFF_SECONDS) if died_young else 0
        if self._process is None and now >= self._started_at + self._back_off:
            self._started_at = now
            self._start()

    def _start(self) -> None:
        environment, pipes = dict(os.environ), []
        if self.watchdog:
            self.watchdog.reset()
            environment[PIPE_VARIABLE], pipes = str(self.watchdog.pipe), [self.watchdog.pipe]
        self._process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, process_group=0, env=environment, pass_fds=pipes
        )
        # Its pipe closes when we die, even by SIGKILL, and it then ends the child's whole process group.
        self._reaper = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=self._process.pid
        )

    def ask_to_stop(self) -> None:
        # The leader alone: it lets its own children finish their calls.
        if self._process:
            self._process.terminate()

    def wait_until(self, deadline: float) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(deadline - time.monotonic(), 0))

    def kill(self) -> None:
        if self._process and self._reaper:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._reaper.communicate()
        self._process = self._reaper = None


def supervise(children: Sequence[Child], each_round: Callable[[], None]) -> None:
    """Run until SIGTERM or SIGINT."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    try:
        while not stop.is_set():
            for child in children:
                child.keep_running()
            each_round()
            time.sleep(_ROUND_SECONDS)
    finally:
        deadline = time.monotonic() + STOP_SECONDS
        for group in ([c for c in children if not c.stops_last], [c for c in children if c.stops_last]):
            for child in group:
                child.ask_to_stop()
            for child in group:
                child.wait_until(deadline)
                child.kill()
