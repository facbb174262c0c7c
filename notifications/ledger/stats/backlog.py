"""Queries for the attempts that are unsettled, stuck or lately failed. Each is read through an index."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet

from notifications.core import sql
from notifications.core.enums import State
from notifications.core.ids import first_id_at
from notifications.ledger.models import Attempt, Observation
from notifications.ledger.routing import queues
from notifications.providers.base import LONGEST_LEASE_SECONDS

_LONGEST_LEASE = timedelta(seconds=LONGEST_LEASE_SECONDS)
_HANDED_OVER = """
    SELECT provider, state, count(*), min(sent_at),
        count(*) FILTER (WHERE sent_at < %(long_ago)s AND decided = ''),
        min(ARRAY[to_char(sent_at, 'YYYYMMDDHH24MISSUS'), notice_id::text] COLLATE "C")
    FROM (
        SELECT provider, state, sent_at, decided, notice_id FROM ledger_attempt
        WHERE provider IS NOT NULL AND due_at IS NOT NULL
        UNION ALL
        SELECT provider, state, sent_at, decided, notice_id FROM ledger_attempt
        WHERE alarm_at <= %(last_lease)s AND state = 'sending' AND due_at IS NULL
        UNION ALL
        SELECT provider, state, sent_at, decided, notice_id FROM ledger_attempt
        WHERE notice_id = ANY(ARRAY(SELECT notice_id FROM ledger_case WHERE resolved_at IS NULL))
            AND state IN ('submission_unknown', 'accepted') AND due_at IS NULL
    ) unsettled GROUP BY 1, 2
"""
STUCK_AFTER = timedelta(minutes=10)


@dataclass(frozen=True)
class Unsettled:
    """One provider's attempts in one state that are being sent, being checked or in review."""

    provider: str
    state: str
    count: int
    oldest: datetime
    # Handed over more than `STUCK_AFTER` ago, and not yet decided by the policy or put before a person.
    stuck: int
    oldest_notice: str


def unsettled(now: datetime) -> list[Unsettled]:
    rows = sql.fetch(_HANDED_OVER, {"long_ago": now - STUCK_AFTER, "last_lease": now + _LONGEST_LEASE})
    return [
        Unsettled(provider, state, count, oldest, stuck, notice_id)
        for provider, state, count, oldest, stuck, (_, notice_id) in rows
    ]


def stuck_attempts(now: datetime) -> QuerySet[Attempt]:
    """Attempts still sending or not confirmed after `STUCK_AFTER`, on which nothing has been decided yet."""
    # Each branch is the condition of a partial index. A queued attempt's alarm mostly lies further ahead.
    being_checked = Q(provider__isnull=False, due_at__isnull=False)
    being_sent = Q(state=State.SENDING, alarm_at__lte=now + _LONGEST_LEASE)
    return Attempt.objects.filter(
        being_checked | being_sent,
        state__in=[State.SENDING, State.SUBMISSION_UNKNOWN],
        sent_at__lt=now - STUCK_AFTER,
        decided="",
    )


def failed_attempts(provider: str, since: datetime) -> QuerySet[Attempt]:
    """The provider's attempts whose permanent failure was recorded at or after this time."""
    reports = Observation.objects.filter(
        id__gte=first_id_at(since),
        notice_id=OuterRef("notice_id"),
        attempt_id=OuterRef("id"),
        state=State.PERMANENT_FAILURE,
    )
    return Attempt.objects.filter(Exists(reports), provider=provider, state=State.PERMANENT_FAILURE)


def due_since(now: datetime) -> dict[str, datetime]:
    """For each channel with a queued attempt that is due, when the first came due."""
    waiting = (queue for queue in queues.waiting() if not queue.awaits_pace)
    latest_first = sorted(waiting, key=lambda queue: queue.first_due_at, reverse=True)
    return {queue.channel: queue.first_due_at for queue in latest_first if queue.first_due_at <= now}
