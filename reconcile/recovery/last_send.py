"""A note, outside the database, of the last attempt sent. It reveals a loss since the last seal was made."""

import os
import socket
import struct
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings

from notifications.core.encryption.hashing import keyed_hash
from notifications.jobs.steps import Step

_NOTING = Step("last_send", "Noting the last send in the data folder on {}", every=timedelta(hours=1))
_FORMAT = struct.Struct("!16sd")


@dataclass(frozen=True, slots=True)
class LastSend:
    attempt_id: UUID
    at: datetime


def _with_checksum(body: bytes) -> bytes:
    return body + keyed_hash("last send", body).bytes


def write(attempt_id: UUID, at: datetime) -> None:
    """Overwrite the note without fsync. After a power cut, the copy of the seals reveals a loss instead."""
    if not settings.LAST_SEND_FILE:
        return
    with _NOTING.guard(socket.gethostname()):
        descriptor = os.open(settings.LAST_SEND_FILE, os.O_WRONLY | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb", 0) as file:
            file.write(_with_checksum(_FORMAT.pack(attempt_id.bytes, at.timestamp())))


def read() -> LastSend | None:
    try:
        stored = Path(settings.LAST_SEND_FILE).read_bytes()
    except OSError:
        return None
    body = stored[: _FORMAT.size]
    if stored != _with_checksum(body):
        return None
    attempt_id, seconds = _FORMAT.unpack(body)
    return LastSend(UUID(bytes=attempt_id), datetime.fromtimestamp(seconds, UTC))
