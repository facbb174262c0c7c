"""Pausing and resuming for a deploy script: safe to repeat, and never the end of someone else's pause."""

from django.db import transaction
from django.db.models import QuerySet

from notifications.content.models import Template
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.ledger.routing import pauses as routing_pauses
from notifications.ledger.routing.models import Stoppage

# These begin again by themselves if the trouble goes on.
_SELF_RENEWING = (Stoppage.Cause.ACCOUNT_REFUSED, Stoppage.Cause.FAILING, Stoppage.Cause.ADDS_FOOTER)


class HeldByAnother(Refused):
    pass


def pauses_of(subject: str | Template) -> QuerySet[Stoppage]:
    column = "template" if isinstance(subject, Template) else "provider"
    return routing_pauses.in_force().filter(**{column: subject}).select_related("template").order_by("id")


@transaction.atomic
def pause(subject: str | Template, *, reason: str, by: Actor) -> bool:
    """Return whether this call began the pause."""
    routing_pauses.lock(subject)
    if pauses_of(subject).filter(cause=Stoppage.Cause.BY_PERSON).exists():
        return False
    routing_pauses.pause(subject, reason=reason, by=by)
    return True


@transaction.atomic
def resume(subject: str | Template, *, reason: str, by: Actor, pace: int | None = None) -> bool:
    """Return whether there was a pause to end."""
    routing_pauses.lock(subject)
    pauses = list(pauses_of(subject))
    for each in pauses:
        if (
            each.cause not in _SELF_RENEWING
            and not AuditEvent.objects.filter(id=each.id, actor_id=by.id).exists()
        ):
            raise HeldByAnother(
                f"{each.by} paused it, so it stays paused. A person can resume it in the console."
            )
    if pauses:
        routing_pauses.resume(subject, reason=reason, by=by, pace=pace)
    return bool(pauses)
