"""Ids that sort by time, so that a long list pages by key and a date range is a key range."""

import os
from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import UUID

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_VARIANT = 0b10 << 62
_sequence = count()


def _time_bits(moment: datetime) -> int:
    milliseconds, microseconds = divmod(max((moment - _EPOCH) // _MICROSECOND, 0), 1000)
    return milliseconds << 80 | 7 << 76 | microseconds << 66


def new_id(moment: datetime) -> UUID:
    """A version 7 UUID. Ids that one process makes for one moment keep the order in which they were made."""
    order = next(_sequence) & 0x3FFFFF
    return UUID(int=_time_bits(moment) | _VARIANT | order << 40 | int.from_bytes(os.urandom(5)))


def first_id_at(moment: datetime) -> UUID:
    return UUID(int=_time_bits(moment))


def milliseconds_of(made: UUID) -> int:
    """When the id was made, since 1970."""
    return made.int >> 80


def parse_id(text: str) -> UUID | None:
    try:
        return UUID(text.strip())
    except ValueError:
        return None
