"""The queue, as lanes of attempts that all go the same way.

Finding a lane takes one step down an index, so a held lane costs the same however much waits in it.
"""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

from notifications.content import catalogue
from notifications.core import sql
from notifications.ledger.routing.snapshot import Board
from notifications.ledger.rules.routing import Choice
from notifications.providers.base import Provider

_FIRST = """
    SELECT channel, priority, revision_id, steer, due_at FROM ledger_attempt
    WHERE provider IS NULL AND due_at IS NOT NULL {}
    ORDER BY channel, priority, revision_id, steer, due_at LIMIT 1
"""
_PAST_LANE = "AND (channel, priority, revision_id, steer) > (lane.channel, lane.priority, lane.revision_id, lane.steer)"
_LANES = f"""
    WITH RECURSIVE lane AS (
        ({_FIRST.format("")}) UNION ALL SELECT next.* FROM lane, LATERAL ({_FIRST.format(_PAST_LANE)}) next
    ) SELECT * FROM lane
"""
_LOCK = """
    SELECT due.id
    FROM unnest(%(priorities)s::smallint[], %(revisions)s::bigint[], %(steers)s::text[])
        AS lane (priority, revision_id, steer),
    LATERAL (
        SELECT notice.id FROM ledger_attempt attempt JOIN ledger_notice notice ON notice.id = attempt.notice_id
        WHERE attempt.provider IS NULL AND attempt.channel = %(channel)s AND attempt.priority = lane.priority
            AND attempt.revision_id = lane.revision_id AND attempt.steer = lane.steer
            AND attempt.due_at <= %(now)s AND (%(stand_in)s OR NOT notice.made_up)
        ORDER BY attempt.due_at LIMIT %(limit)s FOR NO KEY UPDATE OF notice SKIP LOCKED
    ) due LIMIT %(limit)s
"""


@dataclass(frozen=True, slots=True)
class Lane:
    channel: str
    priority: int
    revision_id: int
    steer: str
    first_due_at: datetime

    @property
    def template_id(self) -> int:
        return catalogue.compiled(self.revision_id).template_id


@dataclass(frozen=True, slots=True)
class Load:
    """What one provider may take now, in the order in which it should."""

    lanes: dict[Lane, Choice]
    is_probe: bool


def waiting() -> list[Lane]:
    return sql.fetch_as(Lane, _LANES)


def load_for(provider: Provider[Any], board: Board, lanes: list[Lane]) -> Load:
    is_probe = provider.name in board.probes_due
    chosen = {}
    if is_probe or not board.carriers[provider.name].paused:
        due = [lane for lane in lanes if lane.channel == provider.channel and lane.first_due_at <= board.now]
        # Probes take turns whatever their priority, so that one bad notice cannot be every probe.
        order = attrgetter("first_due_at") if is_probe else attrgetter("priority", "first_due_at")
        # Their policy cannot be trusted, and they may have been withdrawn.
        altered = catalogue.altered_among({lane.revision_id for lane in due})
        for lane in sorted((lane for lane in due if lane.revision_id not in altered), key=order):
            choice = board.choose(lane.template_id, lane.channel, lane.steer, probing=provider.name)
            if (
                choice
                and choice.provider == provider.name
                and not board.holds(lane.template_id, lane.priority)
            ):
                chosen[lane] = choice
    return Load(chosen, is_probe)


def lock_due(provider: Provider[Any], load: Load, limit: int, now: datetime) -> list[UUID]:
    """Lock the notices of up to `limit` due attempts, passing over those that another worker holds."""
    terms = {
        "priorities": [lane.priority for lane in load.lanes],
        "revisions": [lane.revision_id for lane in load.lanes],
        "steers": [lane.steer for lane in load.lanes],
        "channel": provider.channel,
        "now": now,
        "stand_in": provider.settings.sandbox,
        "limit": limit,
    }
    return [row[0] for row in sql.fetch(_LOCK, terms)]
