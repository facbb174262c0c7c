"""The stand-in for SendGrid."""

import math
import re
import time
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import orjson
from aiohttp import web
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from notifications.sandbox import keys
from notifications.sandbox.protocol import (
    DIAGNOSTICS,
    MALFORMED,
    Handler,
    Post,
    Protocol,
    answer,
    as_read,
    attached,
    event_id,
    iso,
    json_post,
    optional,
    random_token,
    required,
)
from notifications.sandbox.store import Received, Step

BOUNCES = {
    "hard-bounce": ("bounce", "Invalid Address"),
    "soft-bounce": ("blocked", "Technical"),
    "mailbox-full": ("blocked", "Mailbox Unavailable"),
    "blocked": ("blocked", "Content"),
    "unknown-code": ("bounce", "Unclassified"),
}
EVENTS = {
    "delivered": "delivered",
    "deferred": "deferred",
    "complaint": "spamreport",
    "out-of-office": "delivered",
    "unknown-status": "unlisted",
}
STATUSES = (
    dict.fromkeys(("delivered", "complaint", "out-of-office"), "delivered")
    | {"deferred": "deferred"}
    | {name: "bounced" if kind == "bounce" else kind for name, (kind, _) in BOUNCES.items()}
)
ID_SUFFIX = ".recvd-6b8d5f7c94-x2k7q-1-65A1B2C3-1F.0"


def _error(status: int, message: str, field: str | None = None) -> tuple[int, Any]:
    return status, {"errors": [{"message": message, "field": field, "help": None}]}


class SendGrid(Protocol):
    name = "sendgrid"
    errors = {
        MALFORMED: _error(400, "A required field is missing."),
        "bad-credentials": _error(401, "The provided authorization grant is invalid, expired, or revoked"),
        "quota-used-up": _error(401, "Maximum credits exceeded"),
        "throttled": _error(429, "too many requests"),
        "error-500": _error(500, "internal server error"),
        "invalid-recipient": _error(
            400, "Does not contain a valid address.", "personalizations.0.to.0.email"
        ),
        "opted-out": _error(400, "The recipient is suppressed."),
        "not-found": _error(404, "not found"),
    }

    def routes(self) -> Iterable[tuple[str, str, Handler]]:
        yield "POST", "/v3/mail/send", self.send
        yield "POST", "/v3/logs", self.logs
        yield "GET", "/v3/logs/{id}" + ID_SUFFIX, self.detail
        yield "GET", "/v3/scopes", self.scopes

    def new_id(self) -> str:
        return random_token(16)

    def throttled(self, seconds: float) -> web.Response:
        limit = {"X-RateLimit-Limit": "600", "X-RateLimit-Remaining": "0"}
        return self.error("throttled", limit | {"X-RateLimit-Reset": str(math.ceil(time.time() + seconds))})

    async def scopes(self, request: web.Request) -> web.Response:
        return answer({"scopes": ["mail.send", "messages.read"]})

    async def send(self, request: web.Request) -> web.Response:
        data = orjson.loads(await request.read())
        person, parts = data["personalizations"][0], {part["type"]: part["value"] for part in data["content"]}
        to, sender = person["to"][0]["email"], data["from"]["email"]
        required(to, sender, data["subject"], *parts.values())
        if name := data["from"].get("name"):
            sender = f'"{name}" <{sender}>'
        message = Received(self.name, self.new_id(), to, parts.get("text/plain", ""), sender, data["subject"])
        message.html, message.headers = parts.get("text/html", ""), dict(data.get("headers", {}))
        message.add_files(attached(data.get("attachments", ()), "filename", "type", "content", _content_id))
        for file in message.files:
            if ";" in file.name:
                raise ValueError("a file's name holds a semicolon")
            file.name = as_read(file.name)
        message.reference = optional(person.get("custom_args", {}).get("reference"))
        return await self.submit(
            request, message, web.Response(status=202, headers={"X-Message-Id": message.id})
        )

    async def logs(self, request: web.Request) -> web.Response:
        data = orjson.loads(await request.read())
        query = data.get("query", "")
        to = "".join(re.findall(r'to_email = "(.*?)"', query))
        statuses = re.findall(r"'(\w+)'", query.partition("status IN")[2])
        times = [datetime.fromisoformat(each).timestamp() for each in re.findall(r'TIMESTAMP "(.*?)"', query)]
        start, end = times or (0, time.time())
        pool = self.store.with_problems(self.name) if statuses else self.store.find(to or self.name)
        candidates = [each for each in pool[::-1] if start <= each.created < end + 1]

        def render(found: list[Received]) -> web.Response:
            rows = [row for row in map(_row, found) if not statuses or row["status"] in statuses]
            return answer({"messages": rows[: data["limit"]]})

        return await self.read(request, "feed" if statuses else "search lookup", candidates, render, to)

    async def detail(self, request: web.Request) -> web.Response:
        def describe(message: Received) -> dict[str, Any]:
            events = [_event(message, step) for step in message.history()]
            account = {"api_key_id": "sandbox", "client_ip": "127.0.0.1"}
            return (
                _row(message) | account | {"events": events, "custom_args": {"reference": message.reference}}
            )

        return self.follow_up(request.match_info["id"], describe)

    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        def sign(body: bytes) -> dict[str, str]:
            timestamp, prefix = str(int(time.time())), "X-Twilio-Email-Event-Webhook"
            signature = keys.sendgrid().sign(timestamp.encode() + body, ec.ECDSA(hashes.SHA256()))
            return {f"{prefix}-Timestamp": timestamp, f"{prefix}-Signature": keys.encode(signature)}

        event = _event(message, step)
        if step.name in BOUNCES and any(
            each.name == "delivered" and each.at < step.at for each in message.steps
        ):
            del event["sg_message_id"]  # A delayed bounce has lost its id and our reference.
        else:
            event["reference"] = message.reference
        return json_post(url, [event], sign)


def _row(message: Received) -> dict[str, Any]:
    step = message.latest().name
    return {
        "sg_message_id": message.id + ID_SUFFIX,
        "from_email": message.sender.rpartition("<")[2].rstrip(">"),
        "to_email": message.to,
        "subject": message.subject,
        "status": STATUSES.get(step, "processed"),
        "reason": DIAGNOSTICS.get(step, ""),
        "sg_message_id_created_at": iso(message.created),
    }


def _event(message: Received, step: Step) -> dict[str, Any]:
    event = {
        "event": EVENTS.get(step.name, "bounce"),
        "email": message.to,
        "timestamp": int(step.at),
        "sg_message_id": message.id + ID_SUFFIX,
        "sg_event_id": event_id(message, step),
        "smtp-id": f"<{message.id}@geopod-ismtpd-1>",
    }
    words = DIAGNOSTICS.get(step.name, "")
    if step.name in BOUNCES:
        kind, classification = BOUNCES[step.name]
        return event | {
            "type": kind,
            "bounce_classification": classification,
            "reason": words,
            "status": words[4:9],
        }
    return (
        event | {"response": words, "ip": "127.0.0.1"} | ({"attempt": "1"} if step.name == "deferred" else {})
    )


def _content_id(row: Any) -> str:
    return optional(row["content_id"]) if row.get("disposition") == "inline" else ""
