"""The application that granian serves, by its RSGI interface. Django sees each request as WSGI.

Served as WSGI, a request would hold one of a few threads while its body came and while its answer was read. Here the
event loop does that waiting, and a thread is taken only to run Django.
"""

import gc
import io
from functools import partial
from http import HTTPStatus
from typing import Any

import structlog
from granian.rsgi import RSGIProtocolClosed, Scope

from noticeledger import wsgi
from noticeledger.web import downloads, uploads
from noticeledger.web.errors import RequestRefused
from noticeledger.web.temp_files import IN_MEMORY_BYTES
from noticeledger.web.threads import Threads

log = structlog.get_logger()

MOST_WAITING = 1024
_threads = Threads(4)
_UNPREFIXED = {"content-type": "CONTENT_TYPE", "content-length": "CONTENT_LENGTH"}

Headers = list[tuple[str, str]]


async def application(scope: Scope, protocol: Any) -> None:
    environ = _environ(scope)
    try:
        await uploads.receive(environ, protocol)
        if downloads.is_download(scope.method, environ["PATH_INFO"]):
            await _serve_download(environ, protocol)
        else:
            await _serve(environ, protocol)
    except RequestRefused as refusal:
        response = refusal.response(environ["PATH_INFO"])
        protocol.write_bytes(response.status_code, list(response.items()), response.content)
    except RSGIProtocolClosed:
        # The client has gone.
        pass
    except Exception:
        # granian would log the exception's message, which may quote a recipient.
        log.exception("request_failed")
    finally:
        uploads.discard(environ)


async def _serve(environ: dict[str, Any], protocol: Any) -> None:
    if _threads.waiting >= MOST_WAITING:
        raise RequestRefused(HTTPStatus.SERVICE_UNAVAILABLE, "The server is too busy. Try again in a moment.")
    await _threads.run(partial(_answer, environ, protocol))


def _answer(environ: dict[str, Any], protocol: Any) -> None:
    response, headers = _call_django(environ)
    try:
        protocol.write_bytes(response.status_code, headers, b"".join(response))
    finally:
        response.close()


async def _serve_download(environ: dict[str, Any], protocol: Any) -> None:
    with downloads.admitted():
        response, headers = await downloads.thread.run(partial(_call_django, environ))
        await downloads.send(response, protocol.writer(response.status_code, headers))


def _call_django(environ: dict[str, Any]) -> tuple[Any, Headers]:
    if int(environ.get("CONTENT_LENGTH") or 0) >= IN_MEMORY_BYTES:
        # A request's lazy user and a refusal's traceback hold it in cycles, so large ones would pile up.
        gc.collect()
    headers: Headers = []
    response = wsgi.application(environ, lambda _status, given: headers.extend(given))  # type: ignore[arg-type]
    return response, headers


def _environ(scope: Scope) -> dict[str, Any]:
    host, _, port = scope.server.rpartition(":")
    environ: dict[str, Any] = {
        "REQUEST_METHOD": scope.method,
        # WSGI gives a path's bytes as Latin-1.
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string,
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": io.BytesIO(),
    }
    for name, value in scope.headers.items():
        # X_Forwarded_For would pass for the header that the proxy sets.
        if "_" not in name:
            key = _UNPREFIXED.get(name) or f"HTTP_{name.upper().replace('-', '_')}"
            is_repeated = key in environ and name not in _UNPREFIXED
            environ[key] = (
                f"{environ[key]}{';' if name == 'cookie' else ','}{value}" if is_repeated else value
            )
    if scope.authority:
        environ.setdefault("HTTP_HOST", scope.authority)
    return environ
