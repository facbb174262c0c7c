"""The one way in which a webhook is signed and posted. It follows no redirect and raises for no network fault."""

import asyncio
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from standardwebhooks import Webhook

from notifications.core.http import IDLE_SECONDS, JSON, tls_context
from notifications.providers.http import Reply
from notifications.webhooks import guard

TIMEOUT_SECONDS = 10
_MOST_REPLY_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class Target:
    url: str
    secrets: Sequence[str]
    # The private networks that it may be on. None for an address that the operator gave, which may be anywhere.
    allowed: guard.Networks | None

    def __repr__(self) -> str:
        return "Target()"


@dataclass(slots=True)
class PostResult:
    """Of a reply only the status is kept: its text is the receiver's, and could hold anything."""

    status: int = 0
    fault: str = ""
    retry_after: float | None = None
    milliseconds: int = 0

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def remark(self) -> str:
        redirect = " Redirects are not followed." if 300 <= self.status < 400 else ""
        return self.fault or f"It answered {self.status}.{redirect}"


class _Forbidden(OSError):
    pass


class _Resolver(AbstractResolver):
    """Looks names up on a thread of its own, since the event loops' few are shared with the providers."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        look_up = partial(socket.getaddrinfo, host, port, family, socket.SOCK_STREAM)
        return [
            ResolveResult(hostname=host, host=str(at[0]), port=port, family=kind, proto=proto, flags=0)
            for kind, _, proto, _, at in await asyncio.get_running_loop().run_in_executor(
                self._thread, look_up
            )
        ]

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


class WebhookClient:
    """Requests to one target, over connections that are kept between them."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._signers = [Webhook(secret) for secret in target.secrets]
        self._resolver = _Resolver()
        self._session: aiohttp.ClientSession | None = None

    async def post(self, message_id: str, body: bytes, content_type: str = JSON) -> PostResult:
        # The receiver compares this time with its own clock, not with the database's.
        now, began, result = datetime.now(UTC), time.monotonic(), PostResult()
        headers = {
            "Content-Type": content_type,
            "User-Agent": "noticeledger",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(
                each.sign(message_id, now, body.decode()) for each in self._signers
            ),
        }
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                self._connected().post(
                    self.target.url, data=body, headers=headers, allow_redirects=False
                ) as reply,
            ):
                result.status = reply.status
                if not result.ok:
                    result.retry_after = Reply(headers=reply.headers).retry_after
                # Read to the end, if that is near, so that the connection can be used again.
                while reply.content.total_bytes <= _MOST_REPLY_BYTES and await reply.content.readany():
                    pass
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            result.fault = "" if result.status else _in_words(error)
        result.milliseconds = round((time.monotonic() - began) * 1000)
        return result

    async def close(self) -> None:
        if self._session:
            await self._session.close()
        await self._resolver.close()

    def _connected(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    ssl=tls_context(),
                    resolver=self._resolver,
                    socket_factory=self._guarded_socket,
                    keepalive_timeout=IDLE_SECONDS,
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                # Behind a proxy, the guard would see only the proxy's address.
                trust_env=self.target.allowed is None,
            )
        return self._session

    def _guarded_socket(self, about: tuple[Any, ...]) -> socket.socket:
        """Every connection begins here, with the very address that it will be made to."""
        family, kind, protocol, _, (address, *_) = about
        allowed, tls = self.target.allowed, self.target.url.lower().startswith("https:")
        if allowed is not None and (obstacle := guard.refusal(address, tls=tls, allowed=allowed)):
            raise _Forbidden(obstacle)
        return socket.socket(family, kind, protocol)


def _in_words(error: Exception) -> str:
    match error:
        case TimeoutError():
            return f"It did not answer within {TIMEOUT_SECONDS} seconds."
        case aiohttp.ClientConnectorCertificateError():
            return "Its certificate is not trusted, has expired or is for another name."
        case aiohttp.ClientSSLError():
            return "No TLS connection could be agreed with it."
        case aiohttp.ClientConnectorDNSError():
            return "Its name could not be looked up."
        case aiohttp.ClientConnectorError(os_error=_Forbidden() as refusal):
            return str(refusal)
        case aiohttp.ClientConnectorError():
            return "It could not be reached."
        case ValueError():
            return "Its address is not a usable one."
    return "It closed the connection, or answered with something else than HTTP."


def post_once(target: Target, message_id: str, body: bytes, content_type: str = JSON) -> PostResult:
    async def post() -> PostResult:
        poster = WebhookClient(target)
        try:
            return await poster.post(message_id, body, content_type)
        finally:
            await poster.close()

    return asyncio.run(post())
