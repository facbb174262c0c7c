"""The stand-in for Resend."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

import orjson
from aiohttp import web
from standardwebhooks import Webhook

from notifications.sandbox.protocol import (
    DIAGNOSTICS,
    MALFORMED,
    Handler,
    Post,
    Protocol,
    answer,
    attached,
    event_id,
    iso,
    json_post,
    optional,
    required,
)
from notifications.sandbox.ses import BOUNCES
from notifications.sandbox.store import Received, Step

EVENTS = {
    "accepted": "sent",
    "delivered": "delivered",
    "deferred": "delivery_delayed",
    "complaint": "complained",
    "unknown-status": "unlisted",
}
LISTED = {"hard-bounce": "bounce", "complaint": "complaint"}


def _error(status: int, name: str, message: str) -> tuple[int, Any]:
    return status, {"statusCode": status, "name": name, "message": message}


class Resend(Protocol):
    name = "resend"
    errors = {
        MALFORMED: _error(422, "missing_required_field", "A required field is missing."),
        "bad-credentials": _error(403, "invalid_api_key", "API key is invalid"),
        "throttled": _error(429, "rate_limit_exceeded", "Too many requests."),
        "quota-used-up": _error(
            429, "daily_quota_exceeded", "You have reached your daily email sending quota."
        ),
        "error-500": _error(500, "internal_server_error", "An unexpected error occurred."),
        "invalid-recipient": _error(422, "validation_error", "Invalid `to` field."),
        "opted-out": _error(422, "validation_error", "The recipient is suppressed."),
        "not-found": _error(404, "not_found", "Not found"),
        "key-reused": _error(409, "invalid_idempotent_request", "This key was used with another payload."),
    }

    def routes(self) -> Iterable[tuple[str, str, Handler]]:
        yield "POST", "/emails", self.send
        yield "GET", "/emails", self.listing
        yield "GET", "/emails/{id}", self.lookup
        yield "GET", "/suppressions", self.suppressions
        yield "GET", "/suppressions/{address}", self.suppression
        yield "GET", "/domains", self.domains

    def throttled(self, seconds: float) -> web.Response:
        waits = dict.fromkeys(("retry-after", "ratelimit-reset"), f"{seconds:g}")
        return self.error("throttled", {"ratelimit-limit": "2", "ratelimit-remaining": "0"} | waits)

    async def domains(self, request: web.Request) -> web.Response:
        domain = {"id": self.new_id(), "name": "example.com", "open_tracking": False, "click_tracking": False}
        return answer({"object": "list", "has_more": False, "data": [domain]})

    async def send(self, request: web.Request) -> web.Response:
        body = await request.read()
        data = orjson.loads(body)
        to = data["to"] if isinstance(data["to"], str) else data["to"][0]
        text, html = optional(data.get("text")), optional(data.get("html"))
        required(to, data["from"], data["subject"], text or html)
        reference = optional({tag["name"]: tag["value"] for tag in data.get("tags", ())}.get("reference"))
        key = request.headers.get("Idempotency-Key")
        for earlier in self.store.find(reference) if key else ():
            if earlier.replay and earlier.replay[0] == key:
                self.store.requests["send"] += 1
                return (
                    answer({"id": earlier.id})
                    if earlier.replay[1] == hash(body)
                    else self.error("key-reused")
                )
        message = Received(
            self.name,
            self.new_id(),
            to,
            text,
            data["from"],
            data["subject"],
            html,
            reference,
            dict(data.get("headers", {})),
        )
        message.add_files(
            attached(data.get("attachments", ()), "filename", "content_type", "content", _content_id)
        )
        message.replay = (key, hash(body)) if key else None
        return await self.submit(request, message, answer({"id": message.id}))

    async def lookup(self, request: web.Request) -> web.Response:
        def describe(message: Received) -> dict[str, Any]:
            return _row(message) | {
                "text": message.text,
                "tags": [{"name": "reference", "value": message.reference}],
            }

        return await self.fetch(request, describe)

    async def listing(self, request: web.Request) -> web.Response:
        return await self.read(
            request, "search feed", self.store.find(self.name), lambda found: _page(request, found, _row)
        )

    async def suppressions(self, request: web.Request) -> web.Response:
        listed = [each for each in self.store.with_problems(self.name) if each.latest().name in LISTED]
        return await self.read(request, "feed", listed, lambda found: _page(request, found, _entry))

    async def suppression(self, request: web.Request) -> web.Response:
        listed = [
            each for each in self.store.find(request.match_info["address"]) if each.latest().name in LISTED
        ]
        return self.follow_up(listed[-1].id if listed else "", _entry)

    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        def sign(body: bytes) -> dict[str, str]:
            now, name = datetime.now(UTC), event_id(message, step)
            signature = Webhook(secret).sign(name, now, body.decode())
            return {"svix-id": name, "svix-timestamp": str(int(now.timestamp())), "svix-signature": signature}

        data: dict[str, Any] = {
            "email_id": message.id,
            "to": [message.to],
            "tags": {"reference": message.reference},
        }
        if step.name in BOUNCES:
            kind, subtype = BOUNCES[step.name]
            data["bounce"] = {
                "type": kind,
                "subType": subtype,
                "diagnosticCode": [DIAGNOSTICS.get(step.name)],
            }
        kind = f"email.{EVENTS.get(step.name, 'bounced')}"
        return json_post(url, {"type": kind, "created_at": iso(step.at), "data": data}, sign)


def _page(request: web.Request, found: list[Received], describe: Callable[[Received], Any]) -> web.Response:
    newest, size, after = found[::-1], int(request.query.get("limit", 20)), request.query.get("after")
    start = [message.id for message in newest].index(after) + 1 if after else 0
    rows = [describe(message) for message in newest[start : start + size]]
    return answer({"object": "list", "has_more": len(newest) > start + size, "data": rows})


def _content_id(row: Any) -> str:
    return optional(row.get("content_id"))


def _row(message: Received) -> dict[str, Any]:
    return {
        "id": message.id,
        "to": [message.to],
        "from": message.sender,
        "subject": message.subject,
        "created_at": iso(message.created).replace("T", " ").replace("Z", "+00"),
        "last_event": EVENTS.get(message.latest().name, "bounced"),
    }


def _entry(message: Received) -> dict[str, Any]:
    step = message.latest()
    return {
        "id": message.id,
        "email": message.to,
        "origin": LISTED[step.name],
        "source_id": message.id,
        "created_at": iso(step.at),
    }
