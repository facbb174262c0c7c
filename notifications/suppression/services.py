"""Adding, lifting and consulting suppressions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from uuid import UUID

import orjson
from django.db import transaction

from notifications.audit import services as audit
from notifications.audit.services import Actor
from notifications.events import kinds, recording
from notifications.foundation import clock, sql
from notifications.foundation.errors import Refused
from notifications.foundation.ids import new_id
from notifications.foundation.terms import Channel, Reason
from notifications.recipients.addresses import recipient_key
from notifications.suppression import rules
from notifications.suppression.models import Scope
from notifications.vault.lockers import Deposit

# The time of grounds that give none. They never undo a lift.
UNDATED = datetime.min.replace(tzinfo=UTC)
PROVIDER_MAY_STILL_BLOCK = "The provider may still block the address on a list of its own."


@dataclass(frozen=True, slots=True)
class Grounds:
    address: str
    channel: str
    reason: str
    # When the fact held. A lift that came later overrules it.
    as_of: datetime
    scope: str = Scope.ALL
    notice_id: UUID | None = None
    observation_id: UUID | None = None
    # A person's reason, or what an imported row said. It is encrypted with the address.
    note: str = ""
    import_row: int | None = None
    # Stands in for the address of someone who was erased.
    key: UUID | None = None


class Outcome(StrEnum):
    ADDED = "added"
    ALREADY_ACTIVE = "already_active"
    LIFTED_SINCE = "lifted_since"
    NOT_A_SUPPRESSING_REASON = "not_a_suppressing_reason"


_Identity = tuple[UUID, str, str, str]

_INSERT = """
    INSERT INTO suppression_suppression (
        id, recipient_key, channel, reason, scope, as_of, notice_id, observation_id, import_row,
        created_at, added_by, import_id, rules_version, lifted_by
    )
    SELECT *, %s, %s, %s::uuid, %s, '' FROM json_to_recordset(%s::json) AS new (
        id uuid, key uuid, channel text, reason text, scope text, as_of timestamptz,
        notice uuid, observation uuid, line integer
    )
    ORDER BY key, id
    ON CONFLICT DO NOTHING
    RETURNING id
