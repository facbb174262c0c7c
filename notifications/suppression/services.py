"""Records and lifts grounds for suppression, and tells the sender who is suppressed."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

import orjson
from django.db import transaction

from notifications.core import clock, sql
from notifications.core.addresses import forms_of, recipient_key
from notifications.core.audit import services as audit
from notifications.core.audit.services import SYSTEM, Actor
from notifications.core.encryption.records import EncryptedBatch
from notifications.core.enums import Channel, Reason
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.suppression import rules
from notifications.suppression.models import NO_ORIGIN, SECOND_HAND, Kind, Scope, Suppression
from notifications.webhooks import event_types, feed

# The time of grounds that give none. They never undo a lift.
UNDATED = datetime.min.replace(tzinfo=UTC)
PROVIDER_MAY_STILL_BLOCK = "The provider may still block the address on a list of its own."
# The reasons that are the recipient's own choice.
RECIPIENT_REQUESTS = (Reason.OPT_OUT, Reason.COMPLAINT)


@dataclass(frozen=True, slots=True)
class Ground:
    """A reason to suppress an address, before it is stored as a `Suppression`."""

    address: str
    channel: str
    reason: str
    # When it happened. A lift that came later may overrule it.
    as_of: datetime
    scope: str = Scope.ALL
    kind: str = Kind.PROVIDER
    origin: UUID = NO_ORIGIN
    notice_id: UUID | None = None
    observation_id: UUID | None = None
    # A person's reason, or what a text or an imported row said. It is encrypted with the address.
    note: str = ""
    import_row: int | None = None
    # The recipient's key, given in place of an address that has been erased.
    key: UUID | None = None


class Outcome(StrEnum):
    ADDED = "added"
    # The ground is kept all the same, unless it is a repeat.
    ALREADY_ACTIVE = "already_active"
    LIFTED_SINCE = "lifted_since"
    NOT_A_SUPPRESSING_REASON = "not_a_suppressing_reason"


class _StoredGround(NamedTuple):
    kind: str
    created_at: datetime
    lifted_at: datetime | None
    lifted_by: str
    undone: bool


# A recipient's key, a channel, a reason and a scope.
_Identity = tuple[UUID, str, str, str]

_INSERT = """
    INSERT INTO suppression_suppression (
        id, recipient_key, channel, reason, scope, kind, origin, as_of, notice_id, observation_id, import_row,
        created_at, added_by, import_id, rules_version, lifted_by
    )
    SELECT *, %s, %s, %s::uuid, %s, '' FROM json_to_recordset(%s::json) AS new (
        id uuid, key uuid, channel text, reason text, scope text, kind text, origin uuid, as_of timestamptz,
        notice uuid, observation uuid, line integer
    )
    ORDER BY key, id
    ON CONFLICT DO NOTHING
    RETURNING id
"""
# For each suppression whose oldest ground was among those lifted, the oldest that is left.
_SUCCESSORS = """
    SELECT DISTINCT next.* FROM suppression_suppression lifted, LATERAL (
        SELECT id, channel, reason, scope, notice_id, import_id FROM suppression_suppression
        WHERE (recipient_key, channel, reason, scope)
            = (lifted.recipient_key, lifted.channel, lifted.reason, lifted.scope) AND lifted_at IS NULL
        ORDER BY created_at, id LIMIT 1
    ) next
    WHERE lifted.id = ANY(%s::uuid[]) AND next.id > lifted.id ORDER BY next.id
