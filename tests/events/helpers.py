from uuid import uuid4

from notifications.events import kinds, recording
from notifications.foundation import clock


def happen(count=1, kind=kinds.SUPPRESSION_ADDED):
    """Record this many events as one change, and return their subjects."""
    made = [str(uuid4()) for _ in range(count)]
    recording.record([(kind, key, "email", "complaint", "all", None, None) for key in made], clock.now())
    return made
