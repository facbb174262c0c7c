"""Stores each inbound event once, encrypted, and deletes it after 30 days unless it waits for a person."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from pydantic import TypeAdapter

from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.encryption.records import EncryptedBatch, decrypt_records, destroy
from notifications.core.enums import Source
from notifications.core.ids import first_id_at, new_id
from notifications.providers.base import Event
from reconcile.inbox.models import EventOutcome

KEPT_FOR = timedelta(days=30)
_EVENT = TypeAdapter(Event)
# One statement, since a webhook's time goes mostly on round trips.
_INSERT = """
    WITH given AS (
        SELECT * FROM json_to_recordset(%s::json)
            AS given (id uuid, wrapped_key bytea, metadata bytea, contents bytea, key uuid, external_id text, fate text)
        WHERE %s = (SELECT fingerprint FROM vault_keyfingerprint WHERE name = 'master')
    ), added AS (
        INSERT INTO inbox_arrival (id, key, at, provider, source, external_id, fate, due_at)
        SELECT id, key, %s, %s, %s, external_id, fate, CASE fate WHEN 'waiting' THEN %s END
        FROM given ORDER BY key, id ON CONFLICT DO NOTHING RETURNING id
    )
    INSERT INTO vault_locker (id, wrapped_key, label, contents)
    SELECT id, wrapped_key, metadata, contents FROM given JOIN added USING (id) RETURNING id
"""
_DELETE_EXPIRED = """
    WITH gone AS (
        DELETE FROM inbox_arrival WHERE id = ANY(ARRAY(
            SELECT id FROM inbox_arrival WHERE id < %s AND fate NOT IN ('waiting', 'review')
            ORDER BY id LIMIT 2000 FOR UPDATE SKIP LOCKED
        )) RETURNING id
    )
    DELETE FROM vault_locker WHERE id = ANY(ARRAY(SELECT id FROM gone))
"""


@dataclass(slots=True)
class DueEvent:
    """The columns of an `InboundEvent` that applying it reads and writes."""

    id: UUID
    at: datetime
    provider: str
    source: str
    fate: str
    due_at: datetime | None = None
    notice_id: UUID | None = None
    review_reason: str = ""
    channel: str = ""
    recipient_key: UUID | None = None


def store(
    provider: str, source: Source, events: Sequence[Event], *, trusted: bool = True
) -> dict[UUID, Event]:
    """Return the events that are new, by their ids."""
    if not events:
        return {}
    now = clock.now()
    by_id = {new_id(now): event for event in events}
    # An event that may be forged must not pass for the genuine one that a feed brings later.
    prefix = f"{provider}\n{trusted}\n"
    encrypted = EncryptedBatch()
    for key, event in by_id.items():
        _add(encrypted, key, event, trusted)
    rows = encrypted.record_rows()
    for row, event in zip(rows, events, strict=True):
        row["key"] = keyed_hash("event", (prefix + event.key).encode())
        row["external_id"] = event.report.external_id
        row["fate"] = EventOutcome.WAITING if event.understood else EventOutcome.UNREADABLE
    values = [sql.as_json(rows), encrypted.master_fingerprint, now, provider, source, now]
    added = sql.fetch(_INSERT, values, keep_plan=True)
    if not added and encrypted.is_stale():
        return store(provider, source, events, trusted=trusted)
    return {key: by_id[key] for (key,) in added}


def _add(encrypted: EncryptedBatch, key: UUID, event: Event, trusted: bool) -> None:
    metadata = {
        "event": _EVENT.dump_python(event, by_alias=True, exclude={"report": {"raw"}}),
        "trusted": trusted,
    }
    # Latin-1 carries any bytes through JSON unchanged.
    encrypted.add_record(key, metadata, {"raw": event.report.raw.decode("latin-1")})


def replace(event_id: UUID, event: Event, *, trusted: bool) -> None:
    """Store the event in place of an earlier parse of the same body."""
    destroy([event_id])
    encrypted = EncryptedBatch()
    _add(encrypted, event_id, event, trusted)
    encrypted.store()


def read(ids: Collection[UUID]) -> dict[UUID, tuple[Event, bool]]:
    """The events whose bodies are still here, each with whether its signature covered it."""
    found = {}
    for key, plaintext in decrypt_records(ids, contents=True).items():
        event = _EVENT.validate_python(plaintext.metadata["event"])
        event.report.raw = plaintext.contents["raw"].encode("latin-1")
        found[key] = event, plaintext.metadata["trusted"]
    return found


def reveal(event_id: UUID, *, by: audit.Actor) -> bytes:
    """Its body, if that is still here, for a person to read. That goes on the audit trail."""
    audit.record(by, [audit.Entry("arrival.revealed", "arrival", event_id)])
    return b"".join(event.report.raw for event, _ in read([event_id]).values())


def delete_bodies(ids: Sequence[UUID]) -> None:
    """For events whose bodies are now kept with their notices, so that erasing a notice leaves no copy."""
    if ids:
        sql.execute("DELETE FROM vault_locker WHERE id = ANY(%s::uuid[])", [list(ids)])


def delete_expired() -> None:
    sql.execute(_DELETE_EXPIRED, [first_id_at(clock.now() - KEPT_FOR)])
