"""What the pages and the alerts say of endpoints and deliveries."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Min
from django.utils.timesince import timesince

from notifications.core import clock
from notifications.webhooks import credentials, event_types, feed
from notifications.webhooks.models import Batch, Delivery, Endpoint

_FAILING_FOR = timedelta(minutes=15)
_LATE_BY = timedelta(hours=1)


@dataclass(frozen=True)
class EndpointSummary:
    endpoint: Endpoint
    host: str
    all_types: bool
    trouble: str
    waiting_since: datetime | None
    backing_off: bool
    replayed_to: datetime | None


def summaries(endpoints: list[Endpoint]) -> list[EndpointSummary]:
    hosts, now = credentials.names([each.id for each in endpoints]), clock.now()
    return [
        EndpointSummary(
            endpoint=each,
            host=hosts[each.id],
            all_types=set(each.types) >= set(event_types.TYPES),
            trouble=trouble(each, now),
            waiting_since=waiting_since(each),
            backing_off=each.rests_until > now,
            replayed_to=feed.moment_of(each.replay_position) if each.replaying else None,
        )
        for each in endpoints
    ]


def payload_of(delivery: Delivery) -> dict[str, Any] | None:
    """What was posted, unless the event is past retention."""
    if delivery.sequence is None:
        return event_types.test_payload(delivery.id, delivery.began_at)
    event = feed.by_sequence([delivery.sequence]).get(delivery.sequence)
    return event.payload if event else None


def waiting_since(endpoint: Endpoint) -> datetime | None:
    """When the oldest event that has not yet been tried entered the feed."""
    last = Batch.objects.filter(last__gt=endpoint.position).aggregate(first=Min("last"))["first"]
    return feed.moment_of(last) if last else None


def trouble(endpoint: Endpoint, now: datetime) -> str:
    """Why a person should look at this endpoint. Empty if there is no need."""
    if endpoint.disabled_at:
        return "It answered 410 Gone, so it was disabled." if endpoint.gone else ""
    if endpoint.failing_since and now >= endpoint.failing_since + _FAILING_FOR:
        return f"It has taken no event for {timesince(endpoint.failing_since, now)}. {endpoint.fault}"
    if (since := waiting_since(endpoint)) and now >= since + _LATE_BY:
        return f"It is {timesince(since, now)} behind."
    retrying = Delivery.objects.filter(endpoint_id=endpoint.id, state=Delivery.State.RETRYING)
    # Longer than the longest wait, so that one which has recovered is not blamed for a retry not yet due.
    if (oldest := retrying.order_by("id").first()) and now >= oldest.began_at + 3 * _LATE_BY:
        return f"It has not taken an event first tried {timesince(oldest.began_at, now)} ago."
    return ""


def in_trouble(now: datetime) -> Iterator[tuple[Endpoint, str]]:
    for endpoint in Endpoint.objects.order_by("id"):
        if summary := trouble(endpoint, now):
            yield endpoint, summary
