"""The stand-in for Mailgun."""

import hmac
import secrets
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from typing import Any

import orjson
from aiohttp import web

from notifications.sandbox.protocol import (
    DIAGNOSTICS,
    MALFORMED,
    Handler,
    Post,
    Protocol,
    answer,
    basic_credentials,
    event_id,
    iso,
    json_post,
    optional,
    required,
)
from notifications.sandbox.store import File, Received, Step

EVENTS = {
    "accepted": "accepted",
    "delivered": "delivered",
    "complaint": "complained",
    "out-of-office": "delivered",
    "unknown-status": "unlisted",
}
REASONS = {"soft-bounce": "old", "deferred": "generic", "unknown-code": "unlisted"}
# As on the longest plan.
RETENTION_DAYS = 30


class Mailgun(Protocol):
    name = "mailgun"
    errors = {
        MALFORMED: (400, {"message": "A required parameter is missing."}),
        "bad-credentials": (401, "Forbidden"),
        "throttled": (
            429,
            {"message": "Domain is not allowed to send: account-requests-per-sec limit exceeded"},
        ),
        "quota-used-up": (
            429,
            {"message": "Domain is not allowed to send: daily request limit (100) exceeded"},
        ),
        "too-old": (400, {"message": "The start is beyond the retention of your plan."}),
        "error-500": (500, {"message": "Internal Server Error"}),
        "invalid-recipient": (
            400,
            {"message": "to parameter is not a valid address. please check documentation"},
        ),
        "opted-out": (400, {"message": "The recipient is suppressed."}),
    }

    def routes(self) -> Iterable[tuple[str, str, Handler]]:
        yield "POST", "/v3/{domain}/messages", self.send
        yield "POST", "/v1/analytics/logs", self.logs
        yield "GET", "/v4/domains/{domain}", self.domain
        yield "GET", "/v3/domains/{domain}/tracking", self.tracking

    def new_id(self) -> str:
        return f"{time.strftime('%Y%m%d%H%M%S', time.gmtime())}.{secrets.token_hex(8)}"

    def throttled(self, seconds: float) -> web.Response:
        limit = {"X-RateLimit-Limit": "300", "X-RateLimit-Remaining": "0"}
        return self.error("throttled", limit | {"X-RateLimit-Reset": f"{(time.time() + seconds) * 1000:.0f}"})

    async def domain(self, request: web.Request) -> web.Response:
        return answer({"domain": {"name": request.match_info["domain"], "state": "active"}})

    async def tracking(self, request: web.Request) -> web.Response:
        return answer({"tracking": {kind: {"active": False} for kind in ("click", "open", "unsubscribe")}})

    def authorised(self, request: web.Request) -> bool:
        user, password = basic_credentials(request)
        return user == "api" and bool(password)

    async def send(self, request: web.Request) -> web.Response:
        form, files = await _form(request)
        text, html = form.get("text", ""), form.get("html", "")
        required(form["from"], form["to"], form["subject"], text or html)
        message_id = (
            form.get("h:Message-Id", "").strip("<>") or f"{self.new_id()}@{request.match_info['domain']}"
        )
        headers = {name.removeprefix("h:"): value for name, value in form.items() if name[:2] in ("h:", "o:")}
        message = Received(
            self.name,
            message_id,
            form["to"],
            text,
            form["from"],
            form["subject"],
            html,
            form.get("v:reference", ""),
            headers,
        )
        message.add_files(files)
        return await self.submit(
            request, message, answer({"id": f"<{message_id}>", "message": "Queued. Thank you."})
        )

    async def logs(self, request: web.Request) -> web.Response:
        data = orjson.loads(await request.read())
        wanted = {term["attribute"]: term["values"][0]["value"] for term in data["filter"]["AND"]}.get(
            "message_id"
        )
        start, end = (parsedate_to_datetime(data[key]).timestamp() for key in ("start", "end"))
        if start < time.time() - RETENTION_DAYS * 86_400:
            return self.error("too-old")
        offset, size = int(data["pagination"].get("token", 0)), data["pagination"]["limit"]

        def render(found: list[Received]) -> web.Response:
            steps = [
                (message, step)
                for message in found
                for step in (Step("accepted", message.created), *message.history())
                if start <= step.at < end + 1 and ("events" not in data or _kind(step) in data["events"])
            ][::-1]
            items = [_item(*each) for each in steps[offset : offset + size]]
            for item in items:
                item["@timestamp"] = iso(item.pop("timestamp"))
                item["user-variables"] = orjson.dumps(item["user-variables"]).decode()
            paging = {"next": str(offset + size)} if len(steps) > offset + size else {}
            return answer({"start": data["start"], "end": data["end"], "items": items, "pagination": paging})

        if wanted:
            return await self.read(request, "lookup search", [self.store.by_id.get(wanted)], render)
        return await self.read(request, "feed", self.store.find(self.name), render)

    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        timestamp, token = str(int(time.time())), secrets.token_hex(25)
        signature = hmac.digest(secret.encode(), (timestamp + token).encode(), "sha256").hex()
        block = {"timestamp": timestamp, "token": token, "signature": signature}
        return json_post(url, {"signature": block, "event-data": _item(message, step)})


async def _form(request: web.Request) -> tuple[dict[str, str], list[File]]:
    """aiohttp's multipart reader takes over a millisecond for a mail, which would hide the adapter's speed."""
    if request.content_type != "multipart/form-data":
        return {name: optional(value) for name, value in (await request.post()).items()}, []
    boundary = request.headers["Content-Type"].partition("boundary=")[2].strip('"')
    fields, files = {}, []
    for part in (b"\r\n" + await request.read()).split(f"\r\n--{boundary}".encode())[1:-1]:
        raw_head, _, value = part.partition(b"\r\n\r\n")
        head = raw_head.decode()
        if (name := _parameter(head, "name")) in ("attachment", "inline"):
            kind = head.partition("Content-Type: ")[2].partition("\r\n")[0]
            file_name = _parameter(head, "filename")
            files.append(File(file_name, kind, value, file_name if name == "inline" else ""))
        else:
            fields[name] = value.decode()
    return fields, files


def _parameter(head: str, name: str) -> str:
    return head.partition(f' {name}="')[2].partition('"')[0]


def _kind(step: Step) -> str:
    return EVENTS.get(step.name, "failed")


def _item(message: Received, step: Step) -> dict[str, Any]:
    item = {
        "id": event_id(message, step),
        "event": _kind(step),
        "timestamp": step.at,
        "domain": {"name": message.id.rpartition("@")[2]},
        "recipient": message.to,
        "message": {"headers": {"message-id": message.id, "to": message.to, "subject": message.subject}},
        "user-variables": {"reference": message.reference},
    }
    if words := DIAGNOSTICS.get(step.name):
        item["delivery-status"] = {"code": int(words[:3]), "enhanced-code": words[4:9], "message": words[10:]}
    if item["event"] == "failed":
        item["severity"] = "temporary" if step.name == "deferred" else "permanent"
        item["reason"] = REASONS.get(step.name, "bounce")
    return item
