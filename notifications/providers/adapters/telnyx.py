"""Telnyx Messaging (SMS)."""

import base64
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import Field

from notifications.core.enums import Channel
from notifications.providers import events, outcomes, payloads, web
from notifications.providers.base import (
    Abilities,
    Diagnosis,
    Enquiry,
    Event,
    Feed,
    Level,
    Message,
    MessageRecord,
    Page,
    Report,
    Webhook,
)
from notifications.providers.client import HttpReply
from notifications.providers.outcomes import Outcome
from notifications.providers.payloads import dig, identifier, moment, text
from notifications.providers.setting_types import Secret, TextSender, Word, readable_by, reveal

PAGE_SIZE = 50
# Telnyx may swap any other character for a look-alike, unless told to use UCS-2.
GSM_7 = frozenset(map(chr, range(32, 127))) - {"`"} | set("\n\r\f£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà€")

STATUSES = {
    **dict.fromkeys(("queued", "sending", "sent", "delivery_unconfirmed"), outcomes.ACCEPTED),
    "delivered": outcomes.DELIVERED,
}
FAILED = {
    "sending_failed": outcomes.UNEXPLAINED,
    "delivery_failed": outcomes.UNEXPLAINED,
    "expired": outcomes.GAVE_UP,
}
CODES = {
    "40300": outcomes.UNEXPLAINED,
    **dict.fromkeys(("40001", "40012", "40310"), outcomes.INVALID),
    **dict.fromkeys(("40004", "40005", "40006", "40008", "40014"), outcomes.GAVE_UP),
    **dict.fromkeys(("10011", "40011", "40016", "40018", "40318"), outcomes.THROTTLED),
    **dict.fromkeys(
        ("40002", "40003", "40009", "40015", "40017", "40020", "40302", "40322"), outcomes.BLOCKED
    ),
    **dict.fromkeys(
        ("40010", "40013", "40019", "40305", "40306", "40309", "40315", "40329", "40330"),
        outcomes.SENDER_FAULT,
    ),
    **dict.fromkeys(
        ("10009", "10010", "20002", "20006", "20012", "20013", "20014", "20100"), outcomes.ACCOUNT_REFUSED
    ),
    **dict.fromkeys(("40100", "40312", "40314", "40320", "40321", "40333"), outcomes.ACCOUNT_REFUSED),
}
# Telnyx's pages give some codes several meanings, so an error suppresses only if its words agree.
OPT_OUT_CODES = ("40300", "40008")
OPT_OUT_WORDS = re.compile(
    r"\bSTOP\b|(?i:stop (?:message|keyword)|opt(?:ed)?[ -]?out|unsubscribed|block rule)"
)
INVALID_WORDS = re.compile(r"routable|landline|invalid|not (?:a )?valid", re.IGNORECASE)