"""


def usual_scope(channel: str, reason: str) -> Scope:
    """An unsubscribe stops optional mail. Everything else, a STOP included, stops all."""
    return Scope.OPTIONAL if (channel, reason) == (Channel.EMAIL, Reason.OPT_OUT) else Scope.ALL


def _identity(item: Ground) -> _Identity:
    return item.key or recipient_key(item.address), item.channel, item.reason, item.scope


def _for_other_forms(items: Sequence[Ground]) -> list[Ground]:
    """Copy each opt-out and complaint to the number's other spellings. A failure may concern one spelling
    only.
    """
    return [
        replace(item, address=form, key=None)
        for item in items
        if item.channel == Channel.SMS and item.reason in RECIPIENT_REQUESTS
        for form in forms_of(item.address)
        if form != item.address
    ]


@transaction.atomic(savepoint=False)
def suppress(items: Sequence[Ground], *, by: Actor, import_id: UUID | None = None) -> list[Outcome]:
    """Store each ground once, even if the address is already suppressed. Returns an outcome for each."""
    if not items:
        return []
    given, items = len(items), [*items, *_for_other_forms(items)]
    now = clock.now()
    in_force = rules.in_force()
    identities = [_identity(item) for item in items]
    outcomes = _decide_outcomes(items, identities, in_force.reasons)
    candidates = {
        new_id(now): index
        for index, outcome in enumerate(outcomes)
        if outcome in (Outcome.ADDED, Outcome.ALREADY_ACTIVE)
    }
    if not candidates:
        return outcomes[:given]
    rows = orjson.dumps([_as_row(key, identities[i][0], items[i]) for key, i in candidates.items()]).decode()
    added = {key for (key,) in sql.fetch(_INSERT, [now, by.name, import_id, in_force.version, rows])}
    encrypted = EncryptedBatch()
    entries = []
    events = []
    for key, index in candidates.items():
        item = items[index]
        if key not in added:
            outcomes[index] = Outcome.ALREADY_ACTIVE
            continue
        if item.address:
            encrypted.add_record(key, {"address": item.address, "note": item.note})
        if outcomes[index] is Outcome.ADDED:
            facts = (item.channel, item.reason, item.scope, item.notice_id, import_id)
            events.append((event_types.SUPPRESSION_ADDED, key, *facts))
        if not import_id:
            detail = {"channel": item.channel, "reason": item.reason, "scope": item.scope}
            # A recipient's own words are shown only when the address is revealed.
            note = item.note if item.kind == Kind.HAND else ""
            entries.append(audit.Entry("suppression.added", "suppression", key, detail, note, key))
    if import_id and added:
        # Each row names its import, so one audit event covers them all.
        entries.append(
            audit.Entry("suppressions.imported", "suppression-import", import_id, {"added": len(added)})
        )
    encrypted.store()
    audit.record(by, entries)
    feed.record(events, now)
    return outcomes[:given]


def _as_row(key: UUID, recipient: UUID, item: Ground) -> dict[str, object]:
    return {
        "id": key,
        "key": recipient,
        "channel": item.channel,
        "reason": item.reason,
        "scope": item.scope,
        "kind": item.kind,
        "origin": item.origin,
        "as_of": None if item.as_of is UNDATED else item.as_of,
        "notice": item.notice_id,
        "observation": item.observation_id,
        "line": item.import_row,
    }


def predict(items: Sequence[Ground]) -> list[Outcome]:
    """The outcomes that `suppress` would return, without changing anything."""
    return _decide_outcomes(items, [_identity(item) for item in items], rules.in_force().reasons, lock="")


def _decide_outcomes(
    items: Sequence[Ground],
    identities: Sequence[_Identity],
    reasons: Collection[str],
    lock: str = "FOR SHARE",
) -> list[Outcome]:
    known: dict[_Identity, list[_StoredGround]] = defaultdict(list)
    # The lock waits for a lift that is being committed, so that it is seen.
    for row in sql.fetch(
        f"SELECT recipient_key, channel, reason, scope, {', '.join(_StoredGround._fields)} FROM suppression_suppression"
        f" WHERE recipient_key = ANY(%s::uuid[]) ORDER BY id {lock}",
        [[identity[0] for identity in identities]],
    ):
        known[row[:4]].append(_StoredGround(*row[4:]))
    active = {identity for identity, rows in known.items() if any(not row.lifted_at for row in rows)}
    outcomes = []
    for item, identity in zip(items, identities, strict=True):
        earlier = known.get(identity, ())
        if item.reason not in reasons:
            outcomes.append(Outcome.NOT_A_SUPPRESSING_REASON)
        elif earlier and any(_overrules(row, item, earlier) for row in earlier):
            outcomes.append(Outcome.LIFTED_SINCE)
        else:
            outcomes.append(Outcome.ALREADY_ACTIVE if identity in active else Outcome.ADDED)
            active.add(identity)
    return outcomes


def _overrules(row: _StoredGround, item: Ground, earlier: Sequence[_StoredGround]) -> bool:
    """Whether the lift of this stored ground also cancels the new one, which may be older news."""
    lifted_at = row.lifted_at
    if not lifted_at or lifted_at <= item.as_of or row.undone:
        return False
    if row.lifted_by == SYSTEM.name:
        # A START's lift is dated when we heard of it. Texts are put in order by their own times.
        return item.kind != Kind.TEXT
    if item.reason in RECIPIENT_REQUESTS and item.kind not in SECOND_HAND:
        # Whoever lifted a list's or a colleague's entry did not know of the recipient's own request.
        return row.kind not in SECOND_HAND
    # A lift that left another ground standing did not clear the address.
    return row.kind == item.kind != Kind.IMPORT or not any(
        other.created_at < lifted_at and (not other.lifted_at or other.lifted_at > lifted_at)
        for other in earlier
    )


def lift(ids: Collection[UUID], *, note: str, by: Actor) -> None:
    if not lift_active(ids, note=note, by=by):
        raise Refused("This has already been lifted.")


@transaction.atomic
def lift_active(ids: Collection[UUID], *, note: str, by: Actor, undo: bool = False) -> list[UUID]:
    """Lift those of these grounds that are still active, and return their ids. `undo` marks an undone
    import.
    """
    rows = (
        Suppression.objects.select_for_update().filter(id__in=sql.among(ids), lifted_at=None).order_by("id")
    )
    active = list(rows.values_list("id", "channel", "reason", "scope", "notice_id", "import_id"))
    if not active:
        return []
    detail = {"import_undone": True} if undo else {}
    entries = [
        audit.Entry("suppression.lifted", "suppression", key, {"reason": reason, **detail}, note, key)
        for key, _, reason, *_ in active
    ]
    lifted, now = [row[0] for row in active], clock.now()
    sql.execute(
        "UPDATE suppression_suppression item"
        " SET lifted_at = %s, lifted_by = %s, undone = %s, lift_note_id = lift.note_id"
        " FROM unnest(%s::uuid[], %s::uuid[]) AS lift (id, note_id) WHERE item.id = lift.id",
        [now, by.name, undo, lifted, audit.record(by, entries)],
    )
    # The successors come first, so that a copy which follows the feed never shows the address as free.
    events = [(event_types.SUPPRESSION_ADDED, *row) for row in sql.fetch(_SUCCESSORS, [lifted])]
    feed.record(events + [(event_types.SUPPRESSION_LIFTED, *row) for row in active], now)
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
