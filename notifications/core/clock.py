"""The database's clock. Machines disagree about the time; every due time and lease uses this one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from notifications.core import sql, wall_clock

_shift = timedelta(0)


def now() -> datetime:
    asked_at = time.time()
    moment: datetime = sql.fetch("SELECT clock_timestamp()")[0][0]
    wall_clock.compare(moment, asked_at)
    return moment + _shift


@contextmanager
def shifted(by: timedelta) -> Iterator[None]:
    """Move this process's view of the clock, for tests and for the history that `demo` writes."""
    global _shift
    _shift += by
    try:
        yield
    finally:
        _shift -= by
