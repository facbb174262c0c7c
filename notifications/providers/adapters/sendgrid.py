"""Twilio SendGrid (email), read back through its Email Logs API."""

import base64
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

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
from notifications.providers.outcomes import Outcome
from notifications.providers.payloads import identifier, moment, rows, text
from notifications.providers.setting_types import Secret, readable_by, reveal

PAGE_SIZE = 1000
CLOCK_SKEW = timedelta(minutes=1)
NO_TRACKING = {
    name: {"enable": False} for name in ("open_tracking", "subscription_tracking", "ganalytics")
} | {"click_tracking": {"enable": False, "enable_text": False}}
EVENTS = {
    **dict.fromkeys(("received", "processed"), outcomes.ACCEPTED),
    "deferred": outcomes.DEFERRED,
    "delivered": outcomes.DELIVERED,
    "spamreport": outcomes.COMPLAINED,
    **dict.fromkeys(("unsubscribe", "group_unsubscribe"), outcomes.UNSUBSCRIBED),
}
CLASSIFICATIONS = {
    "Invalid Address": outcomes.INVALID,
    **dict.fromkeys(("Content", "Reputation"), outcomes.BLOCKED),
    **dict.fromkeys(("Mailbox Unavailable", "Frequency or Volume Too High"), outcomes.GAVE_UP),
}
DROPS = {
    "Invalid": outcomes.INVALID,
    "Spam Content": outcomes.BLOCKED,
    **dict.fromkeys(
        ("Bounced Address", "Unsubscribed Address", "Spam Reporting Address"), outcomes.ON_PROVIDER_LIST
    ),
    **dict.fromkeys(("Invalid SMTPAPI header", "Recipient List over Package Quota"), outcomes.SENDER_FAULT),
}


def _public_key(encoded: str) -> ec.EllipticCurvePublicKey:
    key = serialization.load_der_public_key(base64.b64decode(encoded))
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise ValueError("not an ECDSA key")
    return key


class SendGridSettings(web.WebSettings):
    api_key: Secret
    webhook_public_key: Annotated[
        str, readable_by(_public_key, "copy the Signed Event Webhook's verification key")
    ] = ""


class SendGrid(web.WebProvider[SendGridSettings]):
    kind = "sendgrid"
    channel = Channel.EMAIL
    settings_class = SendGridSettings
    default_url = "https://api.sendgrid.com"
    credential_keys = "`api_key` (and `base_url` for an EU subuser)"
    webhook_key = "webhook_public_key"
    largest_mail = 30_000_000

    @property
    def abilities(self) -> Abilities:
        return self._abilities(
            retention=timedelta(days=30),
            lookup_needs_recipient=True,
            feeds=(Feed.BOUNCES,),
            webhooks=bool(self.settings.webhook_public_key),
        )

    def _token_headers(self) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {reveal(self.settings.api_key)}"}

    async def _send_one(self, message: Message) -> Report:
        parts = {"text/plain": message.text, "text/html": message.html}
        payload = web.present(
            {"from": _mailbox(message.sender)},
            personalizations=[
                {"to": [{"email": message.to}], "custom_args": {"reference": message.reference}}
            ],
            reply_to=_mailbox(message.reply_to),
            subject=message.subject,
            content=[{"type": kind, "value": part} for kind, part in parts.items() if part],
            headers=mail.extra_headers(message),
            attachments=[
                {"filename": _file_name(file.name), "type": file.type, "content": mail.as_base64(file)}
                for file in message.attachments
            ],
            tracking_settings=NO_TRACKING,
            mail_settings={"footer": {"enable": False}},
        )
        for image in message.images:
            payload.setdefault("attachments", []).append(
                {
                    "filename": image.name,
                    "type": image.type,
                    "content": image.as_base64,
                    "disposition": "inline",
                    "content_id": image.content_id,
                }
            )
        reply = await self.http.post_json("/v3/mail/send", payload)
        if reply.ok and (message_id := identifier(reply.headers.get("x-message-id"))):
            return outcomes.ACCEPTED.report(message_id, f"http-{reply.status}", raw=reply.body)
        field = text(reply.data, "errors", 0, "field")
        meaning = outcomes.INVALID if field == "personalizations.0.to.0.email" else outcomes.SENDER_FAULT
        # A 403 that names `from` is about one sender, not the account.
        return web.not_accepted(reply, field, meaning if field and reply.status != 401 else None)

    def own_id(self, shown: str) -> str:
        return shown.partition(".")[0]

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        """The logs know a message by a longer id than a send gives, so a lookup starts with a search."""
        return await self._trace(enquiry)

    async def search(self, enquiry: Enquiry) -> list[Report]:
        return await self._trace(enquiry)

    async def _trace(self, enquiry: Enquiry) -> list[Report]:
        quotable = enquiry.to and not {'"', "\\"} & set(enquiry.to)
        start = self._within_retention(enquiry.sent_at - CLOCK_SKEW)
        end = max(enquiry.lease_until + CLOCK_SKEW, start)
        reply = await self._logs(start, end, f'to_email = "{enquiry.to}"' if quotable else "")
        if (found := web.listed(reply, "messages")) is None:
            return [web.unanswered(reply)]
        hits = [row for row in found if _message_id(row) and enquiry.external_id in ("", _message_id(row))]
        reports = []
        for row in hits[: web.MAX_CANDIDATES]:
            detail = await self.http.get(f"/v3/logs/{identifier(row, 'sg_message_id')}")
            if not detail.ok or not _message_id(detail.data):
                return [web.not_found(detail)]
            held = outcomes.ACCEPTED.report(_message_id(row), "processed", raw=payloads.dump(row))
            if enquiry.external_id:
                history = rows(detail.data, "events")
                record = MessageRecord(
                    text(row, "to_email"),
                    text(row, "subject"),
                    reference=payloads.reference(detail.data, "custom_args", "reference"),
                    created=moment(row, "sg_message_id_created_at"),
                )
                return web.with_record(
                    [_report(each, enquiry.external_id) for each in history] or [held], record
                )
            if text(detail.data, "custom_args", "reference") == enquiry.reference:
                reports.append(held)
        return web.or_empty(reports)

    async def _logs(self, start: datetime, end: datetime, condition: str) -> HttpReply:
        created = "sg_message_id_created_at"
        terms = [
            f'{created} >= TIMESTAMP "{payloads.stamp(start)}"',
            f'{created} <= TIMESTAMP "{payloads.stamp(end)}"',
            condition,
        ]
        return await self.http.post_json(
            "/v3/logs", {"query": " AND ".join(filter(None, terms)), "limit": PAGE_SIZE}
        )

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        sweep = self._sweep(cursor)
        reply = await self._logs(sweep.start, sweep.end, "status IN ('bounced', 'blocked', 'dropped')")
        if (found := web.listed(reply, "messages")) is None:
            return web.failed_page(reply, cursor)
        page = [events.message_event(_report(row, _message_id(row))) for row in found]
        if len(found) >= PAGE_SIZE:
            return sweep.page_before(page, moment(found[-1], "sg_message_id_created_at"))
        # The filter is on when a message was sent, and SendGrid keeps trying for three days.
        return sweep.page(page, "", timedelta(days=3))

    async def _is_genuine(self, webhook: Webhook) -> bool:
        signature, timestamp = (
            webhook.headers.get(f"x-twilio-email-event-webhook-{name}", "")
            for name in ("signature", "timestamp")
        )
        try:
            _public_key(self.settings.webhook_public_key).verify(
                base64.b64decode(signature), timestamp.encode() + webhook.body, ec.ECDSA(hashes.SHA256())
            )
        except InvalidSignature:
            return False
        return True

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        batch = payloads.parse(webhook.body)
        if not rows(batch) or not payloads.dump(batch):
            return [events.unparsed(webhook.body)]
        return [_event(item) for item in batch]

    async def _probe(self) -> HttpReply:
        return await self.http.post_json("/v3/logs", {"limit": 1})

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        scopes = web.listed(await self._in_time(self.http.get("/v3/scopes")), "scopes")
        may_not_send = scopes is not None and "mail.send" not in scopes
        return web.faults({"The key may not send. Give it the Mail Send permission.": may_not_send})


