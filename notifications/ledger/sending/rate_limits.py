"""Rate limits that hold across all workers: a token bucket for each provider and kind of call."""

from typing import Any

from notifications.core import sql
from notifications.ledger.sending.throttles import CallKind
from notifications.providers.base import Provider

# Unused tokens are kept for this long, so a burst is never more than a tenth of a second's calls.
_BURST_SECONDS = 0.1
# Each is one statement outside a transaction, so a frozen worker cannot keep the row locked.
_TAKE = """
    WITH held AS (
        SELECT id, least(%(burst)s, room + %(rate)s * extract(epoch FROM clock_timestamp() - at)::float) AS room
        FROM ledger_pace WHERE provider = %(provider)s AND call = %(call)s FOR UPDATE
    ), taken AS (
        SELECT id, room, greatest(0, least(%(wanted)s, floor(room + %(credit)s))) AS calls FROM held
    )
    UPDATE ledger_pace pace SET room = taken.room - taken.calls, at = clock_timestamp()
    FROM taken WHERE pace.id = taken.id RETURNING taken.calls::int, pace.room
"""
_CREATE = """
    INSERT INTO ledger_pace (provider, call, room, at)
    VALUES (%(provider)s, %(call)s, %(burst)s, clock_timestamp()) ON CONFLICT DO NOTHING
"""


def _rate(provider: Provider[Any], call: CallKind, ceiling: float | None = None) -> float | None:
    """The provider's own limit, or the ceiling that holds while it recovers if that is lower."""
    own = provider.abilities.send_rate if call == "send" else provider.abilities.lookup_rate
    return min(filter(None, (own, ceiling)), default=None)


def _take_tokens(provider: str, call: CallKind, rate: float, wanted: int, credit: float) -> tuple[int, float]:
    terms = {"provider": provider, "call": call, "rate": rate, "wanted": wanted, "credit": credit}
    terms["burst"] = max(1.0, rate * _BURST_SECONDS)
    while not (rows := sql.fetch(_TAKE, terms)):
        sql.execute(_CREATE, terms)
    return rows[0][0], rows[0][1]


def take(
    provider: Provider[Any], call: CallKind, wanted: int, ceiling: float | None = None
) -> tuple[int, float]:
    """How many of the wanted calls may start now and, if that is not all, the seconds until the next may."""
    if not (rate := _rate(provider, call, ceiling)):
        return wanted, 0
    granted, room = _take_tokens(provider.name, call, rate, wanted, 0)
    return granted, (1 - room) / rate


def reserve(provider: Provider[Any], call: CallKind, within: float) -> float | None:
    """Book one call ahead of those who `take`. Return the seconds until it may start, or None if too many."""
    if not (rate := _rate(provider, call)):
        return 0
    granted, room = _take_tokens(provider.name, call, rate, 1, rate * within)
    return max(0, -room / rate) if granted else None


def give_back(provider: Provider[Any], call: CallKind, unused: int, ceiling: float | None = None) -> None:
    if unused and _rate(provider, call, ceiling):
        sql.execute(
            "UPDATE ledger_pace SET room = room + %s WHERE provider = %s AND call = %s",
            [unused, provider.name, call],
        )
