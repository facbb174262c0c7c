"""Carries STOP, START, complaints and unsubscribes that name no attempt to the suppression list."""

from datetime import datetime

import structlog

from notifications.audit.services import SYSTEM
from notifications.foundation import clock
from notifications.foundation.errors import Refused
from notifications.foundation.terms import Channel, Reason
from notifications.providers.base import Wish
from notifications.recipients.addresses import normalise_any, recipient_key
from notifications.suppression import services as suppressions
from notifications.suppression.models import Suppression
from notifications.suppression.services import Grounds, Outcome
from reconcile.inbox.models import Keyword

log = structlog.get_logger()


def honour(wish: Wish, spelled: str, at: datetime) -> None:
    try:
        channel, address = normalise_any(spelled, "", field="address")
    except Refused:
        # Such as a short code. Intake takes no such address, so there is nothing to block.
        log.info("wish_from_unusable_address", wish=wish)
        return
    if wish in (Wish.STOP, Wish.START):
        _keyword(wish, address, at)
        return
    reason = Reason.COMPLAINT if wish is Wish.COMPLAINT else Reason.OPT_OUT
    scope = suppressions.usual_scope(channel, reason)
    suppressions.suppress([Grounds(address, channel, reason, at, scope)], by=SYSTEM)


def _keyword(wish: Wish, number: str, at: datetime) -> None:
    last, first = Keyword.objects.select_for_update().get_or_create(
        recipient_key=recipient_key(number), defaults={"wish": wish, "at": at}
    )
    # Of two in the same second, STOP wins.
    if not first and (at, wish == Wish.STOP) <= (last.at, last.wish == Wish.STOP):
        return
    if wish is Wish.START:
        _start(last, at)
    else:
        # The lift for an earlier START is dated when we heard of it, which may be after this STOP was sent.
        as_of = clock.now() if last.wish == Wish.START else at
        grounds = Grounds(number, Channel.SMS, Reason.OPT_OUT, as_of)
        if suppressions.suppress([grounds], by=SYSTEM) == [Outcome.ADDED]:
            last.suppressed_at = _opt_outs(last)[-1].created_at
    last.wish, last.at = wish, at
    last.save()


def _opt_outs(last: Keyword) -> list[Suppression]:
    active = Suppression.objects.filter(recipient_key=last.recipient_key, lifted_at=None)
    return list(active.filter(channel=Channel.SMS, reason=Reason.OPT_OUT).order_by("id"))


def _start(last: Keyword, at: datetime) -> None:
    earlier = [
        item.id
        for item in _opt_outs(last)
        if (item.as_of or item.created_at) <= at or item.created_at == last.suppressed_at
    ]
    suppressions.lift_active(earlier, note="The recipient texted START.", by=SYSTEM)
