"""How the supervisor learns that a worker is alive: through a pipe, so that it needs no database."""

import os
import time
from contextlib import suppress
from enum import Enum

PIPE_VARIABLE = "NOTICELEDGER_WATCHDOG_PIPE"
PATIENCE_SECONDS = 40
# A longer gap between two checks means that the supervisor was held up too, as on a machine that slept.
_LONGEST_GAP_SECONDS = 2


class Loop(Enum):
    CLUSTER = b"c"
    JOBS = b"j"
    # django-q2's monitor, which takes finished tasks off the queue. It reports only when a task ends.
    RESULTS = b"r"

    @property
    def patience(self) -> float:
        return PATIENCE_SECONDS * (5 if self is Loop.RESULTS else 1)


def report(*loops: Loop) -> None:
    """Say that these loops are turning. Outside a supervised worker, this does nothing."""
    if pipe := os.environ.get(PIPE_VARIABLE):
        with suppress(OSError):
            os.write(int(pipe), b"".join(loop.value for loop in loops))


def report_waiting() -> None:
    """The worker waits for the database, or stands aside. A restart would only lose the replies in its memory."""
    report(*Loop)


class Watchdog:
    """The supervisor's end. The worker inherits `pipe`, and so does every process that it forks."""

    def __init__(self) -> None:
        self._reports, self.pipe = os.pipe()
        os.set_blocking(self._reports, False)
        os.set_blocking(self.pipe, False)
        self.reset()

    def reset(self) -> None:
        self._checked_at = time.monotonic()
        self._silence = dict.fromkeys(Loop, 0.0)

    def silent_loops(self) -> list[Loop]:
        heard = b""
        with suppress(BlockingIOError):
            heard = os.read(self._reports, 1 << 16)
        now = time.monotonic()
        gap, self._checked_at = min(now - self._checked_at, _LONGEST_GAP_SECONDS), now
        for loop in Loop:
            self._silence[loop] = 0 if loop.value in heard else self._silence[loop] + gap
        return [loop for loop in Loop if self._silence[loop] > loop.patience]
