"""Places and releases legal holds. Placing one waits for a purge or erasure under way, and stops later ones."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.evidence import removal
from notifications.evidence.models import Hold
from notifications.ledger import selectors
from notifications.ledger.recipients import keys_of

ALREADY_RELEASED = "This hold has already been released."


def _target(scope: str, typed: str) -> str:
    if scope == Hold.Scope.EVERYTHING:
        if typed:
            raise Refused(
                "A hold on everything names nothing. Empty this, or choose what it is.", field="target"
            )
        return ""
    if scope == Hold.Scope.RECIPIENT:
        return str(keys_of(typed, field="target")[0])
    if scope == Hold.Scope.NOTICE and (notice_id := selectors.identified_by(typed)):
        return str(notice_id)
    if scope == Hold.Scope.TEMPLATE and Template.objects.filter(key=typed).exists():
        return typed
    raise Refused(f"There is no such {scope}.", field="target")


@transaction.atomic
def place(scope: str, typed: str, *, reason: str, by: Actor) -> Hold:
    removal.lock()
    now, target = clock.now(), _target(scope, typed.strip())
    hold_id = new_id(now)
    [event_id] = audit.record(
        by, [audit.Entry("hold.placed", "hold", hold_id, {"scope": scope, "on": target}, reason)]
    )
    return Hold.objects.create(
        id=hold_id, scope=scope, target=target, placed_at=now, placed_by=by.name, event_id=event_id
    )


@transaction.atomic
def release(hold_id: UUID, *, reason: str, by: Actor) -> None:
    if not Hold.objects.active().filter(pk=hold_id).update(released_at=clock.now(), released_by=by.name):
        raise Refused(ALREADY_RELEASED)
    audit.record(by, [audit.Entry("hold.released", "hold", hold_id, note=reason)])


def covered_notes(event_ids: Collection[UUID]) -> set[UUID]:
    """The audit events that are about something held, or that placed a hold which still stands."""
    events = list(AuditEvent.objects.filter(id__in=event_ids).only("object_kind", "object_id"))
    notices = Hold.objects.covering(
        [UUID(event.object_id) for event in events if event.object_kind == "notice"]
    )
    held = {str(key) for keys in notices.values() for key in keys}
    held.update(name for hold in Hold.objects.active() for name in (hold.target, str(hold.id)))
    return {event.id for event in events if event.object_id in held}