def _public_key(encoded: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(base64.b64decode(encoded))


class TelnyxSettings(web.WebSettings):
    api_key: Secret
    sender: TextSender = Field(alias="from")
    messaging_profile_id: Word | None = None
    webhook_public_key: Annotated[
        str, readable_by(_public_key, "copy the account's public key from the portal")
    ] = ""


class Telnyx(web.WebProvider[TelnyxSettings]):
    kind = "telnyx"
    channel = Channel.SMS
    settings_class = TelnyxSettings
    default_url = "https://api.telnyx.com"
    credential_keys = "`api_key`"
    webhook_key = "webhook_public_key"

    @property
    def abilities(self) -> Abilities:
        return self._abilities(
            retention=timedelta(days=10),
            feeds=(Feed.KEYWORDS,),
            webhooks=bool(self.settings.webhook_public_key),
        )

    def _token_headers(self) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {reveal(self.settings.api_key)}"}

    async def _send_one(self, message: Message) -> Report:
        payload = web.present(
            {"from": self.settings.sender},
            messaging_profile_id=self.settings.messaging_profile_id,
            to=message.to,
            text=message.text,
            type="SMS",
            encoding=None if GSM_7.issuperset(message.text) else "ucs2",
            webhook_url=self.settings.webhook_public_key and self._callback_url(message),
        )
        reply = await self.http.post_json("/v2/messages", payload)
        if reply.ok and (message_id := identifier(reply.data, "data", "id")):
            status, when = (
                text(reply.data, "data", "to", 0, "status"),
                moment(reply.data, "data", "received_at"),
            )
            return outcomes.ACCEPTED.report(message_id, status, "", when, reply.body)
        error = dig(reply.data, "errors", 0)
        return web.not_accepted(reply, text(error, "code"), _meaning(error))

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        reply = await self.http.get(f"/v2/messages/{enquiry.external_id}")
        if reply.ok and text(reply.data, "data", "id") == enquiry.external_id:
            found = reply.data["data"]
            record = MessageRecord(
                text(found, "to", 0, "phone_number"),
                text=text(found, "text"),
                reference=_reference(found),
                created=moment(found, "received_at"),
            )
            return web.with_record([_status(found, reply.body)], record)
        return [web.not_found(reply)]

    async def search(self, enquiry: Enquiry) -> list[Report]:
        terms = {"record_type": "messaging", "direction": "outbound", "cld": enquiry.to}
        query = {f"filter[{name}]": value for name, value in terms.items()}
        reply = await self.http.get(
            "/v2/detail_records", query | {"sort": "-created_at", "page[size]": str(PAGE_SIZE)}
        )
        if (found := web.listed(reply, "data")) is None:
            return [web.unanswered(reply)]
        during = [
            row for row in found if enquiry.spans(moment(row, "created_at")) and identifier(row, "uuid")
        ]
        reports = []
        # Detail records hold no text, so each candidate is fetched.
        for row in during[: web.MAX_CANDIDATES]:
            detail = await self.http.get(f"/v2/messages/{row['uuid']}")
            record = dig(detail.data, "data")
            if not detail.ok or not identifier(record, "id"):
                return [web.not_found(detail)]
            same = (text(record, "to", 0, "phone_number"), text(record, "text")) == (enquiry.to, enquiry.text)
            if (reference := _reference(record)) == enquiry.reference or (same and not reference):
                reports.append(_status(record, detail.body))
                reports[-1].inferred = not reference
        return web.or_empty(reports)

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        sweep = self._sweep(cursor)
        number = int(sweep.token or 1)
        query = web.present(
            {
                "created_at[gte]": payloads.stamp(sweep.start),
                "filter[messaging_profile_id]": self.settings.messaging_profile_id,
                "page[number]": number,
                "page[size]": PAGE_SIZE,
            }
        )
        reply = await self.http.get("/v2/messaging_optouts", query)
        if (found := web.listed(reply, "data")) is None:
            return web.failed_page(reply, cursor)
        page = [_opt_out(row) for row in found]
        return sweep.page(page, str(number + 1) if len(found) >= PAGE_SIZE else "", timedelta(hours=1))

    async def _is_genuine(self, webhook: Webhook) -> bool:
        timestamp = webhook.headers.get("telnyx-timestamp", "")
        signature = base64.b64decode(webhook.headers.get("telnyx-signature-ed25519", ""))
        try:
            _public_key(self.settings.webhook_public_key).verify(
                signature, f"{timestamp}|".encode() + webhook.body
            )
        except InvalidSignature:
            return False
        return events.is_fresh(timestamp)

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        event = dig(payloads.parse(webhook.body), "data")
        record = dig(event, "payload")
        if text(event, "event_type") != "message.received":
            return [events.message_event(_status(record, webhook.body), reference=_reference(record))]
        return [
            events.inbound_event(
                identifier(record, "id"),
                text(record, "from", "phone_number"),
                text(record, "text"),
                moment(event, "occurred_at"),
                webhook.body,
                read_as=text(record, "autoresponse_type"),
            )
        ]

    async def _probe(self) -> HttpReply:
        return await self.http.get("/v2/messaging_optouts", {"page[size]": 1})

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        if self._is_reachable and self.settings.webhook_public_key:
            return []
        gap = "Polling finds only Telnyx's own STOP keywords: no START, and no request in other words."
        return [Diagnosis(Level.GAP, f"{gap} Set up webhooks.")]


def _meaning(error: Any) -> Outcome | None:
    code, words = text(error, "code"), f"{text(error, 'title')} {text(error, 'detail')}".strip()
    if code in OPT_OUT_CODES and OPT_OUT_WORDS.search(words):
        return outcomes.OPTED_OUT
    if CODES.get(code) == outcomes.INVALID and words and not INVALID_WORDS.search(words):
        return outcomes.UNEXPLAINED
    return CODES.get(code)


def _status(record: Any, raw: bytes) -> Report:
    status, code = text(record, "to", 0, "status"), text(record, "errors", 0, "code")
    outcome = STATUSES.get(status, outcomes.NO_CHANGE)
    if status in FAILED:
        outcome = outcomes.after_acceptance(_meaning(dig(record, "errors", 0)) or FAILED[status])
    when = moment(record, "completed_at") or moment(record, "sent_at")
    return outcome.report(identifier(record, "id"), status, code, when, raw)


def _reference(record: Any) -> str:
    """From the body, since the signature does not cover the URL that was called."""
    return payloads.reference(text(record, "webhook_url").partition("?reference=")[2])


def _opt_out(row: Any) -> Event:
    number, when = text(row, "to"), moment(row, "created_at")
    keyword, raw = text(row, "keyword"), payloads.dump(row)
    return events.inbound_event(f"{when} {number}", number, keyword, when, raw, read_as="STOP")