"""


def usual_scope(channel: str, reason: str) -> Scope:
    """An unsubscribe stops optional mail. Everything else, a STOP included, stops all."""
    return Scope.OPTIONAL if (channel, reason) == (Channel.EMAIL, Reason.OPT_OUT) else Scope.ALL


def _identity(item: Grounds) -> _Identity:
    return item.key or recipient_key(item.address), item.channel, item.reason, item.scope


@transaction.atomic(savepoint=False)
def suppress(items: Sequence[Grounds], *, by: Actor, import_id: UUID | None = None) -> list[Outcome]:
    """Suppress each address, once however often the same grounds arrive."""
    if not items:
        return []
    now = clock.now()
    in_force = rules.in_force()
    identities = [_identity(item) for item in items]
    outcomes = _weigh(items, identities, in_force.reasons)
    candidates = {new_id(now): i for i, outcome in enumerate(outcomes) if outcome is Outcome.ADDED}
    if not candidates:
        return outcomes
    rows = orjson.dumps([_as_row(key, identities[i][0], items[i]) for key, i in candidates.items()]).decode()
    added = {key for (key,) in sql.fetch(_INSERT, [now, by.name, import_id, in_force.version, rows])}
    deposit = Deposit()
    entries = []
    news = []
    for key, index in candidates.items():
        item = items[index]
        if key not in added:
            outcomes[index] = Outcome.ALREADY_ACTIVE
            continue
        if item.address:
            deposit.add_locker(key, {"address": item.address, "note": item.note})
        news.append(
            (kinds.SUPPRESSION_ADDED, key, item.channel, item.reason, item.scope, item.notice_id, import_id)
        )
        if not import_id:
            detail = {"channel": item.channel, "reason": item.reason, "scope": item.scope}
            entries.append(audit.Entry("suppression.added", "suppression", key, detail, item.note, key))
    if import_id and added:
        # Each row names its import, so one event speaks for the list.
        entries.append(
            audit.Entry("suppressions.imported", "suppression-import", import_id, {"added": len(added)})
        )
    deposit.store()
    audit.record(by, entries)
    recording.record(news, now)
    return outcomes


def _as_row(key: UUID, recipient: UUID, item: Grounds) -> dict[str, object]:
    return {
        "id": key,
        "key": recipient,
        "channel": item.channel,
        "reason": item.reason,
        "scope": item.scope,
        "as_of": None if item.as_of is UNDATED else item.as_of,
        "notice": item.notice_id,
        "observation": item.observation_id,
        "line": item.import_row,
    }


def foresee(items: Sequence[Grounds]) -> list[Outcome]:
    """What `suppress` would answer. It changes nothing."""
    return _weigh(items, [_identity(item) for item in items], rules.in_force().reasons, lock="")


def _weigh(
    items: Sequence[Grounds],
    identities: Sequence[_Identity],
    reasons: Collection[str],
    lock: str = "FOR SHARE",
) -> list[Outcome]:
    # The lock waits for a lift that is being committed, so that it is seen.
    known = sql.fetch(
        "SELECT recipient_key, channel, reason, scope, lifted_at FROM suppression_suppression"
        f" WHERE recipient_key = ANY(%s::uuid[]) ORDER BY id {lock}",
        [[identity[0] for identity in identities]],
    )
    last_lifts = {row[:4]: row[4] for row in known if row[4]}
    active = {row[:4] for row in known if not row[4]}
    outcomes = []
    for item, identity in zip(items, identities, strict=True):
        if item.reason not in reasons:
            outcomes.append(Outcome.NOT_A_SUPPRESSING_REASON)
        elif identity in active:
            outcomes.append(Outcome.ALREADY_ACTIVE)
        elif last_lifts and last_lifts.get(identity, item.as_of) > item.as_of:
            outcomes.append(Outcome.LIFTED_SINCE)
        else:
            outcomes.append(Outcome.ADDED)
            active.add(identity)
    return outcomes


def lift(ids: Collection[UUID], *, note: str, by: Actor) -> None:
    if not lift_active(ids, note=note, by=by):
        raise Refused("This has already been lifted.")


@transaction.atomic
def lift_active(ids: Collection[UUID], *, note: str, by: Actor) -> list[UUID]:
    """Lift those of them that are still active, and return their ids."""
    active = sql.fetch(
        "SELECT id, channel, reason, scope, notice_id, import_id FROM suppression_suppression"
        " WHERE id = ANY(%s::uuid[]) AND lifted_at IS NULL ORDER BY id FOR UPDATE",
        [list(ids)],
    )
    if not active:
        return []
    entries = [
        audit.Entry("suppression.lifted", "suppression", key, {"reason": reason}, note, key)
        for key, _, reason, *_ in active
    ]
    lifted, now = [row[0] for row in active], clock.now()
    sql.execute(
        "UPDATE suppression_suppression item SET lifted_at = %s, lifted_by = %s, lift_note_id = lift.note_id"
        " FROM unnest(%s::uuid[], %s::uuid[]) AS lift (id, note_id) WHERE item.id = lift.id",
        [now, by.name, lifted, audit.record(by, entries)],
    )
    recording.record([(kinds.SUPPRESSION_LIFTED, *row) for row in active], now)
    return lifted


def active_scopes(keys: Collection[UUID]) -> set[tuple[UUID, str]]:
    """The scopes in which these recipients are suppressed. An address belongs to one channel, so its key is enough."""
    if not keys:
        return set()
    return set(
        sql.fetch(
            "SELECT recipient_key, scope FROM suppression_suppression"
            " WHERE recipient_key = ANY(%s::uuid[]) AND lifted_at IS NULL",
            [list(keys)],
        )
    )
