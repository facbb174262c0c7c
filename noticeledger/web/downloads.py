"""Serves downloads from one thread of their own, a piece at a time. Waiting for a reader takes no thread.

All downloads share that thread's database connection, so none may keep a transaction open between two pieces.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from http import HTTPStatus
from typing import Any

import structlog
from django.conf import settings
from django.http import HttpResponseBase
from django.urls import Resolver404, resolve

from noticeledger.web.errors import RequestRefused
from noticeledger.web.threads import Threads

log = structlog.get_logger()

MOST_AT_ONCE = 16
# The kernel takes more only once megabytes have been read, so a slow line looks stalled for minutes.
PATIENCE_SECONDS = 300
_WRITE_BYTES = 1 << 16

# More would build no faster, and would take the interpreter from intake more often.
thread = Threads(1)
_under_way = 0


def is_download(method: str, path: str) -> bool:
    # Intake and webhooks are spared the look-up.
    return not (method == "POST" and path.startswith(settings.MACHINE_PATHS)) and _is_listed(path)


@lru_cache(256)
def _is_listed(path: str) -> bool:
    try:
        return resolve(path).url_name in settings.DOWNLOADS
    except Resolver404:
        return False


@contextmanager
def admitted() -> Iterator[None]:
    """Ask before the view runs, which puts the download on the audit trail."""
    global _under_way
    if _under_way >= MOST_AT_ONCE:
        log.warning("download_refused")
        raise RequestRefused(
            HTTPStatus.SERVICE_UNAVAILABLE,
            f"{MOST_AT_ONCE} downloads are under way, which is the most at once. Try again when one has finished.",
        )
    _under_way += 1
    try:
        yield
    finally:
        _under_way -= 1


async def send(response: HttpResponseBase, writer: Any) -> None:
    pieces: Iterator[bytes] = iter(response)
    try:
        while (piece := await thread.run(lambda: next(pieces, None))) is not None:
            for at in range(0, len(piece), _WRITE_BYTES):
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await writer.write_bytes(piece[at : at + _WRITE_BYTES])
    except BaseException:
        # Otherwise the part that was sent would pass for the whole file.
        writer.abort()
        raise
    finally:
        await thread.run(response.close)
