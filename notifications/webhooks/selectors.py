"""How an endpoint is doing, and when a person should be told."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils.timesince import timesince

from notifications.core import sql
from notifications.webhooks import feed
from notifications.webhooks.models import Delivery, Endpoint

_FAILING_FOR = timedelta(minutes=15)
_LATE_BY = timedelta(hours=1)


def waiting_since(endpoint: Endpoint) -> datetime | None:
    """When the oldest event that it has not come to yet entered the feed."""
    [(last,)] = sql.fetch("SELECT min(last) FROM events_batch WHERE last > %s", [endpoint.position])
    return feed.moment_of(last) if last else None


def trouble(endpoint: Endpoint, now: datetime) -> str:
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
