"""A request for a notice: its shape, and how it becomes a rendered, hashed notice."""

import hashlib
import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

import orjson
from django.conf import settings
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import to_json

from notifications.accounts.models import Instance
from notifications.audit.services import Actor
from notifications.content.attachments import MAX_FILES
from notifications.content.catalogue import Compiled
from notifications.content.document import normalise_locale
from notifications.foundation.errors import Refused
from notifications.foundation.ids import new_id
from notifications.foundation.terms import Channel
from notifications.foundation.validation import refusals
from notifications.foundation.zones import normalise_zone
from notifications.ledger import unsubscribe_links
from notifications.ledger.attachments import given
from notifications.ledger.rules.records import Notice
from notifications.recipients.addresses import normalise_email, normalise_phone, recipient_key
from notifications.vault.hashing import keyed_hash

MAX_REQUEST_BYTES = 256 * 1024
MAX_KEY_LENGTH = 255
PRIORITIES = {"urgent": 0, "normal": 1, "bulk": 2}
_FURTHEST_AHEAD = timedelta(days=5 * 366)
_ADDRESS_FIELDS = {Channel.EMAIL: "to.email", Channel.SMS: "to.phone"}


def _written_out(value: object) -> object:
    # A bare number could be seconds or milliseconds.
    if not isinstance(value, str) or not value[4:5] == "-":
        raise ValueError("Write a time as in 2027-03-01T09:00:00+01:00")
    if not "1970" <= value[:4] <= "2999":
        raise ValueError("The year is out of range")
    return value


Time = Annotated[
    AwareDatetime, BeforeValidator(_written_out), AfterValidator(lambda moment: moment.astimezone(UTC))
]
FreeText = Annotated[
    str,
    Field(max_length=255, coerce_numbers_to_str=True),
    WithJsonSchema({"anyOf": [{"type": "string", "maxLength": 255}, {"type": "number"}]}),
]


class Addresses(BaseModel):
    model_config = ConfigDict(extra="forbid")

    email: str | None = Field(None, description="In any letter case.", examples=["reader@example.com"])
    phone: str | None = Field(
        None, description="With its country code, unless the instance has a default country."
    )


_EXAMPLE: dict[str, Any] = {
    "idempotency_key": "sign-in-1001",
    "template": "security-alert",
    "to": {"email": "reader@example.com"},
    "data": {"name": "Sample Customer"},
}


class NoticeRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [_EXAMPLE]})

    idempotency_key: str = Field(
        min_length=1,
        max_length=MAX_KEY_LENGTH,
        description="One key gives one notice on the whole instance, until its record is purged."
        " Make it from your own event.",
    )
    template: str = Field(
        max_length=64,
        description="The template's key. Its released revision is used.",
        examples=["payout-hold"],
    )
    revision: FreeText | None = Field(
        None,
        examples=["payout-hold@3"],
        description="Refuse the notice unless this revision is the released one.",
    )
    contract_hash: str | None = Field(
        None, max_length=64, description="Refuse the notice unless the released revision has this contract."
    )
    to: Addresses = Field(description="An address for at least one of the template's channels.")
    data: dict[str, Any] = Field(default_factory=dict, description="Must meet the template's contract.")
    locale: Annotated[str, AfterValidator(normalise_locale)] | None = Field(
        None, description="The template's own, if left out.", examples=["es-MX"]
    )
    time_zone: str | None = Field(
        None,
        max_length=64,
        description="For quiet hours and times in the text. The instance's own, if left out.",
        examples=["Europe/Berlin"],
    )
    send_at: Time | None = Field(None, description="Send no earlier than this, up to five years ahead.")
    expires_at: Time | None = Field(None, description="Send nothing after this.")
    replaces: UUID | None = Field(None, description="A notice to cancel in the same transaction.")
    triggered_by: FreeText | None = Field(None, description="Who or what, on your side, caused it.")
    recipient_id: FreeText | None = Field(None, description="Your id for the recipient. Searchable.")
    reference: FreeText | None = Field(None, description="Your id for the order or event. Searchable.")
    attachments: list[given.GivenFile] | None = Field(
        None,
        max_length=MAX_FILES,
        description="Files for the email, if the template is approved to take them.",
    )


@dataclass(frozen=True, slots=True)
class Identity:
    key_hash: UUID
    fingerprint: UUID


def idempotency_hash(key: str) -> UUID:
    return keyed_hash("idempotency key", key.encode())


def reference_hash(text: str) -> UUID:
    return keyed_hash("reference", text.strip().lower().encode())


def identify(raw: object) -> Identity:
    """Read no more than is needed to tell a repeat, which gets its notice whatever has changed since."""
    if not isinstance(raw, dict):
        raise Refused("A notice must be a JSON object.")
    key = raw.get("idempotency_key")
    if not isinstance(key, str) or not key.strip() or len(key) > MAX_KEY_LENGTH:
        raise Refused(
            f"This is required, as a string of 1 to {MAX_KEY_LENGTH} characters.", field="idempotency_key"
        )
    if "attachments" in raw:
        raw = given.digested(raw)
    fields = {name: value for name, value in raw.items() if value is not None}
    # Measured first, since orjson sets aside many times the size of a long string.
    if len(to_json(fields)) > MAX_REQUEST_BYTES:
        raise Refused(f"A notice is at most {MAX_REQUEST_BYTES // 1024} KiB of JSON.", field="data")
    try:
        body = orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        raise Refused("A whole number is beyond 64 bits; send it as a string.", field="data") from None
    return Identity(idempotency_hash(key), keyed_hash("request", body))


def parse(raw: object) -> NoticeRequest:
    try:
        return NoticeRequest.model_validate(raw)
    except ValidationError as error:
        raise refusals(error)[0] from None


