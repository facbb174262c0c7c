"""Copies seals to a file and to a URL, so that removing the latest ones from the database shows."""

import fcntl
import os
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import orjson
import structlog
from django.conf import settings
from django.db.models import Max
from pydantic import TypeAdapter, ValidationError
from standardwebhooks import Webhook

from notifications.core.encryption.hashing import keyed_hash
from notifications.core.errors import Refused, SetupError
from notifications.evidence.models import Seal, WebhookProgress
from notifications.evidence.seals import forks, signatures
from notifications.evidence.seals.forks import CopiedSeal
from notifications.jobs.steps import Step
from notifications.providers.setting_types import Url
from notifications.webhooks.client import Target, post_once

log = structlog.get_logger()

_AT_ONCE = 500
_POSTS_IN_A_ROUND = 10
_TAIL_BYTES = 8192
_SEAL_LINE = b'{"statement":'
_FILE_FAULTS = (OSError, ValueError, KeyError, TypeError)
_COPYING = Step("seal_file", "Copying seals to the file on {}", every=timedelta(minutes=1))


def check_settings() -> None:
    """Refuse to start with a seals file or URL that cannot be used."""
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


def _tail(file: BinaryIO) -> tuple[CopiedSeal | None, int]:
    """The last seal, and how many bytes of a torn line follow it."""
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    *lines, torn = file.read().split(b"\n")
    return CopiedSeal.read(lines[-1]) if lines else None, len(torn)


def last_copied() -> CopiedSeal | None:
    try:
        with Path(settings.SEALS_FILE).open("rb") as file:
            return _tail(file)[0]
    except _FILE_FAULTS:
        return None


def last_in_file() -> int | None:
    """The number of the file's last seal: 0 if it has none, and None if it cannot be read."""
    try:
        with Path(settings.SEALS_FILE).open("rb") as file:
            last = _tail(file)[0]
    except _FILE_FAULTS:
        return None
    return last.number if last else 0


def _read(path: Path, *, strict: bool) -> Iterator[CopiedSeal]:
    try:
        with path.open("rb") as file:
            for line in filter(bytes.strip, file):
                try:
                    yield CopiedSeal.read(line)
                except (ValueError, KeyError, TypeError):
                    # A line with no end is still being written.
                    if strict and line.endswith(b"\n"):
                        raise Refused(f"{path} has a line that is not a seal.") from None
    except OSError as error:
        if strict:
            raise Refused(f"The copy of the seals, {path}, cannot be read ({error.strerror}).") from None


def check_copy(path: Path) -> None:
    """Refuse a file that is no copy at all, so that a mistyped name is not taken for a fault in the record."""
    if not next(_read(path, strict=True), None):
        raise Refused(f"{path} holds no seal.")


def missing_from_database(path: Path, *, strict: bool = True) -> Iterator[tuple[CopiedSeal, bool]]:
    """Each copied seal that the database lacks and no fork explains, and whether its number is in use."""
    copied = _read(path, strict=strict)
    while batch := list(islice(copied, 1000)):
        stored = dict(Seal.objects.filter(pk__in=[s.number for s in batch]).values_list("pk", "statement"))
        missing = [seal for seal in batch if stored.get(seal.number) != seal.statement]
        known = forks.recorded() if missing else []
        yield from ((seal, seal.number in stored) for seal in missing if not forks.explaining(seal, known))


@dataclass
class LostSeals:
    """The seals that only the file has, because the database went back."""

    count: int = 0
    first_at: datetime | None = None
    last_at: datetime | None = None
    last_digest: str | None = None


def find_divergence() -> tuple[int, LostSeals]:
    """The last seal that the database and the file share, and what only the file has after it."""
    shared, lost = Seal.objects.aggregate(last=Max("number", default=0))["last"], LostSeals()
    for seal, _ in missing_from_database(Path(settings.SEALS_FILE), strict=False):
        shared = min(shared, seal.number - 1)
        times = min(seal.at, lost.first_at or seal.at), max(seal.at, lost.last_at or seal.at)
        lost = LostSeals(lost.count + 1, *times, signatures.digest(seal.statement))
    return shared, lost


def _resume_after(last: CopiedSeal | None) -> int | None:
    """The number after which to append. None until a fork is recorded for a last seal that the database lacks."""
    if last is None:
        return 0
    if Seal.objects.filter(pk=last.number, statement=last.statement).exists():
        return last.number
    fork = forks.explaining(last, forks.recorded())
    return fork.shared if fork else None


def append_to_file() -> None:
    """Append the seals that the file lacks. A fault stops no sealing, and the next round catches up."""
    if not settings.SEALS_FILE:
        return
    with _COPYING.guard(socket.gethostname()), Path(settings.SEALS_FILE).open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        last, torn = _tail(file)
        if torn:
            file.truncate(file.tell() - torn)
        number = _resume_after(last)
        while number is not None and (seals := _after(number)):
            file.write(_as_lines(seals))
            file.flush()
            os.fsync(file.fileno())
            number = seals[-1].number


def webhook_progress() -> WebhookProgress | None:
    if not settings.SEALS_URL:
        return None
    receiver = keyed_hash("seal receiver", settings.SEALS_URL.encode())
    return WebhookProgress.objects.filter(pk=receiver).first() or WebhookProgress(receiver)


def post_to_webhook() -> str:
    """Post the seals that the receiver has not acknowledged, in order and at least once. Returns any fault."""
    progress = webhook_progress()
    for _ in range(_POSTS_IN_A_ROUND):
        if not progress or not (seals := _after(progress.seal_number)):
            break
        progress.fault = _post(_as_lines(seals).decode())
        if not progress.fault:
            progress.seal_number = seals[-1].number
        progress.save()
        if progress.fault:
            log.warning("seals_not_posted", fault=progress.fault)
            return progress.fault
    return ""


def _post(body: str) -> str:
    """Empty if the receiver took it, else what went wrong."""
    target = Target(settings.SEALS_URL, settings.SEALS_SECRETS, allowed=None)
    result = post_once(target, signatures.digest(body), body.encode(), "application/x-ndjson")
    return "" if result.ok else result.remark
