"""The keyed hashes by which a row is compared with others, and the idempotency key of its notice."""

from typing import Any
from uuid import UUID

import orjson

from notifications.core.encryption.hashing import keyed_hash
from notifications.ledger.intake.requests import idempotency_hash

_COMPARED = ("recipient_id", "email", "phone", "locale", "time_zone")


def first_key(mailing_id: UUID, recipient: dict[str, str]) -> str:
    """The idempotency key of a person's first row, from their id or address. Empty if it has neither."""
    for name in ("recipient_id", "email", "phone"):
        if value := recipient.get(name):
            who = f"{mailing_id} {name} {value if name == 'recipient_id' else value.lower()}"
            return f"mailing:{mailing_id}:{keyed_hash('mailing row', who.encode()).hex}"
    return ""


def later_key(mailing_id: UUID, person_key: UUID, version: int) -> str:
    """The idempotency key of a row that has changed, or whose id or address another person's row has."""
    return f"mailing:{mailing_id}:{person_key.hex}:{version}"


def later_key_hash(mailing_id: UUID, person_key: UUID, version: int) -> UUID:
    return idempotency_hash(later_key(mailing_id, person_key, version))


def fingerprint(mailing_id: UUID, recipient: dict[str, str], data: dict[str, Any]) -> UUID:
    """Equal for rows that would give the same notice."""
    compared = {name: recipient.get(name) or "" for name in _COMPARED}
    compared["email"] = compared["email"].lower()
    return _hash(mailing_id, [compared, data])


def data_hash(mailing_id: UUID, data: dict[str, Any], fields: list[str]) -> UUID | None:
    """A hash of those of these fields that the row has, if it has any."""
    own = {name: data[name] for name in fields if name in data}
    return _hash(mailing_id, own) if own else None


def _hash(mailing_id: UUID, value: object) -> UUID:
    try:
        text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        # A whole number beyond 64 bits, for which the row is rejected.
        text = repr(value).encode()
    return keyed_hash("mailing comparison", mailing_id.bytes + text)
