"""Receives a request's body on the event loop, where a slow sender holds no thread."""

import asyncio
import io
from contextlib import suppress
from http import HTTPStatus
from typing import IO, Any

from django.conf import settings
from granian.rsgi import RSGIReadError

from noticeledger.web.errors import RequestRefused
from noticeledger.web.temp_files import IN_MEMORY_BYTES, encrypted_file

PATIENCE_SECONDS = 60
# Just above the largest file that a form takes, so that the form explains most refusals.
LARGEST_FORM_BYTES = 512 << 20
MOST_BYTES_HELD = 2 << 30
_NO_ROOM = "The server has no room for this upload just now. Send it again in a moment."

_bytes_held: dict[IO[bytes], int] = {}


async def receive(environ: dict[str, Any], protocol: Any) -> None:
    """Put the body in `wsgi.input`. Call `discard` afterwards, whatever happens."""
    is_chunked = "HTTP_TRANSFER_ENCODING" in environ
    # A length that comes with chunks limits nothing.
    declared = -1 if is_chunked else int(environ.get("CONTENT_LENGTH") or -1)
    is_http_1 = environ["SERVER_PROTOCOL"].startswith("HTTP/1")
    if declared == 0 or (declared < 0 and is_http_1 and not is_chunked):
        return
    try:
        if 0 < declared < IN_MEMORY_BYTES:
            async with asyncio.timeout(PATIENCE_SECONDS):
                environ["wsgi.input"] = io.BytesIO(await protocol.read())
        else:
            await _spool(environ, protocol, declared)
    except TimeoutError:
        raise RequestRefused(
            HTTPStatus.REQUEST_TIMEOUT,
            f"The rest of the request did not come within {PATIENCE_SECONDS} seconds.",
        ) from None
    except RSGIReadError:
        raise RequestRefused(
            HTTPStatus.BAD_REQUEST, "The request's body was cut short or malformed."
        ) from None
    except OSError:
        raise RequestRefused(HTTPStatus.SERVICE_UNAVAILABLE, _NO_ROOM) from None


async def _spool(environ: dict[str, Any], protocol: Any, declared: int) -> None:
    # Before the first read, which would tell a client that waits for "100 Continue" to send it all.
    _check_size(environ, declared)
    reader = protocol.reader()
    body = environ["wsgi.input"] = encrypted_file()
    size, has_ended = 0, False
    while not has_ended:
        async with asyncio.timeout(PATIENCE_SECONDS):
            piece, has_ended = await reader.read()
        size = _bytes_held[body] = size + body.write(piece)
        _check_size(environ, size)
        if size > IN_MEMORY_BYTES and sum(_bytes_held.values()) > MOST_BYTES_HELD:
            raise RequestRefused(HTTPStatus.SERVICE_UNAVAILABLE, _NO_ROOM)
    body.seek(0)
    # Django would read a chunked body as empty.
    environ["CONTENT_LENGTH"] = str(size)


def _check_size(environ: dict[str, Any], size: int) -> None:
    is_for_a_page = not environ["PATH_INFO"].startswith(settings.MACHINE_PATHS)
    if is_for_a_page and environ.get("CONTENT_TYPE", "").startswith("multipart/"):
        limit, message = LARGEST_FORM_BYTES, "The file is larger than any that is taken here."
    else:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        message = f"A request is at most {limit >> 20} MiB."
    if size > limit:
        raise RequestRefused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def discard(environ: dict[str, Any]) -> None:
    _bytes_held.pop(environ["wsgi.input"], None)
    # On a full disk, closing fails to write what is being thrown away.
    with suppress(OSError):
        environ["wsgi.input"].close()
