"""Legal holds. Placing one waits for a purge or an erasure that is under way, and stops every later one."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from notifications.accounts.models import Instance
from notifications.content.models import Template
from notifications.core import clock
from notifications.core.addresses import forms_of, normalise_any, recipient_key
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.locks import Lock
from notifications.evidence.models import Hold
from notifications.ledger import selectors
from notifications.ledger.models import Notice


def lock_removals() -> None:
    Lock.REMOVALS.acquire()


def active() -> QuerySet[Hold]:
    return Hold.objects.filter(released_at=None)


def keys_of(typed: str, *, field: str = "") -> list[UUID]:
    """Its own key first, then that of any other form that reaches the same phone."""
    address = normalise_any(typed, Instance.current().default_country, field=field)[1]
    return list(map(recipient_key, dict.fromkeys((address, *forms_of(address)))))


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
    lock_removals()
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
    if not active().filter(pk=hold_id).update(released_at=clock.now(), released_by=by.name):
        raise Refused("This hold has already been released.")
    audit.record(by, [audit.Entry("hold.released", "hold", hold_id, note=reason)])


def naming(targets: Iterable[object]) -> list[Hold]:
    """The holds on any of these recipient keys, notice ids or template keys, and those on everything."""
    return list(active().filter(Q(target__in={*map(str, targets)}) | Q(scope=Hold.Scope.EVERYTHING)))


def covering(notice_ids: Collection[UUID]) -> dict[Hold, set[UUID]]:
    """Each hold that covers any of these notices, with those that it covers."""
    if not active().exists():
        return {}
    covered: dict[str, set[UUID]] = {"": set(notice_ids)}
    for row in Notice.objects.filter(id__in=notice_ids).values_list(
        "id", "template__key", "email_key", "sms_key"
    ):
        for target in filter(None, row):
            covered.setdefault(str(target), set()).add(row[0])
    return {hold: covered[hold.target] for hold in naming(covered)}


def covered_notes(event_ids: Collection[UUID]) -> set[UUID]:
    """The audit events that are about something held, or that placed a hold which still stands."""
    events = list(AuditEvent.objects.filter(id__in=event_ids).only("object_kind", "object_id"))
    notices = covering([UUID(event.object_id) for event in events if event.object_kind == "notice"])
    held = {str(key) for keys in notices.values() for key in keys}
    held.update(name for hold in active() for name in (hold.target, str(hold.id)))
    return {event.id for event in events if event.object_id in held}
