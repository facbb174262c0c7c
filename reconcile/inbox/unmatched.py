"""What an erasure needs of the inbox. The queries follow its indexes, so applied arrivals are never read."""

from django.db.models import Q, QuerySet

from reconcile.inbox.models import Arrival, Fate

# Whatever waits has a due time.
_WAITING = Q(fate=Fate.WAITING, due_at__isnull=False)


def waiting() -> QuerySet[Arrival]:
    return Arrival.objects.filter(_WAITING)


def with_bodies() -> QuerySet[Arrival]:
    """The arrivals that no notice has taken over."""
    return Arrival.objects.filter(_WAITING | ~Q(fate__in=[Fate.WAITING, Fate.APPLIED]))
