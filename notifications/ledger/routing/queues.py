"""Reads the waiting attempts as queues. A queue's attempts share a mailing, a channel, a revision and a provider.

Finding a queue takes one step down an index, so a paused queue costs the same however much waits in it.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from notifications.content import catalogue
from notifications.core import sql
from notifications.ledger.models import NO_MAILING, Attempt
from notifications.ledger.routing.snapshot import RoutingSnapshot
from notifications.ledger.rules.enums import PRIORITIES
from notifications.ledger.rules.routing import ProviderChoice
from notifications.providers.base import Provider

_MAILING = f"coalesce(attempt.mailing_id, '{NO_MAILING}')"
_KEY = f"{_MAILING}, awaits_pace, channel, revision_id, steer"
_FIRST = f"""
    SELECT {_KEY}, due_at FROM ledger_attempt attempt
    WHERE provider IS NULL AND due_at IS NOT NULL {{}} ORDER BY {_KEY}, due_at LIMIT 1
"""
_AFTER_QUEUE = f"""
    AND ({_KEY}) > (queue.mailing, queue.awaits_pace, queue.channel, queue.revision_id, queue.steer)
"""
_QUEUES = f"""
    WITH RECURSIVE queue (mailing, awaits_pace, channel, revision_id, steer, due_at) AS (
        ({_FIRST.format("")}) UNION ALL SELECT next.* FROM queue, LATERAL ({_FIRST.format(_AFTER_QUEUE)}) next
    ) SELECT nullif(mailing, '{NO_MAILING}'), awaits_pace, channel, revision_id, steer, due_at FROM queue
"""
_LOCK = f"""
    SELECT due.id
    FROM unnest(%(mailings)s::uuid[], %(revisions)s::bigint[], %(steers)s::text[])
        AS queue (mailing, revision_id, steer),
    LATERAL (
        SELECT notice.id FROM ledger_attempt attempt JOIN ledger_notice notice ON notice.id = attempt.notice_id
        WHERE attempt.provider IS NULL AND {_MAILING} = queue.mailing AND NOT attempt.awaits_pace
            AND attempt.channel = %(channel)s AND attempt.revision_id = queue.revision_id
            AND attempt.steer = queue.steer
            AND attempt.due_at <= %(now)s AND (%(stand_in)s OR NOT notice.made_up)
        ORDER BY attempt.due_at LIMIT %(limit)s FOR NO KEY UPDATE OF notice SKIP LOCKED
    ) due LIMIT %(limit)s
"""


@dataclass(frozen=True, slots=True)
class SendQueue:
    mailing_id: UUID | None
    awaits_pace: bool
    channel: str
    revision_id: int
    steer: str
    first_due_at: datetime

    @property
    def template_id(self) -> int:
        return catalogue.compiled(self.revision_id).template_id

    @property
    def rank(self) -> tuple[int, bool, datetime]:
        """By the template's priority, then single notices before mailings, then the longest wait."""
        priority = PRIORITIES[catalogue.compiled(self.revision_id).policy.priority]
        return priority, self.mailing_id is not None, self.first_due_at

    def is_stopped(self, routing: RoutingSnapshot) -> bool:
        return self.awaits_pace or routing.is_paused(self.template_id, self.mailing_id)


@dataclass(frozen=True, slots=True)
class Workload:
    """The queues that one provider may send from now, the most urgent first."""

    queues: dict[SendQueue, ProviderChoice]
    is_probe: bool


def waiting() -> list[SendQueue]:
    return sql.fetch_as(SendQueue, _QUEUES)


def attempts_of(mailing_id: UUID) -> QuerySet[Attempt]:
    """The mailing's waiting attempts, named so that PostgreSQL uses the queue's index."""
    attempts = Attempt.objects.alias(mailing=Coalesce("mailing_id", NO_MAILING))
    return attempts.filter(mailing=mailing_id, provider=None, due_at__isnull=False)


def workload_for(provider: Provider[Any], routing: RoutingSnapshot, queues: list[SendQueue]) -> Workload:
    is_probe = provider.name in routing.probes_due
    chosen = {}
    if is_probe or not routing.provider_states[provider.name].paused:
        due = [
            queue
            for queue in queues
            if queue.channel == provider.channel and queue.first_due_at <= routing.now
        ]
        # Probes take turns whatever their priority, so that one bad notice cannot be every probe.
        order = attrgetter("first_due_at" if is_probe else "rank")
        # Their policy cannot be trusted, and they may have been withdrawn.
        altered = catalogue.altered_among({queue.revision_id for queue in due})
        for queue in sorted((queue for queue in due if queue.revision_id not in altered), key=order):
            choice = routing.choose(queue.template_id, queue.channel, queue.steer, probing=provider.name)
            if choice and choice.provider == provider.name and not queue.is_stopped(routing):
                chosen[queue] = choice
    return Workload(chosen, is_probe)


def lock_due(provider: Provider[Any], workload: Workload, limit: int, now: datetime) -> list[UUID]:
    """Lock the notices of up to `limit` due attempts, skipping those that another worker has locked."""
    terms = {
        "mailings": [queue.mailing_id or NO_MAILING for queue in workload.queues],
        "revisions": [queue.revision_id for queue in workload.queues],
        "steers": [queue.steer for queue in workload.queues],
        "channel": provider.channel,
        "now": now,
        "stand_in": provider.settings.sandbox,
        "limit": limit,
    }
    return [row[0] for row in sql.fetch(_LOCK, terms)]


def waiting_since(routing: RoutingSnapshot) -> dict[str | int, datetime]:
    """When the oldest waiting attempt came due, by provider name and by template id."""
    since: dict[str | int, list[datetime]] = defaultdict(list)
    for queue in (queue for queue in waiting() if queue.first_due_at <= routing.now):
        since[queue.template_id].append(queue.first_due_at)
        choice = routing.choose(queue.template_id, queue.channel, queue.steer)
        if choice and not queue.is_stopped(routing):
            since[choice.provider].append(queue.first_due_at)
    return {key: min(moments) for key, moments in since.items()}
