"""The keyed hashes by which a row is compared with others, and the idempotency key of its notice."""

from typing import Any
from uuid import UUID

import orjson

from notifications.core.encryption.hashing import keyed_hash
from notifications.ledger.intake.requests import idempotency_hash
from notifications.mailings.uploads.column_map import DATA, Matching

_COMPARED = ("email", "phone", "locale", "time_zone")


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
    """Equal for rows that would send the same words to the same addresses."""
    compared = {name: recipient.get(name) or "" for name in _COMPARED}
    compared["email"] = compared["email"].lower()
    return _hash(mailing_id, [compared, data])


def with_id(mailing_id: UUID, fingerprint: UUID, recipient: dict[str, str]) -> UUID:
    """Equal for identical rows."""
    return _hash(mailing_id, [fingerprint, recipient.get("recipient_id")])


def data_hash(mailing_id: UUID, data: dict[str, Any], matching: Matching) -> UUID | None:
    """A hash of the row's own data, if it has any. Values that are given for every row tell nobody apart."""
    own = {name: value for name, value in data.items() if DATA + name in matching.columns}
    return _hash(mailing_id, own) if own else None


def _hash(mailing_id: UUID, value: object) -> UUID:
    try:
        text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        # A whole number beyond 64 bits, for which the row is rejected.
        text = repr(value).encode()
    return keyed_hash("mailing comparison", mailing_id.bytes + text)
