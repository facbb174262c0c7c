"""Requests to a provider's API. A network fault comes back as a `HttpReply`, and is never raised."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import httpx
import orjson

from notifications.core import http
from notifications.core.enums import Answer
from notifications.providers import payloads
from notifications.providers.base import Attachment

# Mailgun has 420 for its limit on recipients.
TOO_FAST = (420, 429)

# Counts the present task's requests, since one lookup or search may take several.
requests_made: ContextVar[int] = ContextVar("requests_made", default=0)

_RESET_HEADERS = ("x-ratelimit-reset", "ratelimit-reset")

# Every send goes to the same URL, and parsing it is a good part of a send's cost.
_parse_url = lru_cache(maxsize=32)(httpx.URL)


@dataclass(slots=True)
class HttpReply:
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
        waits = (payloads.seconds_to_wait(self.headers.get(name, "")) for name in names)
        return next((wait for wait in waits if wait is not None), None)


class ApiClient:
    """Requests to one base URL. Only connecting is timed: the caller ends the wait for a reply."""

    def __init__(
        self,
        base_url: str,
        timeout: float,
        headers: Mapping[str, str] | None = None,
        auth: httpx.Auth | None = None,
    ) -> None:
        self.base_url = base_url.rstrip("/")
        # With no `Auth`, httpx would look for credentials in each URL.
        self._timeout, self._auth = timeout, auth or httpx.Auth()
        self._headers = httpx.Headers({**http.HEADERS, "Accept": http.JSON, **(headers or {})})
        self._json_headers = httpx.Headers([*self._headers.raw, (b"Content-Type", http.JSON.encode())])
        self._client: httpx.AsyncClient | None = None

    async def get(self, path: str, query: Mapping[str, Any] | None = None) -> HttpReply:
        return await self.request(
            "GET", path, self._headers, params=query or None, stream=httpx.ByteStream(b"")
        )

    async def post_json(self, path: str, data: Any, headers: Mapping[str, str] | None = None) -> HttpReply:
        merged = self._json_headers
        if headers:
            merged = merged.copy()
            merged.update(headers)
        return await self.request("POST", path, merged, stream=httpx.ByteStream(orjson.dumps(data)))

    async def post_form(self, path: str, fields: Mapping[str, str]) -> HttpReply:
        return await self.request("POST", path, self._headers, data=fields)

    async def post_multipart(
        self, path: str, fields: Mapping[str, str], files: Mapping[str, Sequence[Attachment]]
    ) -> HttpReply:
        # httpx writes multipart only for `files`. A part with no file name is a plain field.
        parts = [
            *((name, (None, value)) for name, value in fields.items()),
            *((name, (file.name, file.content, file.type)) for name in files for file in files[name]),
        ]
        return await self.request("POST", path, self._headers, files=parts)

    async def request(self, method: str, path: str, headers: httpx.Headers, **options: Any) -> HttpReply:
        """`options` are those of `httpx.Request`.

        This is the hot path. `client.request` would merge URLs, headers and cookies each time, and a body given
        as `content` and not as `stream` would have every header parsed again.
        """
        requests_made.set(requests_made.get() + 1)
        if self._client is None:
            self._client = http.new_client(self._timeout, auth=self._auth, late_replies=True)
        try:
            request = httpx.Request(method, _parse_url(self.base_url + path), headers=headers, **options)
            response = await self._client.send(request)
        except httpx.ConnectError:
            return HttpReply(fault=Answer.UNREACHABLE)
        except (httpx.ReadError, httpx.ReadTimeout):
            return HttpReply(fault=Answer.DROPPED)
        # A path may come partly from a provider's earlier reply.
        except (httpx.HTTPError, httpx.InvalidURL, ValueError):
            return HttpReply(fault=Answer.ERROR)
        return HttpReply(
            response.status_code, response.content, payloads.parse(response.content), response.headers
        )

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()
