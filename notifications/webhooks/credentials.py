"""A webhook's address and secrets, kept in an encrypted record. The address's path is often a password too."""

import base64
import secrets
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from notifications.core import clock
from notifications.core.encryption.records import EncryptedBatch, decrypt_records, destroy
from notifications.core.errors import Refused
from notifications.webhooks.client import Target
from notifications.webhooks.guard import Networks, check_url

Metadata = dict[str, Any]
_OVERLAP = timedelta(days=1)


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def address_metadata(url: str, allowed: Networks) -> Metadata:
    """The address, and the host by which pages name it. Raises `Refused` for one that the guard does not allow."""
    check_url(url, allowed)
    return {"name": urlsplit(url).netloc, "url": url}


def read_or_empty(record_id: UUID) -> Metadata:
    plaintext = decrypt_records([record_id]).get(record_id)
    return plaintext.metadata if plaintext else {}


def read(record_id: UUID) -> Metadata:
    if metadata := read_or_empty(record_id):
        return metadata
    raise Refused("This webhook has been removed, or cannot be read.")


def names(record_ids: list[UUID]) -> dict[UUID, str]:
    """Enough of each address to recognise it by."""
    plaintexts = decrypt_records(record_ids)
    return {pk: plaintexts[pk].metadata["name"] if pk in plaintexts else "Unreadable" for pk in record_ids}


def write(record_id: UUID, metadata: Metadata) -> None:
    destroy([record_id])
    encrypted = EncryptedBatch()
    encrypted.add_record(record_id, metadata)
    encrypted.store()


def rotate_secret(record_id: UUID, *, overlap: bool = True) -> str:
    """Return the new secret. With an overlap, the one before it signs too for a day."""
    metadata, secret = read(record_id), new_secret()
    until = clock.now() + (_OVERLAP if overlap else timedelta())
    previous = {"previous_secret": metadata["secret"], "previous_until": until.isoformat()}
    write(record_id, {**metadata, **previous, "secret": secret})
    return secret


def target(metadata: Metadata, allowed: Networks) -> Target:
    in_force = [metadata["secret"]]
    if "previous_until" in metadata and clock.now() < datetime.fromisoformat(metadata["previous_until"]):
        in_force.append(metadata["previous_secret"])
    return Target(metadata["url"], in_force, allowed)
