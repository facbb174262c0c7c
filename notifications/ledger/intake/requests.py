"""The schema of a request for a notice, and the hashes that tell a repeat from a new request."""

from dataclasses import dataclass
from datetime import UTC
from typing import Annotated, Any
from uuid import UUID

import orjson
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

from notifications.content.attachments import MAX_FILES
from notifications.content.document import normalise_locale
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.errors import Refused
from notifications.core.validation import refusals
from notifications.ledger.attachments import validation

MAX_REQUEST_BYTES = 256 * 1024
MAX_KEY_LENGTH = 255


def _require_iso_time(value: object) -> object:
    # A bare number could be seconds or milliseconds.
    if not isinstance(value, str) or not value[4:5] == "-":
        raise ValueError("Write a time as in 2027-03-01T09:00:00+01:00")
    if not "1970" <= value[:4] <= "2999":
        raise ValueError("The year is out of range")
    return value


Time = Annotated[
    AwareDatetime, BeforeValidator(_require_iso_time), AfterValidator(lambda moment: moment.astimezone(UTC))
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
    replaces: UUID | None = Field(
        None, description="A notice to cancel in the same transaction. Each can be replaced once."
    )
    triggered_by: FreeText | None = Field(None, description="Who or what, on your side, caused it.")
    recipient_id: FreeText | None = Field(None, description="Your id for the recipient. Searchable.")
    reference: FreeText | None = Field(None, description="Your id for the order or event. Searchable.")
    attachments: list[validation.GivenFile] | None = Field(
        None,
        max_length=MAX_FILES,
        description="Files for the email, if the template is approved to take them.",
    )


@dataclass(frozen=True, slots=True)
class RequestIdentity:
    key_hash: UUID
    fingerprint: UUID


def idempotency_hash(key: str) -> UUID:
    return keyed_hash("idempotency key", key.encode())


def reference_hash(text: str) -> UUID:
    return keyed_hash("reference", text.strip().lower().encode())


def identify(raw: object) -> RequestIdentity:
    """Hash the key and the request without validating it, so that a repeat gets its notice whatever has changed."""
    if not isinstance(raw, dict):
        raise Refused("A notice must be a JSON object.")
    key = raw.get("idempotency_key")
    if not isinstance(key, str) or not key.strip() or len(key) > MAX_KEY_LENGTH:
        raise Refused(
            f"This is required, as a string of 1 to {MAX_KEY_LENGTH} characters.", field="idempotency_key"
        )
    if "attachments" in raw:
        raw = validation.with_file_hashes(raw)
    fields = {name: value for name, value in raw.items() if value is not None}
    # Measured first, since orjson sets aside many times the size of a long string.
    if len(to_json(fields)) > MAX_REQUEST_BYTES:
        raise Refused(f"A notice is at most {MAX_REQUEST_BYTES // 1024} KiB of JSON.", field="data")
    try:
        body = orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        raise Refused("A whole number is beyond 64 bits; send it as a string.", field="data") from None
    return RequestIdentity(idempotency_hash(key), keyed_hash("request", body))


def parse(raw: object) -> NoticeRequest:
    try:
        return NoticeRequest.model_validate(raw)
    except ValidationError as error:
        raise refusals(error)[0] from None
