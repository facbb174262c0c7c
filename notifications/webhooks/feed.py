"""The event feed: stores events, numbers them once they have committed, and reads them in that order.

A number given inside the writer's transaction could become visible after a higher one, and a reader would pass it
by. Numbers also never fall below the time in microseconds, so a restored database gives none out a second time: a
cursor from the lost period names no event, and a receiver's "highest wins" still holds.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

import orjson

from notifications.core import clock, sql
from notifications.core.errors import Refused
from notifications.core.ids import milliseconds_of, new_id
from notifications.webhooks.event_types import FIELDS
from notifications.webhooks.models import Extent

# A type, and then the values that `event_types.FIELDS` names.
EventValues = tuple[object, ...]

RETENTION = timedelta(days=30)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_BATCHES_AT_ONCE = 2000
# A read that finds few events of the wanted types stops after looking at this many.
_LONGEST_SEARCH = 20_000

# One statement, so that a frozen worker cannot keep the lock. The extent is locked before any batch.
_NUMBER = """
    WITH extent AS (
        SELECT greatest(last, %(floor)s) AS base FROM events_extent FOR UPDATE
    ), waiting AS (
        SELECT id, size FROM events_batch WHERE last IS NULL AND EXISTS (SELECT FROM extent)
        ORDER BY id LIMIT %(limit)s FOR UPDATE
    ), numbered AS (
        UPDATE events_batch batch SET last = new.last
        FROM (SELECT id, base + sum(size) OVER (ORDER BY id) AS last FROM waiting, extent) new
        WHERE batch.id = new.id RETURNING batch.last
    )
    UPDATE events_extent SET last = (SELECT max(last) FROM numbered) WHERE EXISTS (SELECT FROM numbered)
"""
_DROP = """
    WITH dropped AS (
        DELETE FROM events_batch WHERE id = ANY(ARRAY(
            SELECT id FROM events_batch WHERE last < %s ORDER BY last LIMIT %s FOR UPDATE
        )) RETURNING last
    )
    UPDATE events_extent SET dropped = greatest(dropped, (SELECT max(last) FROM dropped))
    WHERE EXISTS (SELECT FROM dropped) RETURNING id
"""
# Only as many batches as hold the events wanted, since one may have thousands.
_AFTER = """
    SELECT token, at, last, lines FROM (
        SELECT *, sum(size) OVER (ORDER BY last) - size AS before
        FROM (SELECT * FROM events_batch WHERE last > %(after)s ORDER BY last LIMIT %(count)s) next
    ) counted WHERE before < %(count)s ORDER BY last
"""
_HOLDING = """
    SELECT token, at, last, lines FROM events_batch WHERE id = ANY(ARRAY(
        SELECT (SELECT id FROM events_batch WHERE last >= wanted ORDER BY last LIMIT 1)
        FROM unnest(%s::bigint[]) wanted
    ))
"""
# A batch is numbered soon after it is made, so its token says where to look, and writers pay for no index.
_WITH_TOKEN = """
    SELECT token, at, last, lines FROM events_batch WHERE id = (
        SELECT id FROM (SELECT id, token FROM events_batch WHERE last >= %s ORDER BY last LIMIT %s) near
        WHERE token = %s LIMIT 1
    )
"""


class Event(NamedTuple):
    sequence: int
    token: UUID
    place: int
    at: datetime
    line: list[Any]

    @property
    def id(self) -> str:
        return f"evt_{self.token.hex}_{self.place}"

    @property
    def type(self) -> str:
        return str(self.line[0])

    @property
    def payload(self) -> dict[str, Any]:
        data = dict(zip(FIELDS[self.type.partition(".")[0]], self.line[1:], strict=False))
        return {
            "id": self.id,
            "type": self.type,
            "timestamp": self.at,
            "sequence": self.sequence,
            "data": data,
        }


@dataclass(frozen=True)
class Page:
    events: list[Event]
    # Every wanted event up to this number has been given.
    position: int
    more: bool


class BadCursor(Refused):
    def __init__(self, message: str, resume: int) -> None:
        super().__init__(
            f"{message} Look up what you rely on, then go on from cursor {resume}.", field="cursor"
        )
        self.resume = resume


class Expired(BadCursor):
    pass


def sequence_at(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def moment_of(sequence: int) -> datetime:
    return _EPOCH + sequence * _MICROSECOND


def extent() -> Extent:
    return Extent.objects.first() or Extent()


def record(lines: Sequence[EventValues], now: datetime) -> None:
    """Store events in the transaction of their change. Lock their subjects first, to keep each one's in order."""
    if lines:
        sql.execute(
            "INSERT INTO events_batch (token, at, size, lines) VALUES (%s, %s, %s, %b)",
            [new_id(now), now, len(lines), orjson.dumps(lines)],
        )


