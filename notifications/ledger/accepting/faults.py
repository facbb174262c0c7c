"""Looks over refused requests for their other faults, so that a valid request pays nothing for them."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from pydantic import ValidationError

from notifications.accounts.models import Instance
from notifications.content.catalogue import Compiled
from notifications.foundation import clock
from notifications.foundation.errors import MOST_FAULTS, Refused
from notifications.foundation.terms import Channel
from notifications.foundation.validation import refusals
from notifications.foundation.zones import normalise_zone
from notifications.ledger.accepting import intake, preparing, requests
from notifications.ledger.accepting.requests import NoticeRequest
from notifications.recipients.addresses import normalise_email, normalise_phone

# They stand in for required fields that cannot be read, so that the rest can be.
_BLANK = {"idempotency_key": "-", "template": "", "to": {}}


def find(items: Sequence[object]) -> list[list[Refused]]:
    """For each request, the faults that show without rendering it."""
    if not items:
        return []
    readings = [_read(item) for item in items]
    now, instance = clock.now(), Instance.current()
    revisions = intake.revisions_for([request for request, _ in readings if request], now)
    found = []
    for request, faults in readings:
        unread = {fault.field.partition(".")[0] for fault in faults}
        more = _in_meaning(request, unread, revisions, instance, now) if request else ()
        found.append([*faults, *islice(more, MOST_FAULTS)])
    return found


def _read(raw: object) -> tuple[NoticeRequest | None, list[Refused]]:
    """The faults in its shape, and the request without the fields that have them."""
    if not isinstance(raw, dict):
        return None, []
    # One that is too large is read no further.
    if too_large := _refusal(requests.identify, {**raw, "idempotency_key": "-"}):
        return None, too_large
    try:
        return NoticeRequest.model_validate(raw), []
    except ValidationError as error:
        faults = refusals(error)
    unread = {fault.field.partition(".")[0] for fault in faults}
    rest = {name: raw[name] for name in NoticeRequest.model_fields if name in raw and name not in unread}
    return NoticeRequest.model_validate(_BLANK | rest), faults


def _refusal(check: Callable[..., object], *arguments: Any, **options: Any) -> list[Refused]:
    try:
        check(*arguments, **options)
    except Refused as refusal:
        return [refusal]
    return []


def _in_meaning(
    request: NoticeRequest,
    unread: set[str],
    revisions: dict[str, Compiled | None],
    instance: Instance,
    now: datetime,
) -> Iterator[Refused]:
    addresses: dict[str, str] = {}
    if (email := request.to.email) and email.strip():
        addresses[Channel.EMAIL] = email
        yield from _refusal(normalise_email, email, field="to.email")
    if (phone := request.to.phone) and phone.strip():
        addresses[Channel.SMS] = phone
        yield from _refusal(normalise_phone, phone, instance.default_country, field="to.phone")
    if request.time_zone:
        yield from _refusal(normalise_zone, request.time_zone, field="time_zone")
    if "template" not in unread:
        yield from _refusal(intake.revision_of, request, revisions)
    if not (revision := revisions.get(request.template)):
        return
    yield from _refusal(preparing.check_pins, revision, label=request.revision)
    yield from _refusal(preparing.check_pins, revision, contract_hash=request.contract_hash)
    yield from _refusal(preparing.times, request, revision, now)
    if "to" not in unread:
        yield from _refusal(preparing.check_reachable, addresses, revision)
    if "data" not in unread:
        yield from revision.renderer.contract.faults(request.data)
