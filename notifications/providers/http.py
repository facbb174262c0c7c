"""The one HTTP path. It never repeats a POST, follows no redirect and raises for no network fault."""

import base64
import secrets
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import httpx
import orjson
from yarl import URL

from notifications.core.enums import Answer
from notifications.providers import reading
from notifications.providers.base import Attachment

MAX_REPLY_BYTES = 8 * 1024 * 1024
# Writing to a connection that the server has just closed makes an unknown, so we close ours first.
IDLE_SECONDS = 2
# Connecting gives up before the caller's timeout, so that it counts as "never sent" and not as unknown.
CONNECT_SHARE_OF_TIMEOUT = 0.8

# Mailgun has 420 for its limit on recipients.
TOO_FAST = (420, 429)

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"

# Counts the present task's requests, since one lookup or search may take several.
requests_made: ContextVar[int] = ContextVar("requests_made", default=0)

_URL_CHARACTERS = "%/?:@!$&'()*+,;="
_RESET_HEADERS = ("x-ratelimit-reset", "ratelimit-reset")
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
        # Some providers say in every reply when their window ends, which is a wait only once it is used up.
        names = ("retry-after", *(_RESET_HEADERS if self.status in TOO_FAST else ()))
        waits = (reading.seconds_to_wait(self.headers.get(name, "")) for name in names)
        return next((wait for wait in waits if wait is not None), None)


def basic_auth(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@cache
def tls_context() -> SSLContext:
    return httpx.create_ssl_context()


class Endpoint:
    """Requests to one host."""

    def __init__(self, base_url: str, headers: Mapping[str, str], timeout: float) -> None:
        self.base_url = base_url.rstrip("/")
        self._headers = {
            "Accept": JSON,
            "Accept-Encoding": "identity",
            "User-Agent": "noticeledger",
            **headers,
        }
        self._timeout = aiohttp.ClientTimeout(connect=timeout * CONNECT_SHARE_OF_TIMEOUT)
        self._prefix = str(URL(self.base_url))
        self._session: aiohttp.ClientSession | None = None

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
        headers = {"Content-Type": content_type} if content_type else {}
        requests_made.set(requests_made.get() + 1)
        try:
            session = self._connected()
        except OSError:  # The file that `SSL_CERT_FILE` names cannot be read.
            return Reply(fault=Answer.UNREACHABLE)
        try:
            # A path may come partly from a provider's earlier reply.
            url = URL(self._prefix + quote(path, safe=_URL_CHARACTERS), encoded=True)
            async with session.request(
                method,
                url,
                data=body or None,
                headers={**headers, **(extra_headers or {})},
                allow_redirects=False,
            ) as response:
                return await _read(response)
        except _NEVER_CONNECTED:
            return Reply(fault=Answer.UNREACHABLE)
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, OSError):
            return Reply(fault=Answer.DROPPED)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ValueError):
            return Reply(fault=Answer.ERROR)

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _connected(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                # The caller limits what is in flight. A queue here would eat into an attempt's lease.
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS, ssl=tls_context()),
                headers=self._headers,
                timeout=self._timeout,
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
            )
        return self._session


async def _read(response: aiohttp.ClientResponse) -> Reply:
    chunks, size = [], 0
    while chunk := await response.content.readany():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            return Reply(fault=Answer.ERROR)
        chunks.append(chunk)
    body = b"".join(chunks)
    return Reply(response.status, body, reading.parse(body), response.headers)
