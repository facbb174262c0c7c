"""Every check of a request against its revision that needs no rendering."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.content.catalogue import CompiledRevision
from notifications.core.addresses import normalise_email, normalise_phone
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.zones import normalise_zone
from notifications.ledger.intake.requests import NoticeRequest

_FURTHEST_AHEAD = timedelta(days=5 * 366)
_ADDRESS_FIELDS = {Channel.EMAIL: "to.email", Channel.SMS: "to.phone"}


class RequestValidator:
    """Checks one request. Once `faults` has ended with none, `addresses` and `zone` are normalised."""

    def __init__(self, request: NoticeRequest, instance: Instance, now: datetime) -> None:
        self._request, self._country, self._now = request, instance.default_country, now
        given = {"email": request.to.email, "sms": request.to.phone}
        self.addresses = {channel: text for channel, text in given.items() if text and text.strip()}
        self.zone = instance.time_zone
        self.send_at = request.send_at or now

    def faults(self, revision: CompiledRevision | None) -> Iterator[Refused]:
        """Yield the faults lazily, since intake needs only the first."""
        request = self._request
        if revision and revision.fault:
            yield catalogue.refusal(revision.fault)
            return
        if revision:
            yield from pin_faults(revision, request.revision, request.contract_hash)
        for read in (self._read_email, self._read_phone, self._read_zone):
            try:
                read()
            except Refused as refusal:
                yield refusal
        if self.send_at > self._now + _FURTHEST_AHEAD:
            yield Refused("A notice is scheduled at most five years ahead.", field="send_at")
        if request.send_at and request.expires_at and request.expires_at <= request.send_at:
            yield Refused("The notice would expire before it is due to be sent.", field="expires_at")
        if revision:
            yield from address_faults(revision, self.addresses)
            yield from revision.renderer.contract.faults(request.data)

    def _read_email(self) -> None:
        if email := self.addresses.get("email"):
            self.addresses["email"] = normalise_email(email, field="to.email")

    def _read_phone(self) -> None:
        if phone := self.addresses.get("sms"):
            self.addresses["sms"] = normalise_phone(phone, self._country, field="to.phone")

    def _read_zone(self) -> None:
        if zone := self._request.time_zone:
            self.zone = normalise_zone(zone, field="time_zone")


def pin_faults(
    released: CompiledRevision, label: str | None = None, contract_hash: str | None = None
) -> Iterator[Refused]:
    if label and label not in (released.label, released.label.partition("@")[2]):
        yield Refused(f"The released revision is {released.label}, not the one pinned.", field="revision")
    if contract_hash and contract_hash.lower() != released.contract_hash:
        yield Refused(
            f"The released revision, {released.label}, has another contract: {released.contract_hash}.",
            field="contract_hash",
        )


def address_faults(revision: CompiledRevision, addresses: dict[str, str]) -> Iterator[Refused]:
    usable = addresses.keys() & revision.channels
    if not usable:
        needed = [_ADDRESS_FIELDS[channel] for channel in revision.channels]
        yield Refused(
            f"This template needs {' or '.join(needed)}.", field=needed[0] if len(needed) == 1 else "to"
        )
    if revision.policy.category == "optional" and Channel.EMAIL in usable and not settings.PUBLIC_URL:
        yield Refused(
            "Optional mail needs an unsubscribe link, and this instance has no public address."
            " Set NOTICELEDGER_URL.",
            field="template",
        )
