"""Judges a provider's health by its replies, and says when to probe it and how fast to resume."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from notifications.core.enums import Answer, Reason, State
from notifications.providers.base import Report
from notifications.providers.mail import TOO_LARGE

FAILURES_TO_PAUSE = 50
# The code of a request that its worker was too late to start.
NOT_STARTED = "not_started"
# The code of a timeout during which the worker itself was frozen, and so could not hear the reply.
WORKER_FROZE = "worker_held_up"
# The code of an attempt whose worker stopped before it recorded a reply.
LEASE_LAPSED = "lease_lapsed"
# The codes that blame our worker or one mail. They do not count against the provider.
LOCAL_CODES = (NOT_STARTED, WORKER_FROZE, TOO_LARGE)
# Refusals that settle a notice, since nobody on our side could do better.
RECIPIENT_FAULTS = (Reason.INVALID_RECIPIENT, Reason.OPT_OUT, Reason.COMPLAINT, Reason.PROVIDER_SUPPRESSED)
PACE_DOUBLES_EVERY = timedelta(minutes=1)
PACED_FOR = timedelta(minutes=10)
SHORTEST_PROBE_WAIT = timedelta(seconds=30)
_LONGEST_PROBE_WAIT = timedelta(minutes=5)


def trailing_failures(replies: Sequence[Report]) -> tuple[int, bool]:
    """How many failures and unknowns end the list, and whether a healthy reply came before them."""
    failures = 0
    for reply in reversed(replies):
        if reply.answer == Answer.THROTTLED or reply.code in LOCAL_CODES:
            continue
        if is_healthy(reply):
            return failures, True
        failures += 1
    return failures, False


def is_healthy(reply: Report) -> bool:
    """A provider that turns down a dead address or a full mailbox is working."""
    if reply.state in (State.ACCEPTED, State.DELIVERED):
        return True
    return reply.reason in RECIPIENT_FAULTS or reply.reason == Reason.MAILBOX_FULL


def next_probe(since: datetime, now: datetime) -> datetime:
    """A probe is a real notice and may end as an unknown, so a long outage gets fewer."""
    return now + min(max((now - since) / 4, SHORTEST_PROBE_WAIT), _LONGEST_PROBE_WAIT)


def pace_after_resuming(pace: int, resumed_at: datetime | None, now: datetime) -> float | None:
    """Requests a second. It rises, or a steady inflow above the pace would never be caught up with."""
    if resumed_at is None or now >= resumed_at + PACED_FOR:
        return None
    return pace * 2.0 ** max((now - resumed_at) // PACE_DOUBLES_EVERY, 0)
