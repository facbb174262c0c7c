import time
from datetime import timedelta

from notifications.jobs.registry import scheduled
from notifications.jobs.slices import Job, continuous
from notifications.jobs.steps import Step
from notifications.webhooks import feed, outbox
from notifications.webhooks.job import WebhookJob, has_work

_SECONDS = 5
_PRUNING = Step("event_pruning", "Clearing away old events", every=timedelta(minutes=1))


@continuous("webhooks", only_while=has_work)
def deliver_webhooks() -> Job:
    return WebhookJob()


@scheduled("event_pruning")
def prune() -> None:
    """Drops the events and deliveries that are past retention, for a few seconds at most."""
    with _PRUNING.guard():
        ends = time.monotonic() + _SECONDS
        while any([feed.drop_old(), outbox.prune(feed.RETENTION)]) and time.monotonic() < ends:
            pass
