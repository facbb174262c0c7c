"""What is counted."""

from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum, StrEnum


class Measure(StrEnum):
    # Dated by when the notice was asked for. A notice moves from key to key as evidence comes.
    STATUS = "status"
    # The state of a notice's last attempt on each channel.
    OUTCOME = "outcome"
    UNKNOWN = "unknown"
    DELIVERY_TIME = "delivery_time"
    # Dated by when it happened. These only grow.
    TRANSITION = "transition"
    EVIDENCE = "evidence"
    REFUSAL = "refusal"
    LATENCY = "latency"
    EXHAUSTED = "exhausted"
    # Undated.
    OPEN_CASE = "open_case"


class Span(IntEnum):
    """The seconds that one row covers."""

    ALL_TIME = 0
    FIVE_MINUTES = 300
    HOUR = 3600


class UnknownOutcome(StrEnum):
    """What became of a notice's latest unknown submission. Those that evidence settled are named by its source."""

    CHECKING = "checking"
    IN_REVIEW = "in_review"
    LATE_REPLY = "send_reply"
    WEBHOOK = "webhook"
    REPLAY = "replay"
    SEARCH = "search"
    OTHER_EVIDENCE = "other_evidence"
    PERSON = "person"
    POLICY = "policy"


BEYOND = "+Inf"
DELIVERY_BANDS = (10, 30, 60, 300, 1800, 7200, 86400)
LATENCY_BANDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


def band(seconds: float, bounds: Sequence[float]) -> str:
    """The lowest bound that is not below the time."""
    place = bisect_left(bounds, seconds)
    return str(bounds[place]) if place < len(bounds) else BEYOND


def band_keys(bounds: Sequence[float]) -> list[str]:
    return [*map(str, bounds), BEYOND]
