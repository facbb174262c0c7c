"""Adding, lifting and consulting suppressions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from django.db import transaction

from notifications.audit import services as audit
from notifications.audit.services import Actor
from notifications.foundation import clock, sql
from notifications.foundation.errors import Refused
from notifications.foundation.ids import new_id
from notifications.foundation.terms import Reason
from notifications.recipients.addresses import recipient_key
from notifications.suppression.models import Scope, Suppression
from notifications.vault.lockers import Deposit

SUPPRESSING_REASONS = (Reason.INVALID_RECIPIENT, Reason.OPT_OUT, Reason.COMPLAINT)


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


class Outcome(StrEnum):
    ADDED = "added"
    ALREADY_ACTIVE = "already_active"
    LIFTED_SINCE = "lifted_since"
    NOT_A_SUPPRESSING_REASON = "not_a_suppressing_reason"


_INSERT = """
    INSERT INTO suppression_suppression
        (id, recipient_key, channel, reason, scope, created_at, notice_id, observation_id, lifted_by)
    SELECT id, recipient_key, channel, reason, scope, %s, notice_id, observation_id, ''
    FROM unnest(%s::uuid[], %s::uuid[], %s::text[], %s::text[], %s::text[], %s::uuid[], %s::uuid[])
        AS new (id, recipient_key, channel, reason, scope, notice_id, observation_id)
    ORDER BY recipient_key, id
    ON CONFLICT DO NOTHING
    RETURNING id
"""


@transaction.atomic(savepoint=False)
def suppress(items: Sequence[Grounds], *, by: Actor) -> list[Outcome]:
    """Suppress each address, once however often the same grounds arrive."""
    if not items:
        return []
    now = clock.now()
    identities = [(recipient_key(item.address), item.channel, item.reason, item.scope) for item in items]
    last_lifts = _last_lifts({identity[0] for identity in identities})
    outcomes = []
    candidates: dict[UUID, int] = {}
    for index, (item, identity) in enumerate(zip(items, identities, strict=True)):
        if item.reason not in SUPPRESSING_REASONS:
            outcomes.append(Outcome.NOT_A_SUPPRESSING_REASON)
        elif last_lifts.get(identity, item.as_of) > item.as_of:
            outcomes.append(Outcome.LIFTED_SINCE)
        else:
            outcomes.append(Outcome.ALREADY_ACTIVE)
            candidates[new_id(now)] = index
    rows = [
        (key, *identities[i], items[i].notice_id, items[i].observation_id) for key, i in candidates.items()
    ]
    added = sql.fetch(_INSERT, [now, *map(list, zip(*rows, strict=True))]) if rows else []
    deposit = Deposit()
    entries = []
    for (suppression_id,) in added:
        item = items[candidates[suppression_id]]
        outcomes[candidates[suppression_id]] = Outcome.ADDED
        deposit.add_locker(suppression_id, {"address": item.address})
        detail = {"channel": item.channel, "reason": item.reason, "scope": item.scope}
        entries.append(audit.Entry("suppression.added", "suppression", suppression_id, detail))
    deposit.store()
    audit.record(by, entries)
    return outcomes


def _last_lifts(keys: Collection[UUID]) -> dict[tuple[UUID, str, str, str], datetime]:
    # The lock waits for a lift that is being committed, so that it is seen.
    rows = sql.fetch(
        "SELECT recipient_key, channel, reason, scope, lifted_at FROM suppression_suppression"
        " WHERE recipient_key = ANY(%b) ORDER BY id FOR SHARE",
        [list(keys)],
    )
    return {row[:4]: row[4] for row in rows if row[4]}


@transaction.atomic
def lift(ids: Collection[UUID], *, note: str, by: Actor) -> None:
    active = list(Suppression.objects.select_for_update().filter(id__in=ids, lifted_at=None).order_by("id"))
    if not active:
        raise Refused("This has already been lifted.")
    entries = [
        audit.Entry("suppression.lifted", "suppression", item.id, {"reason": item.reason}, note, item.id)
        for item in active
    ]
    now = clock.now()
    for item, event_id in zip(active, audit.record(by, entries), strict=True):
        item.lifted_at, item.lifted_by, item.lift_note_id = now, by.name, event_id
    sql.update(Suppression, ["lifted_at", "lifted_by", "lift_note_id"], active)


def active_scopes(keys: Collection[UUID]) -> set[tuple[UUID, str]]:
    """The scopes in which these recipients are suppressed. An address belongs to one channel, so its key is enough."""
    if not keys:
        return set()
    return set(
        sql.fetch(
            "SELECT recipient_key, scope FROM suppression_suppression"
            " WHERE recipient_key = ANY(%b) AND lifted_at IS NULL",
            [list(keys)],
        )
    )
