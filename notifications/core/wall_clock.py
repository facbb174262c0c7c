"""This machine's clock, set right by the latest reading of the database's, for code that cannot ask the database."""

import time
from datetime import UTC, datetime

_NEGLIGIBLE_SECONDS = 1
_ahead_by = 0.0


def compare(reading: datetime, asked_at: float) -> None:
    """Note a reading that was taken at some moment between `asked_at`, by this machine's clock, and now."""
    global _ahead_by
    true = reading.timestamp()
    gap = min(max(true, asked_at), time.time()) - true
    _ahead_by = gap if abs(gap) > _NEGLIGIBLE_SECONDS else 0.0


def seconds_ahead() -> float:
    return _ahead_by


def now() -> datetime:
    return datetime.fromtimestamp(time.time() - _ahead_by, UTC)