@dataclass(slots=True)
class Prepared:
    notice: Notice
    label: dict[str, Any]
    contents: dict[str, Any]
    # The caller's attachments, end to end.
    files: bytes = b""


def content_hash(salt: str, content: dict[str, Any]) -> bytes:
    """Salted, so that a six-digit code cannot be found by trying them all."""
    return hashlib.sha256(salt.encode() + orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).digest()


def prepare(
    request: NoticeRequest,
    identity: Identity,
    revision: Compiled,
    *,
    instance: Instance,
    by: Actor,
    now: datetime,
    is_test: bool = False,
) -> Prepared:
    """Render every channel that the notice may use. Nothing is rendered later."""
    check_pins(revision, request.revision, request.contract_hash)
    addresses = _addresses(request.to, revision, instance)
    zone = normalise_zone(request.time_zone, field="time_zone") if request.time_zone else instance.time_zone
    link = ""
    if revision.policy.category == "optional":
        _check_unsubscribe(addresses, revision)
        link = unsubscribe_links.for_body(
            identity.key_hash, next(c for c in revision.channels if c in addresses)
        )
    send_at, expires_at = _times(request, revision, now)
    renderer = revision.renderer
    renderer.contract.check(request.data)
    locale = request.locale or ""
    salt = os.urandom(16).hex()
    content = {
        channel: {
            "to": address,
            **renderer.render(channel, request.data, locale=locale, zone=zone, unsubscribe_url=link),
        }
        for channel, address in addresses.items()
        if channel in revision.channels
    }
    files = b""
    if is_test:
        _mark_as_test(content)
    elif request.attachments or renderer.document.caller_attachments == "required":
        files = given.attach(request.attachments or (), content.get("email"), revision)
    email, sms = addresses.get("email"), addresses.get("sms")
    notice = Notice(
        id=new_id(now),
        key_hash=identity.key_hash,
        fingerprint=identity.fingerprint,
        template_id=revision.template_id,
        revision_id=revision.id,
        created_at=now,
        actor_id=by.id,
        actor_name=by.name,
        locale=renderer.document.locale_for(locale),
        time_zone=zone,
        priority=PRIORITIES[revision.policy.priority],
        send_at=send_at,
        is_test=is_test,
        expires_at=expires_at,
        replaces_id=request.replaces,
        email_key=recipient_key(email) if email else None,
        sms_key=recipient_key(sms) if sms else None,
        email_hash=content_hash(salt, content["email"]) if "email" in content else None,
        sms_hash=content_hash(salt, content["sms"]) if "sms" in content else None,
        reference_key=reference_hash(request.reference) if request.reference else None,
        recipient_id_key=reference_hash(request.recipient_id) if request.recipient_id else None,
    )
    label = {
        "to": addresses,
        "idempotency_key": request.idempotency_key,
        "triggered_by": request.triggered_by,
        "recipient_id": request.recipient_id,
        "reference": request.reference,
    }
    contents: dict[str, Any] = {"salt": salt, "data": request.data, "locale": locale, **content}
    # Kept for trying a new revision on. Only a program will pin the same again: a mailing takes the new one.
    if (request.revision or request.contract_hash) and by.kind == "api_key":
        contents["pins"] = {"label": request.revision, "contract_hash": request.contract_hash}
    return Prepared(notice, label, contents, files)


def check_pins(released: Compiled, label: str | None = None, contract_hash: str | None = None) -> None:
    if label and label not in (released.label, released.label.partition("@")[2]):
        raise Refused(f"The released revision is {released.label}, not the one pinned.", field="revision")
    if contract_hash and contract_hash.lower() != released.contract_hash:
        raise Refused(
            f"The released revision, {released.label}, has another contract: {released.contract_hash}.",
            field="contract_hash",
        )


def _mark_as_test(content: dict[str, dict[str, str]]) -> None:
    for channel, parts in content.items():
        part = "subject" if channel == Channel.EMAIL else "text"
        parts[part] = f"TEST: {parts[part]}"


def _addresses(to: Addresses, revision: Compiled, instance: Instance) -> dict[str, str]:
    addresses = {}
    if to.email and to.email.strip():
        addresses["email"] = normalise_email(to.email, field="to.email")
    if to.phone and to.phone.strip():
        addresses["sms"] = normalise_phone(to.phone, instance.default_country, field="to.phone")
    check_reachable(addresses, revision)
    return addresses


def check_reachable(addresses: dict[str, str], revision: Compiled) -> None:
    if not any(channel in addresses for channel in revision.channels):
        needed = [_ADDRESS_FIELDS[channel] for channel in revision.channels]
        raise Refused(
            f"This template needs {' or '.join(needed)}.", field=needed[0] if len(needed) == 1 else "to"
        )


def _check_unsubscribe(addresses: dict[str, str], revision: Compiled) -> None:
    if Channel.EMAIL in addresses and Channel.EMAIL in revision.channels and not settings.PUBLIC_URL:
        raise Refused(
            "Optional mail needs an unsubscribe link, and this instance has no public address."
            " Set NOTICELEDGER_URL.",
            field="template",
        )


def _times(request: NoticeRequest, revision: Compiled, now: datetime) -> tuple[datetime, datetime | None]:
    send_at = request.send_at or now
    if send_at > now + _FURTHEST_AHEAD:
        raise Refused("A notice is scheduled at most five years ahead.", field="send_at")
    if request.send_at and request.expires_at and request.expires_at <= send_at:
        raise Refused("The notice would expire before it is due to be sent.", field="expires_at")
    lifetime = revision.policy.expires_after
    return send_at, min(
        filter(None, (request.expires_at, send_at + lifetime if lifetime else None)), default=None
    )
