from django.db.models import QuerySet

from reconcile.inbox.models import Arrival, Fate


def with_bodies() -> QuerySet[Arrival]:
    """The arrivals that no notice has taken over, which an erasure must search."""
    return Arrival.objects.exclude(fate=Fate.APPLIED)
