"""The stand-in for Twilio."""

import base64
import hmac
from collections.abc import Iterable
from datetime import datetime
from email.utils import formatdate
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from aiohttp import web

from notifications.sandbox.protocol import (
    MALFORMED,
    Handler,
    Post,
    Protocol,
    answer,
    basic_credentials,
    new_uuid,
    required,
)
from notifications.sandbox.store import Received, Step

FORM = "application/x-www-form-urlencoded"
STATUSES = {
    "accepted": ("sent", None),
    "deferred": ("sent", None),
    "delivered": ("delivered", None),
    "complaint": ("delivered", None),
    "out-of-office": ("delivered", None),
    "hard-bounce": ("undelivered", 30006),
    "soft-bounce": ("undelivered", 30003),
    "mailbox-full": ("undelivered", 30003),
    "blocked": ("undelivered", 30007),
    "unknown-code": ("failed", 39999),
    "unknown-status": ("partially_delivered", None),
}
ACCOUNT = "/2010-04-01/Accounts/{account}"
MESSAGES = ACCOUNT + "/Messages"


def _error(status: int, code: int, message: str) -> tuple[int, Any]:
    return status, {
        "code": code,
        "message": message,
        "more_info": f"https://www.twilio.com/docs/errors/{code}",
        "status": status,
    }


class Twilio(Protocol):
    name = "twilio"
    errors = {
        MALFORMED: _error(400, 21602, "To, Body and a sender are required."),
        "bad-credentials": _error(401, 20003, "Authenticate"),
        "throttled": _error(429, 20429, "Too many requests"),
        "quota-used-up": _error(429, 63038, "Account exceeded the daily messages limit"),
        "bad-callback": _error(400, 21609, "The StatusCallback URL is not a valid URL."),
        "error-500": _error(500, 20500, "Internal server error"),
        "invalid-recipient": _error(400, 21211, "The 'To' number is not a valid phone number."),
        "opted-out": _error(400, 21610, "Attempt to send to unsubscribed recipient"),
        "not-found": _error(404, 20404, "The requested resource was not found"),
    }

    def routes(self) -> Iterable[tuple[str, str, Handler]]:
        yield "POST", MESSAGES + ".json", self.send
        yield "GET", MESSAGES + ".json", self.listing
        yield "GET", MESSAGES + "/{id}.json", self.lookup
        yield "GET", ACCOUNT + "/IncomingPhoneNumbers.json", self.numbers

    def authorised(self, request: web.Request) -> bool:
        user, password = basic_credentials(request)
        return user == request.match_info["account"] and bool(password)

    def new_id(self) -> str:
        return "SM" + new_uuid().replace("-", "")

    async def send(self, request: web.Request) -> web.Response:
        form = dict(parse_qsl(await request.text())) if request.content_type == FORM else {}
        sender = form.get("From") or form["MessagingServiceSid"]
        required(form["To"], form["Body"])
        message = Received(self.name, self.new_id(), form["To"], form["Body"], sender)
        message.callback_url = form.get("StatusCallback", "").partition("#")[0]
        if message.callback_url and not _can_call(message.callback_url):
            return self.error("bad-callback")
        message.reference = message.callback_url.partition("reference=")[2]
        message.headers = {key: form[key] for key in ("ValidityPeriod",) if key in form}
        return await self.submit(request, message, answer(_record(message) | {"status": "queued"}, 201))

    async def numbers(self, request: web.Request) -> web.Response:
        return answer({"incoming_phone_numbers": [{"phone_number": request.query["PhoneNumber"]}]})

    async def lookup(self, request: web.Request) -> web.Response:
        return await self.fetch(request, _record)

    async def listing(self, request: web.Request) -> web.Response:
        query = request.query
        size, offset = int(query.get("PageSize", 50)), int(query.get("PageToken", "PA0")[2:])
        since = datetime.fromisoformat(query["DateSent>"]).timestamp() if "DateSent>" in query else 0
        candidates = [
            message
            for message in reversed(self.store.find(query.get("To", self.name)))
            if message.created >= since and query.get("From") in (None, message.sender)
        ]

        def render(found: list[Received]) -> web.Response:
            onward = request.rel_url.update_query(PageToken=f"PA{offset + size}")
            return answer(
                {
                    "messages": [_record(message) for message in found[offset : offset + size]],
                    "page_size": size,
                    "next_page_uri": str(onward) if len(found) > offset + size else None,
                }
            )

        return await self.read(
            request, "feed" if since else "search", candidates, render, query.get("To", "")
        )

    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        fields = {"MessageSid": message.id, "From": message.sender, "To": message.to}
        if message.inbound:
            fields |= {"Body": message.text, "SmsStatus": "received"}
        else:
            status, code = STATUSES[step.name]
            fields |= {"MessageStatus": status} | ({"ErrorCode": str(code)} if code else {})
        signed = url + "".join(name + fields[name] for name in sorted(fields))
        signature = base64.b64encode(hmac.digest(secret.encode(), signed.encode(), "sha1")).decode()
        return Post(url, urlencode(fields).encode(), {"Content-Type": FORM, "X-Twilio-Signature": signature})


def _can_call(url: str) -> bool:
    """Twilio calls public addresses only. The sandbox can also call the machine that it runs on."""
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_global or ip_address(host).is_loopback
    except ValueError:
        is_private = "." not in host or "_" in host or host.endswith((".local", ".internal", ".lan"))
        return host == "localhost" or not is_private


def _record(message: Received) -> dict[str, Any]:
    step = message.latest()
    status, code = ("received", None) if message.inbound else STATUSES[step.name]
    created = formatdate(message.created, usegmt=True).replace("GMT", "+0000")
    return {
        "sid": message.id,
        "to": message.to,
        "from": message.sender,
        "body": message.text,
        "direction": "inbound" if message.inbound else "outbound-api",
        "status": status,
        "error_code": code,
        "date_created": created,
        "date_sent": created,
        "date_updated": formatdate(step.at, usegmt=True).replace("GMT", "+0000"),
    }
