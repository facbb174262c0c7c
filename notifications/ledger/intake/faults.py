"""Lists every fault of a request that was refused. Intake itself stops at the first, to keep valid requests fast."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from pydantic import ValidationError

from notifications.accounts.models import Instance
from notifications.content.catalogue import CompiledRevision
from notifications.core import clock
from notifications.core.errors import MOST_FAULTS, Refused
from notifications.core.validation import refusals
from notifications.ledger.intake import requests, services
from notifications.ledger.intake.requests import NoticeRequest
from notifications.ledger.intake.validation import RequestValidator

# They stand in for required fields that cannot be read, so that the rest can be.
_BLANK = {"idempotency_key": "-", "template": "", "to": {}}


def find(items: Sequence[object]) -> list[list[Refused]]:
    """For each request, the faults that show without rendering it."""
    if not items:
        return []
    readings = [_read(item) for item in items]
    now, instance = clock.now(), Instance.current()
    revisions = services.revisions_for([request for request, _ in readings if request], now)
    found = []
    for request, faults in readings:
        unread = _fields(faults)
        more = _faults_against_revision(request, revisions, instance, now) if request else ()
        found.append([*faults, *islice((each for each in more if _fields([each]) - unread), MOST_FAULTS)])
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
    unread = _fields(faults)
    rest = {name: raw[name] for name in NoticeRequest.model_fields if name in raw and name not in unread}
    return NoticeRequest.model_validate(_BLANK | rest), faults


def _refusal(check: Callable[..., object], *arguments: Any) -> list[Refused]:
    try:
        check(*arguments)
    except Refused as refusal:
        return [refusal]
    return []


def _faults_against_revision(
    request: NoticeRequest, revisions: dict[str, CompiledRevision | None], instance: Instance, now: datetime
) -> Iterator[Refused]:
    yield from RequestValidator(request, instance, now).faults(revisions.get(request.template))
    yield from _refusal(services.revision_of, request, revisions)


def _fields(faults: Iterable[Refused]) -> set[str]:
    return {fault.field.partition(".")[0] for fault in faults}
