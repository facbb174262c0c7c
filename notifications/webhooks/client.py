"""Signs and posts every webhook: events, alerts and seals. A network fault is a result, not an exception."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

import httpx
import orjson
from standardwebhooks import Webhook

from notifications.core import http
from notifications.providers.payloads import seconds_to_wait
from notifications.webhooks import guard

TIMEOUT_SECONDS = 10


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
    """Only a reply's status is kept, since its body is the receiver's and could hold anything."""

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


class WebhookClient:
    """Requests to one target, over connections that are kept between them. Use it on one event loop."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._signers = [Webhook(secret) for secret in target.secrets]
        tls = target.url.lower().startswith("https:")
        check = None if target.allowed is None else partial(guard.refusal, tls=tls, allowed=target.allowed)
        self._client = http.new_client(TIMEOUT_SECONDS, guard=check, status_only=True)

    @cached_property
    def _url(self) -> httpx.URL:
        return httpx.URL(self.target.url)

    async def post(self, message_id: str, body: bytes, content_type: str = http.JSON) -> PostResult:
        # The receiver compares this time with its own clock, not with the database's.
        now, began = datetime.now(UTC), time.monotonic()
        headers = {
            **http.HEADERS,
            "Content-Type": content_type,
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(
                each.sign(message_id, now, body.decode()) for each in self._signers
            ),
        }
        try:
            # Cheaper than `post`, which merges defaults into each request and parses its headers again.
            headers["Host"] = self._url.netloc.decode()
            request = httpx.Request("POST", self._url, headers=headers, stream=httpx.ByteStream(body))
            reply = await self._client.send(request)
        except httpx.TransportError as error:
            result = PostResult(fault=str(error))
        except (httpx.InvalidURL, ValueError):
            result = PostResult(fault="Its address is not a usable one.")
        else:
            result = PostResult(reply.status_code)
            if not result.ok:
                result.retry_after = seconds_to_wait(reply.headers.get("retry-after", ""))
        result.milliseconds = round((time.monotonic() - began) * 1000)
        return result

    async def close(self) -> None:
        await self._client.aclose()


def encode(payload: dict[str, Any]) -> bytes:
    return orjson.dumps(payload, option=orjson.OPT_UTC_Z)


def post_once(target: Target, message_id: str, body: bytes, content_type: str = http.JSON) -> PostResult:
    """Post one message from code that has no event loop."""

    async def post() -> PostResult:
        client = WebhookClient(target)
        try:
            return await client.post(message_id, body, content_type)
        finally:
            await client.close()

    return asyncio.run(post())
