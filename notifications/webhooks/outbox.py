"""The one queue of outbound messages that are retried: events for endpoints, and alerts for their destinations.

A message is a `Delivery` row. A worker takes the lease of a receiver for which one is due, tries it with no
transaction open, and notes the try, which ends the delivery or sets the time of the next.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from notifications.core import clock, sql
from notifications.core.ids import first_id_at
from notifications.jobs.leases import Lease
from notifications.webhooks.models import Delivery

# On a `Receiver`. Its holder starts no try that could outlast it.
LEASE = Lease("lease_until", timedelta(seconds=60))
_TRIES_KEPT = 20
_PRUNED_AT_ONCE = 5000


class Message(Protocol):
    """A `Delivery`, or a lighter object with its columns."""

    began_at: Any
    state: Any
    due_at: Any
    try_count: Any
    tries: Any


@dataclass(frozen=True)
class RetryPolicy:
    shortest_wait: timedelta
    longest_wait: timedelta
    give_up_after: timedelta

    def wait(self, failing_for: timedelta) -> timedelta:
        """Waiting as long again as the trouble has lasted doubles the wait each time."""
        return min(max(failing_for, self.shortest_wait), self.longest_wait)

    def note_try(self, message: Message, state: str, remark: str, milliseconds: int, now: datetime) -> None:
        """Change the message, without saving it. `RETRYING` becomes `GIVEN_UP` once its time is over."""
        message.try_count += 1
        message.tries = [*message.tries, [int(now.timestamp()), remark, milliseconds]][-_TRIES_KEPT:]
        message.state, message.due_at = state, None
        if state == Delivery.State.RETRYING:
            if (failing_for := now - message.began_at) < self.give_up_after:
                message.due_at = now + self.wait(failing_for)
            else:
                message.state = Delivery.State.GIVEN_UP


def save_tries(deliveries: list[Delivery]) -> None:
    sql.update(Delivery, ("state", "due_at", "try_count", "tries"), deliveries)


def waiting(receiver_id: UUID | OuterRef) -> QuerySet[Delivery]:
    return Delivery.objects.filter(endpoint_id=receiver_id, due_at__isnull=False)


def next_due_at() -> Subquery:
    """For a query on receivers: when the first of each one's messages is due."""
    return Subquery(waiting(OuterRef("id")).order_by("due_at").values("due_at")[:1])


def prune(older_than: timedelta) -> bool:
    """Delete some old deliveries of events. False once there are none. Those of alerts stay with their alerts."""
    old = Delivery.objects.filter(id__lt=first_id_at(clock.now() - older_than), summary=None)
    ids = list(old.order_by("id").values_list("id", flat=True)[:_PRUNED_AT_ONCE])
    return bool(ids and old.filter(id__lte=ids[-1]).delete()[0])
