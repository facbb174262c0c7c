"""Twilio Programmable Messaging (SMS)."""

import base64
import hmac
import time
from datetime import timedelta
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl, urlsplit

import httpx
from pydantic import Field, model_validator

from notifications.core.enums import Channel
from notifications.providers import events, mail, outcomes, payloads, web
from notifications.providers.base import (
    Abilities,
    Diagnosis,
    Enquiry,
    Event,
    Feed,
    Message,
    MessageRecord,
    Page,
    Report,
    Webhook,
)
from notifications.providers.client import HttpReply
from notifications.providers.payloads import identifier, moment, text
from notifications.providers.setting_types import Secret, TextSender, Word, reveal, shaped

MAX_VALIDITY_SECONDS = 36_000
SEARCH_PAGE_SIZE, MAX_SEARCH_PAGES, FEED_PAGE_SIZE = 200, 5, 1000
# By default Twilio retries a callback once, and only if it cannot connect.
CALLBACK_RETRIES = "#rc=3&rp=all"
LANDLINE_OR_NO_ROUTE, INVALID_CALLBACK = "30006", "21609"
CALLBACK_REST_SECONDS = 3600
INBOUND = ("receiving", "received")

STATUSES = {
    **dict.fromkeys(("accepted", "scheduled", "queued", "sending", "sent"), outcomes.ACCEPTED),
    **dict.fromkeys(("delivered", "read"), outcomes.DELIVERED),
}
FAILED = ("undelivered", "failed", "canceled")
CODES = {
    "21610": outcomes.OPTED_OUT,
    **dict.fromkeys(("21635", "30005"), outcomes.WEAK_INVALID),
    INVALID_CALLBACK: outcomes.PASSING_SENDER_FAULT,
    **dict.fromkeys(("14107", "20429", "21611", "30022"), outcomes.THROTTLED),
    **dict.fromkeys(("21211", "21614", LANDLINE_OR_NO_ROUTE), outcomes.INVALID),
    **dict.fromkeys(("30001", "30003", "30008", "30017", "30036"), outcomes.GAVE_UP),
    **dict.fromkeys(("21268", "30004", "30007", "30019", "30450"), outcomes.BLOCKED),
    # The account, its daily limit, or a sender that can reach nobody.
    **dict.fromkeys(
        ("10001", "20003", "20005", "21660", "21701", "21704", "30002", "30037", "63038"),
        outcomes.ACCOUNT_REFUSED,
    ),
    # These may hold for one text or one country only.
    **dict.fromkeys(
        ("21212", "21408", "21602", "21606", "21608", "21612", "21617", "21659", "21703", "30032", "30034"),
        outcomes.SENDER_FAULT,
    ),
}
# Until when each hook URL that Twilio has refused is left out. It outlives the adapters, which are rebuilt often.
_refused_until: dict[str, float] = {}


class TwilioSettings(web.WebSettings):
    account_sid: Annotated[str, shaped(r"AC[A-Za-z0-9]+", 'copy the Account SID, which starts with "AC"')]
    auth_token: Secret
    sender: TextSender | None = Field(default=None, alias="from")
    messaging_service_sid: Word | None = None

    @model_validator(mode="after")
    def _has_sender(self) -> Self:
        if not (self.sender or self.messaging_service_sid):
            raise ValueError('add `from`, such as from = "+12025550100", or `messaging_service_sid`')
        return self


