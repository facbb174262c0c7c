"""The stand-in for Postmark."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import orjson
from aiohttp import encode_basic_auth, web

from notifications.sandbox.protocol import (
    DIAGNOSTICS,
    MALFORMED,
    Handler,
    Post,
    Protocol,
    answer,
    attached,
    new_uuid,
    optional,
    required,
)
from notifications.sandbox.store import Received, Step

BOUNCES = {
    "hard-bounce": ("HardBounce", 1),
    "soft-bounce": ("SoftBounce", 4096),
    "mailbox-full": ("SoftBounce", 4096),
    "blocked": ("SpamNotification", 512),
    "complaint": ("SpamComplaint", 100001),
    "unknown-code": ("Unlisted", 999999),
    "out-of-office": ("AutoResponder", 64),
}
EVENTS = {"delivered": "Delivered", "deferred": "Transient", "unknown-status": "Unlisted"}
# A bounce's id packs its message's number and its place in that message's history.
STEPS_PER_MESSAGE = 1000
ITEM_FAULTS = ("invalid-recipient", "opted-out")
# Every server has this stream. Any other name is taken for a transactional one.
BROADCAST = "broadcast"
ZONE = ZoneInfo("America/New_York")
UNSUBSCRIBE_URL = "https://subscriptions.sandbox.invalid/unsubscribe"


def _error(status: int, code: int, message: str) -> tuple[int, Any]:
    return status, {"ErrorCode": code, "Message": message}


class Postmark(Protocol):
    name = "postmark"
    errors = {
        MALFORMED: _error(422, 300, "Invalid email request."),
        "bad-credentials": _error(401, 10, "Request does not contain a valid Server token."),
        "quota-used-up": _error(422, 405, "Not allowed to send: you have run out of credits."),
        "throttled": _error(429, 429, "Rate limit exceeded."),
        "error-500": _error(500, 101, "Internal server error."),
        "invalid-recipient": _error(422, 300, "Invalid 'To' address."),
        "opted-out": _error(422, 406, "You tried to send to a recipient that has been marked as inactive."),
        "not-found": _error(422, 701, "This message was not found."),
    }

    def routes(self) -> Iterable[tuple[str, str, Handler]]:
        yield "POST", "/email", self.send
        yield "POST", "/email/batch", self.send_batch
        yield "GET", "/messages/outbound", self.search
        yield "GET", "/messages/outbound/{id}/details", self.lookup
        yield "GET", "/bounces", self.bounces
        yield "GET", "/bounces/{id}", self.bounce
        yield "GET", "/server", self.server
        yield "GET", "/message-streams/{id}", self.stream

    def authorised(self, request: web.Request) -> bool:
        return bool(request.headers.get("X-Postmark-Server-Token"))

    def _message(self, data: Any) -> Received:
        text, html = optional(data.get("TextBody")), optional(data.get("HtmlBody"))
        required(data["From"], data["To"], text or html)
        if data.get("MessageStream") == BROADCAST:
            text = text and f"{text}\n\nUnsubscribe: {UNSUBSCRIBE_URL}"
            html = html and f'{html}<p><a href="{UNSUBSCRIBE_URL}">Unsubscribe</a></p>'
        headers = {header["Name"]: header["Value"] for header in data.get("Headers", ())}
        if "ReplyTo" in data:
            headers["Reply-To"] = data["ReplyTo"]
        subject, reference = (
            optional(data.get("Subject")),
            optional(data.get("Metadata", {}).get("reference")),
        )
        message = Received(
            self.name, new_uuid(), data["To"], text, data["From"], subject, html, reference, headers
        )
        message.add_files(
            attached(data.get("Attachments", ()), "Name", "ContentType", "Content", _content_id)
        )
        return message

    async def send(self, request: web.Request) -> web.Response:
        message = self._message(orjson.loads(await request.read()))
        return await self.submit(request, message, answer(_receipt(message)))

    async def send_batch(self, request: web.Request) -> web.Response:
        """Refusals of an address are per item. Any other fault spoils the reply for the whole batch."""
        messages = [self._message(item) for item in orjson.loads(await request.read())]
        self.store.requests["send"] += 1
        plans = [self.store.faults.plan("send", message.to, message.text) for message in messages]
        shared = next((p.exchange for p in plans if p.exchange and p.exchange.name not in ITEM_FAULTS), None)
        results = []
        for message, plan in zip(messages, plans, strict=True):
            if plan.exchange and plan.exchange.name in ITEM_FAULTS:
                results.append(self.errors[plan.exchange.name][1])
                continue
            plan.exchange = shared
            self.admit(message, plan)
            results.append(_receipt(message))
        failure = await self.play(request, shared)
        return answer(results) if failure is None else failure

    async def lookup(self, request: web.Request) -> web.Response:
        def describe(message: Received) -> dict[str, Any]:
            events = [_event(message, step) for step in message.history()]
            return _summary(message) | {"TextBody": message.text, "MessageEvents": events}

        return await self.fetch(request, describe)

    async def search(self, request: web.Request) -> web.Response:
        page = _page(request)
        candidates = self.store.find(request.query.get("metadata_reference") or request.query["recipient"])

        def render(found: list[Received]) -> web.Response:
            return answer(
                {"TotalCount": len(found), "Messages": [_summary(each) for each in found[::-1][page]]}
            )

        return await self.read(request, "search", candidates, render)

    async def bounces(self, request: web.Request) -> web.Response:
        page = _page(request)
        start, end = (
            datetime.fromisoformat(request.query[key]).replace(tzinfo=ZONE).timestamp()
            for key in ("fromdate", "todate")
        )

        def render(found: list[Received]) -> web.Response:
            steps = [(each, step) for each in found[::-1] for step in each.history() if step.name in BOUNCES]
            rows = [_bounce(each, step) for each, step in steps if start <= step.at < end + 1]
            return answer({"TotalCount": len(rows), "Bounces": rows[page]})

        return await self.read(request, "feed", self.store.with_problems(self.name), render)

    async def bounce(self, request: web.Request) -> web.Response:
        number, position = divmod(int(request.match_info["id"]), STEPS_PER_MESSAGE)
        message = self.store.by_number[number]
        return answer(_bounce(message, message.steps[position]))

    async def server(self, request: web.Request) -> web.Response:
        return answer({"ID": 1, "Name": "Sandbox", "TrackOpens": False, "DeliveryType": "Live"})

    async def stream(self, request: web.Request) -> web.Response:
        name = request.match_info["id"]
        kind, handling = ("Broadcasts", "Postmark") if name == BROADCAST else ("Transactional", "None")
        managed = {"SubscriptionManagementConfiguration": {"UnsubscribeHandlingType": handling}}
        return answer({"ID": name, "MessageStreamType": kind, "ArchivedAt": None} | managed)

    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        if step.name in BOUNCES:
            data = _bounce(message, step)
        elif step.name == "delivered":
            data = {"RecordType": "Delivery", "Recipient": message.to, "DeliveredAt": _stamp(step.at)}
        else:
            return None
        data |= {"MessageID": message.id, "Metadata": {"reference": message.reference}}
        return Post(url, orjson.dumps(data), {"Authorization": encode_basic_auth("postmark", secret)})


def _stamp(at: float) -> str:
    """Postmark writes its own local time, with seven digits of a second."""
    text = datetime.fromtimestamp(at, ZONE).isoformat(timespec="microseconds")
    return f"{text[:-6]}0{text[-6:]}"


def _page(request: web.Request) -> slice:
    offset = int(request.query["offset"])
    return slice(offset, offset + int(request.query["count"]))


def _content_id(row: Any) -> str:
    return optional(row.get("ContentID")).removeprefix("cid:")


def _receipt(message: Received) -> dict[str, Any]:
    when = _stamp(message.created)
    return {"To": message.to, "SubmittedAt": when, "MessageID": message.id, "ErrorCode": 0, "Message": "OK"}


def _summary(message: Received) -> dict[str, Any]:
    return {
        "MessageID": message.id,
        "Recipients": [message.to],
        "From": message.sender,
        "Subject": message.subject,
        "ReceivedAt": _stamp(message.created),
        "Status": "Sent",
        "Metadata": {"reference": message.reference},
    }


def _event(message: Received, step: Step) -> dict[str, Any]:
    if step.name in BOUNCES:
        details = {"BounceID": str(_bounce(message, step)["ID"])}
    else:
        details = {"DeliveryMessage": DIAGNOSTICS.get(step.name, "")}
    kind = EVENTS.get(step.name, "Bounced")
    return {"Recipient": message.to, "Type": kind, "ReceivedAt": _stamp(step.at), "Details": details}


def _bounce(message: Received, step: Step) -> dict[str, Any]:
    kind, code = BOUNCES[step.name]
    return {
        "RecordType": "SpamComplaint" if step.name == "complaint" else "Bounce",
        "ID": message.number * STEPS_PER_MESSAGE + message.steps.index(step),
        "Type": kind,
        "TypeCode": code,
        "MessageID": message.id,
        "Email": message.to,
        "BouncedAt": _stamp(step.at),
        "Details": DIAGNOSTICS.get(step.name, ""),
    }
