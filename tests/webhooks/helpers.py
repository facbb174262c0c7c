import time
from uuid import uuid4

from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.webhooks import event_types, feed, services
from notifications.webhooks.job import WebhookJob


def happen(count=1, kind=event_types.SUPPRESSION_ADDED):
    """Record this many events as one change, and return their subjects."""
    made = [str(uuid4()) for _ in range(count)]
    feed.record([(kind, key, "email", "complaint", "all", None, None) for key in made], clock.now())
    return made


def add(url, name="Billing", types=tuple(event_types.TYPES)):
    return services.add(name=name, url=url, types=types, by=SYSTEM)


def turn(deliverer):
    deliverer._next_look = 0
    deliverer.turn(take_work=True)


def deliver():
    """Deliver until nothing is due."""
    deliverer = WebhookJob()
    try:
        turn(deliverer)
        while deliverer.busy:
            time.sleep(0.005)
            turn(deliverer)
    finally:
        deliverer.close()
