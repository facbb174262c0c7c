"""Finds the attempt that an event is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from notifications.core import sql
from notifications.core.addresses import normalise_email, recipient_key
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.providers.base import Event

_SENT = """
    SELECT id, notice_id, provider, external_id, seen FROM ledger_attempt
    WHERE (id = ANY(%s::uuid[]) OR external_id = ANY(%b::text[])) AND sent_at IS NOT NULL
"""
_SENT_TO = """
    SELECT attempt.id, notice_id, provider, external_id, seen
    FROM ledger_notice notice JOIN ledger_attempt attempt ON attempt.notice_id = notice.id
    WHERE notice.email_key = %s AND provider = %s AND sent_at BETWEEN %s AND %s
        AND external_id IS NOT NULL
    ORDER BY sent_at DESC LIMIT 1
"""
# Mail servers give up after four or five days.
_LATEST_BOUNCE = timedelta(days=5)
# Providers give an event's time in whole seconds, by their own clocks.
_CLOCK_SKEW = timedelta(minutes=1)


@dataclass(slots=True)
class MatchedAttempt:
    id: UUID
    notice_id: UUID
    provider: str
    external_id: str | None
    # The states reported so far, as bits.
    seen: int


def match_attempts(events: Sequence[tuple[str, Event]]) -> list[MatchedAttempt | None]:
    """For each provider's name and event, that provider's attempt: by our reference, its id or its address."""
    references = [parse_id(event.reference) for _, event in events]
    ids = [event.report.external_id for _, event in events]
    known: dict[tuple[str, object], MatchedAttempt] = {}
    for attempt in sql.fetch_as(
        MatchedAttempt, _SENT, [list(filter(None, references)), list(filter(None, ids))]
    ):
        known[attempt.provider, attempt.id] = attempt
        if attempt.external_id:
            known[attempt.provider, attempt.external_id] = attempt
    return [
        known.get((provider, reference)) or known.get((provider, external_id)) or _by_address(provider, event)
        for (provider, event), reference, external_id in zip(events, references, ids, strict=True)
    ]


def _by_address(provider: str, event: Event) -> MatchedAttempt | None:
    """For a bounce that names only its recipient: our latest mail to them, which it may not be about."""
    if not (event.report.inferred and (at := event.report.provider_time)):
        return None
    try:
        key = recipient_key(normalise_email(event.address))
    except Refused:
        return None
    recent = sql.fetch_as(MatchedAttempt, _SENT_TO, [key, provider, at - _LATEST_BOUNCE, at + _CLOCK_SKEW])
    return recent[0] if recent else None
