import time
from datetime import timedelta

from notifications.core import clock, sql
from notifications.core.ids import first_id_at
from notifications.jobs.registry import scheduled
from notifications.jobs.slices import Job, continuous
from notifications.jobs.steps import Step
from notifications.webhooks import feed
from notifications.webhooks.job import WebhookJob, has_work

_SECONDS = 5
_PRUNING = Step("event_pruning", "Clearing away old events", every=timedelta(minutes=1))
_DROP_DELIVERIES = """
    DELETE FROM events_delivery WHERE id = ANY(ARRAY(
        SELECT id FROM events_delivery WHERE id < %s ORDER BY id LIMIT 5000 FOR UPDATE SKIP LOCKED
    )) RETURNING 1
"""


@continuous("webhooks", only_while=has_work)
def deliver_webhooks() -> Job:
    return WebhookJob()


@scheduled("event_pruning")
def prune() -> None:
    """Drops the events and deliveries that are past retention, for a few seconds at most."""
    with _PRUNING.guard():
        ends, horizon = time.monotonic() + _SECONDS, first_id_at(clock.now() - feed.RETENTION)
        while any([feed.drop_old(), sql.fetch(_DROP_DELIVERIES, [horizon])]) and time.monotonic() < ends:
            pass
