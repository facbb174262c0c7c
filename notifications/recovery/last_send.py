"""A note, outside the database, of the last attempt that left. It shows a loss that is shorter than a seal's minute."""

import os
import struct
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import structlog
from django.conf import settings

from notifications.vault.hashing import keyed_hash

log = structlog.get_logger()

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
    try:
        with os.fdopen(os.open(settings.LAST_SEND_FILE, os.O_WRONLY | os.O_CREAT, 0o600), "wb", 0) as file:
            file.write(_with_check(_FORM.pack(attempt_id.bytes, at.timestamp())))
    except OSError:
        log.exception("last_send_not_noted")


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
