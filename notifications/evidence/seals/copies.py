"""Copies seals out of the database, so that cutting off the end of the chain shows."""

import fcntl
import os
from pathlib import Path
from typing import BinaryIO

import orjson
import structlog
from django.conf import settings
from pydantic import TypeAdapter, ValidationError
from standardwebhooks import Webhook

from notifications.events.posting.poster import Target, post_once
from notifications.evidence.models import Seal, WebhookProgress
from notifications.evidence.seals import signing
from notifications.foundation.errors import SetupError
from notifications.providers.settings import Url
from notifications.vault.hashing import keyed_hash

log = structlog.get_logger()

_AT_ONCE = 500
_POSTS_IN_A_ROUND = 10
_TAIL_BYTES = 8192
_SEAL_LINE = b'{"statement":'
_FILE_FAULTS = (OSError, ValueError, KeyError, TypeError)


def check_settings() -> None:
    if settings.SEALS_FILE:
        try:
            with Path(settings.SEALS_FILE).open("a+b") as file:
                if _tail(file)[1] and not _SEAL_LINE.startswith(_first_bytes(file)):
                    raise ValueError
        except OSError as error:
            raise SetupError(f"NOTICELEDGER_SEALS_FILE cannot be written to ({error.strerror}).") from None
        except _FILE_FAULTS:
            raise SetupError(
                "NOTICELEDGER_SEALS_FILE holds something else than seals. Name a new file."
            ) from None
    if settings.SEALS_URL:
        try:
            TypeAdapter(Url).validate_python(settings.SEALS_URL)
        except ValidationError as error:
            raise SetupError(f"NOTICELEDGER_SEALS_URL: {error.errors()[0]['ctx']['error']}.") from None
        try:
            for secret in settings.SEALS_SECRETS or [""]:
                Webhook(secret)
        except Exception:  # The library has several errors for this, and some quote the secret.
            raise SetupError(
                "Set NOTICELEDGER_SEALS_SECRET to a secret in base64, to sign the posts."
            ) from None


def _first_bytes(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read(len(_SEAL_LINE))


def _after(number: int) -> list[Seal]:
    return list(
        Seal.objects.filter(number__gt=number).only("statement", "signature").order_by("number")[:_AT_ONCE]
    )


def _as_lines(seals: list[Seal]) -> bytes:
    return b"".join(orjson.dumps(seal.signed) + b"\n" for seal in seals)


def _tail(file: BinaryIO) -> tuple[int, int]:
    """The number of the last seal, and how many bytes of a torn line follow it."""
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    *lines, torn = file.read().split(b"\n")
    return int(orjson.loads(orjson.loads(lines[-1])["statement"])["number"]) if lines else 0, len(torn)


def last_in_file() -> int | None:
    try:
        with Path(settings.SEALS_FILE).open("rb") as file:
            return _tail(file)[0]
    except _FILE_FAULTS:
        return None


def to_file() -> None:
    """Append the seals that the file lacks. A fault stops no sealing, and the next round catches up."""
    if not settings.SEALS_FILE:
        return
    try:
        with Path(settings.SEALS_FILE).open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            number, torn = _tail(file)
            if torn:
                file.truncate(file.tell() - torn)
            while seals := _after(number):
                file.write(_as_lines(seals))
                file.flush()
                os.fsync(file.fileno())
                number = seals[-1].number
    except _FILE_FAULTS:
        log.exception("seals_not_copied_to_file")


def webhook_progress() -> WebhookProgress | None:
    if not settings.SEALS_URL:
        return None
    receiver = keyed_hash("seal receiver", settings.SEALS_URL.encode())
    return WebhookProgress.objects.filter(pk=receiver).first() or WebhookProgress(receiver)


def to_webhook() -> None:
    """Post the seals that the receiver has not acknowledged, in order and at least once."""
    progress = webhook_progress()
    for _ in range(_POSTS_IN_A_ROUND):
        if not progress or not (seals := _after(progress.seal_number)):
            return
        progress.fault = _post(_as_lines(seals).decode())
        if not progress.fault:
            progress.seal_number = seals[-1].number
        progress.save()
        if progress.fault:
            log.warning("seals_not_posted", fault=progress.fault)
            return


def _post(body: str) -> str:
    """Empty if the receiver took it, else what went wrong."""
    target = Target(settings.SEALS_URL, settings.SEALS_SECRETS, allowed=None)
    result = post_once(target, signing.digest(body), body.encode(), "application/x-ndjson")
    return "" if result.ok else result.remark
