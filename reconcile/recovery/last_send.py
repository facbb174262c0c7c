"""A note, outside the database, of the last attempt that left. It shows a loss that is shorter than a seal's minute."""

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
_FORM = struct.Struct("!16sd")


@dataclass(frozen=True, slots=True)
class LastSend:
    attempt_id: UUID
    at: datetime


def _with_check(body: bytes) -> bytes:
    return body + keyed_hash("last send", body).bytes


def write(attempt_id: UUID, at: datetime) -> None:
    """One write in place, with no wait for the disk: the seals cover a machine that loses power."""
    if not settings.LAST_SEND_FILE:
        return
    with _NOTING.guard(socket.gethostname()):
        descriptor = os.open(settings.LAST_SEND_FILE, os.O_WRONLY | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb", 0) as file:
            file.write(_with_check(_FORM.pack(attempt_id.bytes, at.timestamp())))


def read() -> LastSend | None:
    try:
        stored = Path(settings.LAST_SEND_FILE).read_bytes()
    except OSError:
        return None
    body = stored[: _FORM.size]
    if stored != _with_check(body):
        return None
    attempt_id, seconds = _FORM.unpack(body)
    return LastSend(UUID(bytes=attempt_id), datetime.fromtimestamp(seconds, UTC))
