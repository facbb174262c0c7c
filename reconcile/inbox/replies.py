"""The replies that wait for a person, who suppresses the sender or dismisses the reply."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.addresses import normalise_any, recipient_key
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.enums import Channel, Reason
from notifications.core.errors import Refused
from notifications.evidence import removal
from notifications.providers.base import Event, Preference
from notifications.suppression import rules
from notifications.suppression import services as suppressions
from notifications.suppression.models import Kind, Suppression
from notifications.suppression.replies.classifier import MAX_LENGTH
from notifications.suppression.services import Ground
from reconcile.inbox import opt_outs, storage
from reconcile.inbox.models import EventOutcome, InboundEvent


class Reply(NamedTuple):
    item: InboundEvent
    # Empty if it cannot be used, or has been erased.
    sender: str
    # None once it has been erased.
    event: Event | None


def waiting() -> QuerySet[InboundEvent]:
    return InboundEvent.objects.filter(fate=EventOutcome.REVIEW)


def decrypt(items: Sequence[InboundEvent]) -> list[Reply]:
    events = {key: event for key, (event, _) in storage.read([each.id for each in items]).items()}
    return [
        Reply(each, opt_outs.sender_of(event) if event and each.recipient_key else "", event)
        for each in items
        for event in [events.get(each.id)]
    ]


def record_reveal(items: Sequence[InboundEvent], *, by: Actor) -> None:
    audit.record(by, [audit.Entry("arrival.revealed", "arrival", each.id) for each in items])


def _claim(ids: Collection[UUID]) -> list[InboundEvent]:
    """Lock those that nobody has decided meanwhile."""
    return list(waiting().filter(id__in=ids).order_by("id").select_for_update())


def _close(items: list[InboundEvent], fate: EventOutcome, action: str, by: Actor) -> int:
    InboundEvent.objects.filter(id__in=[each.id for each in items]).update(fate=fate)
    audit.record(
        by, [audit.Entry(action, "arrival", each.id, {"review_reason": each.review_reason}) for each in items]
    )
    return len(items)


@transaction.atomic
def dismiss(ids: Collection[UUID], *, by: Actor) -> int:
    """Returns how many were still waiting."""
    return _close(_claim(ids), EventOutcome.DISMISSED, "reply.dismissed", by)


@transaction.atomic
def suppress(ids: Collection[UUID], *, by: Actor, address: str = "") -> int:
    """Returns how many were still waiting. `address` is for a reply whose own cannot be used."""
    items = _claim(ids)
    keep_grounds([_grounds(reply, address) for reply in decrypt(items)], by=by)
    return _close(items, EventOutcome.HONOURED, "reply.suppressed", by)


def keep_grounds(grounds: Sequence[Ground], *, by: Actor) -> None:
    """Suppress. For an erased sender, record that the address is gone, or verification would report it lost."""
    suppressions.suppress(grounds, by=by)
    for each in grounds:
        if each.key and not each.address:
            rows = Suppression.objects.filter(recipient_key=each.key, origin=each.origin, kind=each.kind)
            removal.record_deletions(list(rows.values_list("id", flat=True)))


def _grounds(reply: Reply, typed: str) -> Ground:
    """The ground is dated now, so that the person's decision overrules any earlier lift."""
    item, address, event = reply
    channel, key = item.channel, item.recipient_key
    if not key:
        if not typed:
            raise Refused(
                "A reply with no usable sender needs the address. Open it to give one.", field="address"
            )
        channel, address = normalise_any(typed, Instance.country(), field="address")
        key = recipient_key(address)
    is_complaint = (
        event and event.preference is Preference.COMPLAINT and Reason.COMPLAINT in rules.in_force().reasons
    )
    reason = Reason.COMPLAINT if is_complaint else Reason.OPT_OUT
    return Ground(
        address,
        channel,
        reason,
        clock.now(),
        suppressions.usual_scope(channel, reason),
        Kind.TEXT if item.channel == Channel.SMS else Kind.MAIL,
        item.id,
        note=event.text[:MAX_LENGTH] if event else "",
        key=key,
    )
