"""The one HTTP path. It never repeats a POST, follows no redirect and raises for no network fault."""

import base64
import secrets
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import httpx
import orjson
from httpx_aiohttp import AiohttpTransport

from notifications.foundation.terms import Answer
from notifications.providers import reading
from notifications.providers.base import Attachment

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_RETRY_AFTER_SECONDS = 3600
# Writing to a connection that the server has just closed makes an unknown, so we close ours first.
IDLE_SECONDS = 2
# Connecting gives up before the caller's timeout, so that it counts as "never sent" and not as unknown.
CONNECT_SHARE_OF_TIMEOUT = 0.8

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"

# Counts the present task's requests, since one lookup or search may take several.
requests_made: ContextVar[int] = ContextVar("requests_made", default=0)

_NEVER_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


@dataclass(slots=True)
class Reply:
    """An HTTP reply or, with `fault` set and a status of 0, the lack of one."""

    status: int = 0
    body: bytes = field(default=b"", repr=False)
    data: Any = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    fault: Answer | None = None

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after(self) -> float | None:
        now = datetime.now(UTC)
        value = (self.headers.get("retry-after") or self.headers.get("x-ratelimit-reset") or "").strip()
        try:
            seconds = float(value)
            # Some reset headers hold a time rather than a delay.
            when = reading.moment(seconds)
        except ValueError:
            seconds, when = -1, reading.moment(value)
        if when:
            seconds = max((when - now).total_seconds(), 0)
        return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds >= 0 else None


def basic_auth(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@cache
def tls_context() -> SSLContext:
    return httpx.create_ssl_context()


class Endpoint:
    """Requests to one host. They go straight to the transport: httpx's client would log every URL."""

    def __init__(self, base_url: str, headers: Mapping[str, str], timeout: float) -> None:
        self.base_url = base_url.rstrip("/")
        common = {"Accept": JSON, "User-Agent": "noticeledger", **headers}
        self._headers = {"": httpx.Headers(common)} | {
            kind: httpx.Headers({**common, "Content-Type": kind}) for kind in (JSON, FORM)
        }
        self._extensions = {"timeout": {"connect": timeout * CONNECT_SHARE_OF_TIMEOUT}}
        self._url = cache(self._parse_url)
        self._transport: AiohttpTransport | None = None

    async def get(self, path: str, query: Mapping[str, Any] | None = None) -> Reply:
        return await self.request("GET", f"{path}?{urlencode(query, quote_via=quote)}" if query else path)

    async def post_json(self, path: str, data: Any, headers: Mapping[str, str] | None = None) -> Reply:
        return await self.request("POST", path, orjson.dumps(data), JSON, headers)

    async def post_form(self, path: str, fields: Mapping[str, str]) -> Reply:
        return await self.request("POST", path, urlencode(fields).encode(), FORM)

    async def post_multipart(
        self, path: str, fields: Mapping[str, str], files: Sequence[tuple[str, Attachment]] = ()
    ) -> Reply:
        boundary = secrets.token_hex(16)
        parts = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
            for name, value in fields.items()
        )
        pieces = ["".join(parts).encode()]
        for name, file in files:
            # The name goes as plain UTF-8: RFC 7578 forbids `filename*` in a form.
            disposition = f'Content-Disposition: form-data; name="{name}"; filename="{file.name}"'
            head = f"--{boundary}\r\n{disposition}\r\nContent-Type: {file.type}\r\n\r\n"
            pieces += [head.encode(), file.content, b"\r\n"]
        body = b"".join([*pieces, f"--{boundary}--\r\n".encode()])
        return await self.request(
            "POST", path, body, "", {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        )

    async def request(
        self,
        method: str,
        path: str,
        body: bytes = b"",
        content_type: str = "",
        extra_headers: Mapping[str, str] | None = None,
    ) -> Reply:
        try:
            # POSTs go to a few fixed paths. A GET's path comes partly from a provider's earlier reply.
            url = self._url(path) if method == "POST" else self._parse_url(path)
        except httpx.InvalidURL:
            return Reply(fault=Answer.ERROR)
        request = httpx.Request(
            method,
            url,
            headers=self._headers[content_type],
            stream=httpx.ByteStream(body),
            extensions=self._extensions,
        )
        request.read()
        requests_made.set(requests_made.get() + 1)
        if extra_headers:
            request.headers.update(extra_headers)
        try:
            return await _read(await self._connected().handle_async_request(request))
        except (httpx.TransportError, OSError) as error:
            # The transport calls a dropped connection a ConnectError too. Only the cause tells them apart.
            never_sent = isinstance(error.__cause__, _NEVER_CONNECTED)
            return Reply(fault=Answer.UNREACHABLE if never_sent else Answer.DROPPED)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, UnicodeError):
            return Reply(fault=Answer.ERROR)

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.aclose()

    def _parse_url(self, path: str) -> httpx.URL:
        return httpx.URL(self.base_url + path)

    def _connected(self) -> AiohttpTransport:
        if self._transport is None:
            # The caller limits what is in flight. A queue here would eat into an attempt's lease.
            limits = httpx.Limits(max_connections=None, keepalive_expiry=IDLE_SECONDS)
            self._transport = AiohttpTransport(verify=tls_context(), limits=limits)
        return self._transport


async def _read(response: httpx.Response) -> Reply:
    stream = response.stream
    assert isinstance(stream, httpx.AsyncByteStream)
    chunks, size = [], 0
    try:
        async for chunk in stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                return Reply(fault=Answer.ERROR)
            chunks.append(chunk)
    finally:
        await stream.aclose()
    body = b"".join(chunks)
    return Reply(response.status_code, body, reading.parse(body), response.headers)