def publish() -> None:
    """Number what has committed. Any number of processes may do so at once."""
    if sql.fetch("SELECT id FROM events_batch WHERE last IS NULL ORDER BY id LIMIT 1"):
        sql.execute(
            "INSERT INTO events_extent (id, dropped, last) SELECT 1, 0, 0"
            " WHERE NOT EXISTS (SELECT FROM events_extent) ON CONFLICT DO NOTHING"
        )
        sql.execute(_NUMBER, {"floor": sequence_at(clock.now()), "limit": _BATCHES_AT_ONCE})


def drop_old() -> bool:
    """Drop some of the events that are past retention. False once there are none."""
    return bool(sql.fetch(_DROP, [sequence_at(clock.now() - RETENTION), _BATCHES_AT_ONCE]))


def _events(batches: list[Any]) -> Iterator[Event]:
    for token, at, last, stored in batches:
        lines = orjson.loads(stored)
        for place, line in enumerate(lines):
            yield Event(last - len(lines) + 1 + place, token, place, at, line)


def read(after: int, limit: int, types: Collection[str] | None = None, through: int | None = None) -> Page:
    found: list[Event] = []
    seen = 0
    while seen < _LONGEST_SEARCH:
        batches = sql.fetch(_AFTER, {"after": after, "count": max(limit + 1, seen)})
        if not batches:
            return Page(found, after, more=False)
        for event in _events(batches):
            if event.sequence <= after:
                continue
            if through is not None and event.sequence > through:
                return Page(found, after, more=False)
            if types is None or event.type in types:
                if len(found) == limit:
                    return Page(found, after, more=True)
                found.append(event)
            after, seen = event.sequence, seen + 1
    return Page(found, after, more=True)


def by_sequence(sequences: Collection[int]) -> dict[int, Event]:
    """Those of these events that are still kept."""
    wanted = set(sequences)
    batches = sql.fetch(_HOLDING, [list(wanted)]) if wanted else []
    return {event.sequence: event for event in _events(batches) if event.sequence in wanted}


def by_id(token: UUID, place: int) -> Event | None:
    publish()
    batches = sql.fetch(_WITH_TOKEN, [milliseconds_of(token) * 1000, _LONGEST_SEARCH, token])
    return next((event for event in _events(batches) if event.place == place), None)


def last_before(sequence: int) -> int:
    """The end of the last batch before this number: a position from which nothing later is missed."""
    [(last,)] = sql.fetch("SELECT max(last) FROM events_batch WHERE last < %s", [sequence])
    return int(last or extent().dropped)


def follow(cursor: int | None, limit: int, types: Collection[str] | None = None) -> Page:
    """Read on from a consumer's cursor, unless events after it are lost."""
    publish()
    with sql.one_snapshot():
        dropped = extent().dropped
        if cursor is None or cursor == dropped:
            return read(dropped, limit, types)
        if cursor < dropped:
            raise Expired(
                f"Events are kept for {RETENTION.days} days, and some after this cursor are gone.", dropped
            )
        if not by_sequence([cursor]):
            raise BadCursor(
                "This database never gave this cursor. If it was restored from a backup, the changes that you"
                " were told of since that backup are no longer in it.",
                last_before(cursor),
            )
        return read(cursor, limit, types)
