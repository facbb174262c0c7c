"""What every HTTP stand-in shares: checking a request, then playing the fault chosen for it."""

import asyncio
import base64
import random
import uuid
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import UTC, datetime
from email.header import decode_header, make_header
from email.utils import parseaddr, quote
from typing import Any, ClassVar, NamedTuple

import orjson
from aiohttp import web

from notifications.sandbox.faults import EMPTY, QUOTA, Fault, Plan
from notifications.sandbox.store import File, Received, Step, Store

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MALFORMED = "malformed"
NOT_TAKEN = (
    "dropped-first",
    "error-500",
    "throttled",
    "bad-credentials",
    "invalid-recipient",
    "opted-out",
    QUOTA,
)
LONGEST_STALL_SECONDS = 600

# What a receiving mail server said.
DIAGNOSTICS = {
    "delivered": "250 2.0.0 OK",
    "deferred": "451 4.7.1 Greylisted, try again later",
    "hard-bounce": "550 5.1.1 User unknown",
    "soft-bounce": "451 4.4.1 Connection timed out",
    "mailbox-full": "552 5.2.2 Mailbox full",
    "blocked": "550 5.7.1 Message rejected as spam",
}


class Post(NamedTuple):
    """A webhook, ready to send."""

    url: str
    body: bytes
    headers: dict[str, str]


def answer(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.Response(
        body=orjson.dumps(data), status=status, content_type="application/json", headers=headers
    )


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new_uuid() -> str:
    return str(uuid.UUID(int=random.getrandbits(128), version=4))


def random_token(size: int) -> str:
    """Random bytes in base64url, without padding."""
    return base64.urlsafe_b64encode(random.randbytes(size)).decode().rstrip("=")


def as_read(header: str) -> str:
    """What a mail program shows: it decodes encoded words, and may take other bytes for Latin-1."""
    return str(make_header(decode_header(header))) if header.isascii() else header.encode().decode("latin-1")


def mailbox_as_read(header: str) -> str:
    name, address = parseaddr(" ".join(header.split()))
    name = as_read(name)
    if set(name) & set('()<>@,;:\\".[]'):
        name = f'"{quote(name)}"'
    return f"{name} <{address}>" if name else address


def basic_credentials(request: web.Request) -> tuple[str, str]:
    scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
    user, _, password = base64.b64decode(encoded).decode().partition(":")
    return (user, password) if scheme == "Basic" else ("", "")


def json_post(url: str, data: Any, sign: Callable[[bytes], dict[str, str]] = lambda body: {}) -> Post:
    body = orjson.dumps(data)
    return Post(url, body, sign(body))


def event_id(message: Received, step: Step) -> str:
    return f"{message.number}-{step.name}-{step.at:.6f}"


def required(*values: Any) -> None:
    if not all(value and isinstance(value, str) for value in values):
        raise ValueError("a required field is missing")


def optional(value: Any) -> str:
    if not isinstance(value, str | None):
        raise ValueError("a field is not a string")
    return value or ""


def attached(
    rows: Iterable[Any], name: str, kind: str, content: str, content_id: Callable[[Any], str]
) -> list[File]:
    """The files in a JSON request, given the provider's keys for their name, type and base64.

    `content_id` reads the id of a row that is inline.
    """
    files = []
    for row in rows:
        required(row[name], row[kind], row[content])
        decoded = base64.b64decode(row[content], validate=True)
        files.append(File(row[name], row[kind], decoded, optional(content_id(row))))
    return files


class Protocol(ABC):
    name: ClassVar[str]
    # Status and body for `malformed`, and for each fault that is an error reply.
    errors: ClassVar[dict[str, tuple[int, Any]]]

    def __init__(self, store: Store) -> None:
        self.store = store
        # Set once the server has its port.
        self.url = ""

    @abstractmethod
    def routes(self) -> Iterable[tuple[str, str, Handler]]: ...

    @abstractmethod
    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        """The signed request that reports this step, if the provider reports it."""

    def authorised(self, request: web.Request) -> bool:
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        return scheme == "Bearer" and bool(key)

    def new_id(self) -> str:
        return new_uuid()

    def throttled(self, seconds: float) -> web.Response:
        """Each provider has its own way to say how long to wait."""
        return self.error("throttled", {"Retry-After": f"{seconds:g}"})

    def guarded(self, handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            try:
                return await handler(request) if self.authorised(request) else self.error("bad-credentials")
            except (ValueError, LookupError, TypeError, AttributeError):
                return self.error(MALFORMED)

        return handle

    def error(self, name: str, headers: Mapping[str, str] | None = None) -> web.Response:
        status, body = self.errors[name]
        return answer(body, status, headers)

    def admit(self, message: Received, plan: Plan) -> None:
        if not (plan.exchange and plan.exchange.name in NOT_TAKEN):
            self.store.take(message, plan)

    async def submit(self, request: web.Request, message: Received, receipt: web.Response) -> web.Response:
        self.store.requests["send"] += 1
        plan = self.store.faults.plan("send", message.to, message.text)
        self.admit(message, plan)
        failure = await self.play(request, plan.exchange)
        return receipt if failure is None else failure

    async def read(
        self,
        request: web.Request,
        operation: str,
        candidates: Iterable[Received | None],
        render: Callable[[list[Received]], web.Response],
        to: str = "",
    ) -> web.Response:
        """Answer a lookup, a search or a feed with those candidates that the index shows.

        Where one call serves two operations, both are named, and it counts as each.
        """
        self.store.requests.update(operation.split())
        known = [message for message in candidates if message and message.protocol == self.name]
        fault = self.store.faults.plan(operation, to or (known[0].to if known else "")).exchange
        if (failure := await self.play(request, fault)) is not None:
            return failure
        return render([] if fault and fault.name == EMPTY else [each for each in known if each.indexed()])

    async def fetch(self, request: web.Request, describe: Callable[[Received], Any]) -> web.Response:
        """Answer a lookup of the message that the path's `id` names."""

        def render(found: list[Received]) -> web.Response:
            return answer(describe(found[0])) if found else self.error("not-found")

        return await self.read(request, "lookup", [self.store.by_id.get(request.match_info["id"])], render)

    def follow_up(self, message_id: str, describe: Callable[[Received], Any]) -> web.Response:
        """Answer a search's fetch of one of its hits, which is no operation of its own."""
        message = self.store.by_id.get(message_id)
        return answer(describe(message)) if message else self.error("not-found")

    async def play(self, request: web.Request, fault: Fault | None) -> web.Response | None:
        """Wait, drop or fail as the fault says. None means that the ordinary reply follows."""
        if self.store.latency:
            await asyncio.sleep(self.store.latency)
        match fault:
            case None | Fault("empty"):
                return None
            case Fault("late-reply") | Fault("stalled", float() | int()):
                await asyncio.sleep(fault.delay)
                return None
            case Fault("took-and-dropped" | "dropped-first" | "stalled"):
                await asyncio.sleep(LONGEST_STALL_SECONDS if fault.name == "stalled" else 0)
                if request.transport:
                    request.transport.abort()
                return web.Response()
            case Fault("throttled", seconds):
                return self.throttled(1 if seconds is None else seconds)
        return self.error("error-500" if fault.name == "took-and-500" else fault.name)