def _mailbox(mailbox: str) -> dict[str, str]:
    name, address = mail.split_mailbox(mailbox)
    return web.present(email=address, name=name)


def _file_name(name: str) -> str:
    """SendGrid copies a name into the header as it is, and refuses one with a semicolon."""
    return name if mail.is_plain(name) and ";" not in name else mail.encoded_words(name)


def _message_id(record: Any) -> str:
    """The id that a send gave. Some drops have only the rest, which names one of SendGrid's servers."""
    first = identifier(record, "sg_message_id").partition(".")[0]
    return "" if first.startswith(("filter", "recvd-")) else first


def _id_in_smtp_id(event: Any) -> str:
    """For a delayed bounce. The Message-ID usually starts with the id, but our reference is the safer tie."""
    found = re.match(r"<?([A-Za-z0-9_-]{22})@", text(event, "smtp-id"))
    return found[1] if found and not payloads.reference(event, "reference") else ""


def _event(item: Any) -> Event:
    return events.message_event(
        _report(item, _message_id(item) or _id_in_smtp_id(item)),
        reference=payloads.reference(item, "reference"),
        address=text(item, "email"),
        event_id=text(item, "sg_event_id"),
        may_be_delayed=text(item, "event") == "bounce",
    )


def _report(record: Any, message_id: str) -> Report:
    """An event, or a row of the logs, which has a status in place of an event's name."""
    kind = text(record, "event") or text(record, "status")
    code = text(record, "status") if kind == "bounce" else ""
    return _outcome(kind, record).report(
        message_id, kind, code, moment(record, "timestamp"), payloads.dump(record)
    )


def _outcome(kind: str, record: Any) -> Outcome:
    if kind == "dropped":
        return DROPS.get(text(record, "reason"), outcomes.UNEXPLAINED)
    if kind not in ("bounce", "bounced", "blocked"):
        return EVENTS.get(kind, outcomes.NO_CHANGE)
    if text(record, "type") == "expired":
        return outcomes.GAVE_UP
    outcome = CLASSIFICATIONS.get(text(record, "bounce_classification"), outcomes.UNEXPLAINED)
    outcome = outcome.checked_against(f"{text(record, 'status')} {text(record, 'reason')}")
    # A block is never the address's fault.
    blocked = "blocked" in (kind, text(record, "type"))
    return outcomes.BLOCKED if blocked and outcome in (outcomes.INVALID, outcomes.UNEXPLAINED) else outcome
