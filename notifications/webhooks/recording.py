"""Writes events in the transaction of the change that they tell of."""

from collections.abc import Sequence
from datetime import datetime

import orjson

from notifications.core import sql
from notifications.core.ids import new_id

# A type, and then the values that `kinds.FIELDS` names.
Line = tuple[object, ...]


def record(lines: Sequence[Line], now: datetime) -> None:
    """Call with the subjects locked, so that the events about each are stored in the order of its changes."""
    if lines:
        sql.execute(
            "INSERT INTO events_batch (token, at, size, lines) VALUES (%s, %s, %s, %b)",
            [new_id(now), now, len(lines), orjson.dumps(lines)],
        )
