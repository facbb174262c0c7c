from django.db.models import Q, QuerySet
from more_itertools import chunked

from reconcile.inbox import applying
from reconcile.inbox.models import Arrival, Fate


def with_bodies() -> QuerySet[Arrival]:
    """The arrivals that no notice has taken over, which an erasure must search."""
    # In the terms of two indexes, so that the applied ones are never read. Whatever waits has a due time.
    waiting = Q(fate=Fate.WAITING, due_at__isnull=False)
    # What has not been applied yet is applied first, or a bounce would be erased before it suppressed.
    for ids in chunked(Arrival.objects.filter(waiting).values_list("id", flat=True), applying.BATCH):
        applying.apply_now(ids)
    return Arrival.objects.filter(waiting | ~Q(fate__in=[Fate.WAITING, Fate.APPLIED]))