class Twilio(web.WebProvider[TwilioSettings]):
    kind = "twilio"
    channel = Channel.SMS
    settings_class = TwilioSettings
    default_url = "https://api.twilio.com"
    credential_keys = "`account_sid` and `auth_token`"
    webhook_key = "auth_token"

    @property
    def abilities(self) -> Abilities:
        return self._abilities(
            retention=timedelta(days=400),
            feeds=(Feed.STATUS, Feed.KEYWORDS),
            # The signature covers the public URL.
            webhooks=bool(self.public_url),
            expiry=True,
            search_by_reference=False,
        )

    @property
    def _account(self) -> str:
        return f"/2010-04-01/Accounts/{self.settings.account_sid}"

    @property
    def _messages(self) -> str:
        return f"{self._account}/Messages"

    def _auth(self) -> httpx.Auth:
        return httpx.BasicAuth(self.settings.account_sid, reveal(self.settings.auth_token))

    async def _send_one(self, message: Message) -> Report:
        fields = {"To": message.to, "Body": message.text, "SmartEncoded": "false"}
        if self.settings.sender:
            fields["From"] = self.settings.sender
        if self.settings.messaging_service_sid:
            fields |= {"MessagingServiceSid": self.settings.messaging_service_sid, "ShortenUrls": "false"}
        if message.expires_at:
            fields["ValidityPeriod"] = str(mail.seconds_left(message.expires_at, 1, MAX_VALIDITY_SECONDS))
        if (url := self._callback_url(message)) and time.monotonic() >= _refused_until.get(self.hook_url, 0):
            fields["StatusCallback"] = url + CALLBACK_RETRIES
        reply = await self.http.post_form(f"{self._messages}.json", fields)
        if reply.ok and (sid := identifier(reply.data, "sid")):
            created = moment(reply.data, "date_created")
            return outcomes.ACCEPTED.report(sid, text(reply.data, "status"), "", created, reply.body)
        code = text(reply.data, "code")
        if code == INVALID_CALLBACK:  # The retry goes without one, and lookups bring its outcome.
            _refused_until[self.hook_url] = time.monotonic() + CALLBACK_REST_SECONDS
        return web.not_accepted(reply, code, CODES.get(code))

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        reply = await self.http.get(f"{self._messages}/{enquiry.external_id}.json")
        if reply.ok and text(reply.data, "sid") == enquiry.external_id:
            record = MessageRecord(
                text(reply.data, "to"),
                text=text(reply.data, "body"),
                created=moment(reply.data, "date_created"),
            )
            return web.with_record([_status(reply.data, reply.body)], record)
        return [web.not_found(reply)]

    async def search(self, enquiry: Enquiry) -> list[Report]:
        # The date filter is on the time of sending, and would miss a message that is still queued.
        query = {"To": enquiry.to, "PageSize": str(SEARCH_PAGE_SIZE)}
        reports = []
        for _ in range(MAX_SEARCH_PAGES):
            reply = await self.http.get(f"{self._messages}.json", query)
            if (found := web.listed(reply, "messages")) is None:
                return [web.unanswered(reply)]
            reports += [
                _status(row, payloads.dump(row), inferred=True) for row in found if _fits(row, enquiry)
            ]
            if not (onward := _next_page(reply)):
                break
            query |= dict(parse_qsl(onward))
        return web.or_empty(reports)

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        sweep = self._sweep(cursor)
        query = {"PageSize": str(FEED_PAGE_SIZE), "DateSent>": payloads.stamp(sweep.start)}
        if self.settings.sender and not self.settings.messaging_service_sid:
            query["To" if feed is Feed.KEYWORDS else "From"] = self.settings.sender
        reply = await self.http.get(f"{self._messages}.json", query | dict(parse_qsl(sweep.token)))
        if (found := web.listed(reply, "messages")) is None:
            return web.failed_page(reply, cursor)
        if feed is Feed.KEYWORDS:
            page = [_inbound(row) for row in found if text(row, "direction") == "inbound"]
        else:
            sent = [row for row in found if text(row, "direction") == "outbound-api"]
            page = [events.message_event(_status(row, payloads.dump(row))) for row in sent]
        # The list is known to lag, at times by hours, and a missed STOP costs more than a missed status.
        return sweep.page(page, _next_page(reply), timedelta(hours=6 if feed is Feed.KEYWORDS else 0.25))

    async def _is_genuine(self, webhook: Webhook) -> bool:
        fields = "".join(name + value for name, value in sorted(set(_form(webhook.body))))
        key = reveal(self.settings.auth_token).encode()
        url = urlsplit(self.hook_url)._replace(query=webhook.query)
        # Twilio signs the URL now with its port and now without.
        bare_host = url.netloc.removesuffix(f":{url.port}")
        hosts = (bare_host, f"{bare_host}:{url.port or (443 if url.scheme == 'https' else 80)}")
        signed = (url._replace(netloc=host).geturl() + fields for host in hosts)
        digests = (base64.b64encode(hmac.digest(key, each.encode(), "sha1")).decode() for each in signed)
        return any(events.same(webhook.headers.get("x-twilio-signature", ""), digest) for digest in digests)

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        form = dict(_form(webhook.body))
        sid, status, sender = identifier(form, "MessageSid"), text(form, "MessageStatus"), text(form, "From")
        if (status or text(form, "SmsStatus")) in INBOUND or (not status and "Body" in form):
            body, read_as = text(form, "Body"), text(form, "OptOutType")
            return [events.inbound_event(sid, sender, body, None, webhook.body, read_as=read_as)]
        record = {"sid": sid, "status": status, "error_code": form.get("ErrorCode"), "from": sender}
        reference = payloads.reference(dict(parse_qsl(webhook.query)), "reference")
        return [events.message_event(_status(record, webhook.body), reference=reference)]

    async def _probe(self) -> HttpReply:
        return await self.http.get(f"{self._messages}.json", {"PageSize": 1})

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        if not (number := self.settings.sender or "").startswith("+"):
            return []
        read = self.http.get(f"{self._account}/IncomingPhoneNumbers.json", {"PhoneNumber": number})
        owned = web.listed(await self._in_time(read), "incoming_phone_numbers")
        return web.faults(
            {"The account does not own the number in `from`. Give one that it does.": owned == []}
        )


def _status(record: Any, raw: bytes, *, inferred: bool = False) -> Report:
    status, code = text(record, "status"), text(record, "error_code")
    outcome = STATUSES.get(status, outcomes.NO_CHANGE)
    if status in FAILED:
        outcome = outcomes.after_acceptance(CODES.get(code, outcomes.UNEXPLAINED))
        if code == LANDLINE_OR_NO_ROUTE and not text(record, "from").startswith("+"):
            outcome = outcomes.SENDER_FAULT  # A short code cannot reach every carrier.
    report = outcome.report(identifier(record, "sid"), status, code, moment(record, "date_updated"), raw)
    report.inferred = inferred
    return report


def _fits(record: Any, enquiry: Enquiry) -> bool:
    return (
        (text(record, "to"), text(record, "body")) == (enquiry.to, enquiry.text)
        and text(record, "direction") == "outbound-api"
        and bool(identifier(record, "sid"))
        and enquiry.spans(moment(record, "date_created"))
    )


def _inbound(record: Any) -> Event:
    sid, when = identifier(record, "sid"), moment(record, "date_created")
    return events.inbound_event(sid, text(record, "from"), text(record, "body"), when, payloads.dump(record))


def _next_page(reply: HttpReply) -> str:
    """Only the paging fields of the next URL: the rest may hold a number, and a cursor is stored in clear."""
    fields = text(reply.data, "next_page_uri").partition("?")[2].split("&")
    return "&".join(field for field in fields if field.startswith(("Page=", "PageToken=")))


def _form(body: bytes) -> list[tuple[str, str]]:
    return parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
