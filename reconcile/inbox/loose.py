from django.db.models import Q, QuerySet

from reconcile.inbox.models import Arrival, Fate


def with_bodies() -> QuerySet[Arrival]:
    """The arrivals that no notice has taken over, which an erasure must search."""
    # In the terms of two indexes, so that the applied ones are never read. Whatever waits has a due time.
    waiting = Q(fate=Fate.WAITING, due_at__isnull=False)
    return Arrival.objects.filter(waiting | ~Q(fate__in=[Fate.WAITING, Fate.APPLIED]))
