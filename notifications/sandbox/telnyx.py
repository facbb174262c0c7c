"""The stand-in for Telnyx."""

import time
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import orjson
from aiohttp import web

from notifications.sandbox import keys
from notifications.sandbox.protocol import (
    MALFORMED,
    Handler,
    Post,
    Protocol,
    answer,
    event_id,
    iso,
    json_post,
    optional,
    required,
)
from notifications.sandbox.store import Received, Step

STATUSES = {
    "accepted": "sent",
    "deferred": "sent",
    "delivered": "delivered",
    "complaint": "delivered",
    "out-of-office": "delivered",
    "unknown-status": "unlisted",
}
FAILURES = {
    "hard-bounce": {"code": "40001", "title": "Not routable"},
    "soft-bounce": {"code": "40008", "title": "Undeliverable"},
    "mailbox-full": {"code": "40008", "title": "Undeliverable"},
    "blocked": {"code": "40002", "title": "Blocked as spam - temporary"},
    "unknown-code": {"code": "49999", "title": "Unlisted"},
}


def _error(status: int, code: str, title: str) -> tuple[int, Any]:
    return status, {"errors": [{"code": code, "title": title}]}


class Telnyx(Protocol):
    name = "telnyx"
    errors = {
        MALFORMED: _error(422, "10004", "Missing required parameter"),
        "bad-credentials": _error(401, "10009", "Authentication failed"),
        "throttled": _error(429, "10011", "Too many requests"),
        "quota-used-up": _error(403, "40333", "Messaging profile spend limit reached"),
        "error-500": _error(500, "10007", "Unexpected error"),
        "invalid-recipient": _error(400, "40310", "Invalid 'to' address"),
        "opted-out": _error(403, "40300", "Blocked due to STOP message"),
        "not-found": _error(404, "10005", "Resource not found"),
    }

    def routes(self) -> Iterable[tuple[str, str, Handler]]:
        yield "POST", "/v2/messages", self.send
        yield "GET", "/v2/messages/{id}", self.lookup
        yield "GET", "/v2/detail_records", self.records
        yield "GET", "/v2/messaging_optouts", self.opt_outs

    def throttled(self, seconds: float) -> web.Response:
        return self.error("throttled", {"x-ratelimit-remaining": "0", "x-ratelimit-reset": f"{seconds:g}"})

    async def send(self, request: web.Request) -> web.Response:
        data = orjson.loads(await request.read())
        required(data["to"], data["from"], data["text"])
        message = Received(self.name, self.new_id(), data["to"], data["text"], data["from"])
        message.callback_url = optional(data.get("webhook_url"))
        message.reference = message.callback_url.partition("reference=")[2]
        message.headers = {"encoding": data.get("encoding", "auto")}
        return await self.submit(request, message, answer({"data": _record(message, message.latest())}))

    async def lookup(self, request: web.Request) -> web.Response:
        return await self.fetch(request, lambda message: {"data": _record(message, message.latest())})

    async def records(self, request: web.Request) -> web.Response:
        to, size = request.query["filter[cld]"], int(request.query.get("page[size]", 20))

        def render(found: list[Received]) -> web.Response:
            rows = [
                {"uuid": each.id, "cld": each.to, "created_at": iso(each.created)}
                for each in found[::-1][:size]
            ]
            return answer({"data": rows})

        return await self.read(request, "search", self.store.find(to), render, to)

    async def opt_outs(self, request: web.Request) -> web.Response:
        query = request.query
        since = datetime.fromisoformat(query.get("created_at[gte]", iso(0))).timestamp()
        size, number = int(query.get("page[size]", 20)), int(query.get("page[number]", 1))
        stops = [
            each
            for each in self.store.find(self.name)
            if each.inbound and each.text.strip().upper() == "STOP" and each.created >= since
        ]

        def render(found: list[Received]) -> web.Response:
            page = found[(number - 1) * size : number * size]
            return answer(
                {
                    "data": [
                        {
                            "from": each.to,
                            "to": each.sender,
                            "keyword": "STOP",
                            "created_at": iso(each.created),
                        }
                        for each in page
                    ]
                }
            )

        return await self.read(request, "feed", stops, render)

    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        def sign(body: bytes) -> dict[str, str]:
            timestamp = str(int(time.time()))
            signature = keys.telnyx().sign(f"{timestamp}|".encode() + body)
            return {"telnyx-timestamp": timestamp, "telnyx-signature-ed25519": keys.encode(signature)}

        kind = "message.received" if message.inbound else "message.finalized"
        event = {"id": event_id(message, step), "event_type": kind, "occurred_at": iso(step.at)}
        return json_post(url, {"data": event | {"payload": _record(message, step)}}, sign)


def _record(message: Received, step: Step) -> dict[str, Any]:
    return {
        "id": message.id,
        "direction": "inbound" if message.inbound else "outbound",
        "from": {"phone_number": message.sender},
        "to": [{"phone_number": message.to, "status": STATUSES.get(step.name, "delivery_failed")}],
        "text": message.text,
        "errors": [FAILURES[step.name]] if step.name in FAILURES else [],
        "received_at": iso(message.created),
        "sent_at": iso(step.at),
        "webhook_url": message.callback_url or None,
    }
