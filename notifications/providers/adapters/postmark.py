"""Postmark (email)."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field

from notifications.core.enums import Answer, Channel
from notifications.providers import events, mail, outcomes, payloads, web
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
from notifications.providers.setting_types import Secret, Word, reveal

MAINTENANCE, INVALID_REQUEST, NOT_FOUND, NO_SUCH_STREAM = "100", "300", "701", "1226"
# Every server has this stream, and it is transactional.
DEFAULT_STREAM = "outbound"
PAGE_SIZE, MAX_OFFSET = 500, 10_000
LARGEST_BATCH_BYTES = 50_000_000
FILTER_ZONE = "America/New_York"

REFUSALS = {
    MAINTENANCE: outcomes.GAVE_UP,
    "406": outcomes.ON_PROVIDER_LIST,
    "429": outcomes.THROTTLED,
    **dict.fromkeys(("10", "405", "412", "413", "1235"), outcomes.ACCOUNT_REFUSED),
    # 400 and 401 concern one From address, so other templates may still go.
    **dict.fromkeys(
        (INVALID_REQUEST, "400", "401", "402", "403", "409", "410", "411"), outcomes.SENDER_FAULT
    ),
}
EVENTS = {"Delivered": outcomes.DELIVERED, "Transient": outcomes.DEFERRED}
# By name: Postmark's own sources disagree on the numbers.
BOUNCES = {
    "Transient": outcomes.DEFERRED,
    "SpamComplaint": outcomes.COMPLAINED,
    "Unsubscribe": outcomes.UNSUBSCRIBED,
    "ManuallyDeactivated": outcomes.ON_PROVIDER_LIST,
    **dict.fromkeys(("HardBounce", "BadEmailAddress"), outcomes.INVALID),
    **dict.fromkeys(("SoftBounce", "DnsError"), outcomes.GAVE_UP),
    **dict.fromkeys(("SpamNotification", "Blocked", "VirusNotification"), outcomes.BLOCKED),
    **dict.fromkeys(("DMARCPolicy", "SMTPApiError", "TemplateRenderingFailed"), outcomes.SENDER_FAULT),
    **dict.fromkeys(
        ("", "AutoResponder", "AddressChange", "ChallengeVerification", "Subscribe", "OpenRelayTest"),
        outcomes.NO_CHANGE,
    ),
}
# Whether each table's stream added a footer when last seen. It outlives the adapters, which are rebuilt often.
_footers: dict[tuple[str, ...], bool] = {}


class PostmarkSettings(web.WebSettings):
    token: Secret
    batch: int = Field(default=1, ge=1, le=500)
    stream: Word = DEFAULT_STREAM
    webhook_secret: Secret | None = None


class Postmark(web.WebProvider[PostmarkSettings]):
    kind = "postmark"
    channel = Channel.EMAIL
    settings_class = PostmarkSettings
    default_url = "https://api.postmarkapp.com"
    credential_keys = "`token` (a server token)"
    webhook_key = "webhook_secret"
    largest_mail = 10_000_000
    # A job builds its adapters anew every few seconds, and so sees a change to the stream.
    _stream_check: asyncio.Task[None] | None = None

    @property
    def abilities(self) -> Abilities:
        return self._abilities(
            retention=timedelta(days=45), feeds=(Feed.BOUNCES,), webhooks=bool(self.settings.webhook_secret)
        )

    @property
    def batch_size(self) -> int:
        return self.settings.batch

    def _token_headers(self) -> Mapping[str, str]:
        return {"X-Postmark-Server-Token": reveal(self.settings.token)}

    async def send(self, messages: Sequence[Message]) -> list[Report]:
        if await self._stream_adds_footer():
            return [outcomes.ACCOUNT_REFUSED.report("", "not-sent", mail.ADDS_FOOTER) for _ in messages]
        if len(messages) < 2:
            return await super().send(messages)
        batches = self._within_limits(messages)
        answers = await asyncio.gather(*map(self._send_batch, batches))
        reports = {
            message.reference: report
            for batch, answer in zip(batches, answers, strict=True)
            for message, report in zip(batch, answer, strict=True)
        }
        return [reports.get(message.reference) or mail.too_large() for message in messages]

    async def _stream_adds_footer(self) -> bool:
        """A broadcast stream adds one, so what arrived would not be the stored content.

        Only a clear answer stops sending. A send waits for it only at first, and while nothing may go.
        """
        if self.settings.stream == DEFAULT_STREAM:
            return False
        key = (self.http.base_url, reveal(self.settings.token), self.settings.stream)
        self._stream_check = self._stream_check or asyncio.create_task(self._check_stream(key))
        if _footers.get(key, True):
            await asyncio.wait([self._stream_check], timeout=self.settings.timeout / 4)
        return _footers.setdefault(key, False)

    async def _check_stream(self, key: tuple[str, ...]) -> None:
        stream = (await self._read_stream()).data
        if text(stream, "MessageStreamType"):
            _footers[key] = _adds_footer(stream)

    def _within_limits(self, messages: Sequence[Message]) -> list[list[Message]]:
        """Batches that Postmark takes, without the mails that it would not."""
        batches: list[list[Message]] = []
        room = 0
        for message in messages:
            if mail.exceeds(message, self.largest_mail):
                continue
            if (size := mail.size_of(message)) > room:
                batches.append([])
                room = LARGEST_BATCH_BYTES
            batches[-1].append(message)
            room -= size
        return batches

    async def _send_batch(self, messages: Sequence[Message]) -> list[Report]:
        if len(messages) < 2:
            return await super().send(messages)
        reply = await self.http.post_json("/email/batch", [self._payload(message) for message in messages])
        results = payloads.rows(reply.data)
        if reply.ok and len(results) == len(messages):
            return [_sent(HttpReply(reply.status, payloads.dump(result), result)) for result in results]
        if reply.ok:  # Results match messages by position alone.
            reply = HttpReply(reply.status)
        reports = [_refused(reply) for _ in messages]
        for report in reports:
            if report.reason is outcomes.INVALID.reason:  # Nothing says whose address it was.
                report.reason = outcomes.SENDER_FAULT.reason
        return reports

    async def _send_one(self, message: Message) -> Report:
        return _sent(await self.http.post_json("/email", self._payload(message)))

    def _payload(self, message: Message) -> dict[str, Any]:
        payload: dict[str, Any] = {
            "From": mail.quoted_mailbox(message.sender),
            "To": message.to,
            "Subject": message.subject,
            "TextBody": message.text,
            "Metadata": {"reference": message.reference},
            "MessageStream": self.settings.stream,
            "TrackOpens": False,
            "TrackLinks": "None",
        }
        if message.html:
            payload["HtmlBody"] = message.html
        if message.reply_to:
            payload["ReplyTo"] = mail.quoted_mailbox(message.reply_to)
        if headers := mail.extra_headers(message):
            payload["Headers"] = [{"Name": name, "Value": value} for name, value in headers.items()]
        if message.attachments:
            payload["Attachments"] = [
                {"Name": file.name, "ContentType": file.type, "Content": mail.as_base64(file)}
                for file in message.attachments
            ]
        for image in message.images:
            payload.setdefault("Attachments", []).append(
                {
                    "Name": image.name,
                    "ContentType": image.type,
                    "Content": image.as_base64,
                    "ContentID": f"cid:{image.content_id}",
                }
            )
        return payload

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        message_id = enquiry.external_id
        reply = await self.http.get(f"/messages/outbound/{message_id}/details")
        if reply.status < 500 and text(reply.data, "ErrorCode") == NOT_FOUND:
            return [Report(Answer.EMPTY, code=NOT_FOUND, raw=reply.body)]
        if not reply.ok or text(reply.data, "MessageID") != message_id:
            return [web.not_found(reply)]
        reports = []
        for event in payloads.rows(reply.data, "MessageEvents"):
            kind = text(event, "Type")
            if kind == "Bounced":
                # Without the bounce's type, a delivery beside it would pass for the final outcome.
                bounce = await self.http.get(f"/bounces/{identifier(event, 'Details', 'BounceID') or 0}")
                if not bounce.ok or not text(bounce.data, "Type"):
                    return [web.unanswered(bounce)]
                reports.append(_bounce(bounce.data, message_id, bounce.body))
            elif kind not in ("Opened", "LinkClicked"):
                outcome = EVENTS.get(kind) or _subscription(dig(event, "Details"))
                reports.append(
                    outcome.report(message_id, kind, "", moment(event, "ReceivedAt"), payloads.dump(event))
                )
        record = MessageRecord(
            text(reply.data, "Recipients", 0),
            text(reply.data, "Subject"),
            text(reply.data, "TextBody"),
            _reference(reply.data),
            moment(reply.data, "ReceivedAt"),
        )
        return web.with_record(reports or [_accepted(reply.data)], record)

    async def search(self, enquiry: Enquiry) -> list[Report]:
        query = {"count": 10, "offset": 0, "messagestream": self.settings.stream}
        reply = await self.http.get("/messages/outbound", query | {"metadata_reference": enquiry.reference})
        if (found := web.listed(reply, "Messages")) is None:
            return [web.unanswered(reply)]
        ours = [row for row in found if text(row, "Metadata", "reference") == enquiry.reference]
        return web.or_empty([_accepted(row) for row in ours if identifier(row, "MessageID")])

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        sweep = self._sweep(cursor)
        offset = int(sweep.token or 0)
        start, end = (
            f"{when.astimezone(ZoneInfo(FILTER_ZONE)):%Y-%m-%dT%H:%M:%S}" for when in (sweep.start, sweep.end)
        )
        query = {"count": PAGE_SIZE, "offset": offset, "fromdate": start, "todate": end}
        reply = await self.http.get("/bounces", query | {"messagestream": self.settings.stream})
        if (found := web.listed(reply, "Bounces")) is None:
            return web.failed_page(reply, cursor)
        page = [_bounce_event(row, payloads.dump(row)) for row in found]
        if len(found) < PAGE_SIZE:
            # Over an hour, because the filter's local time repeats one each autumn.
            return sweep.page(page, "", timedelta(minutes=70))
        if offset + PAGE_SIZE < MAX_OFFSET:
            return sweep.page(page, str(offset + PAGE_SIZE), timedelta())
        return sweep.page_before(page, moment(found[-1], "BouncedAt"))

    async def _is_genuine(self, webhook: Webhook) -> bool:
        return events.same(events.basic_password(webhook), reveal(self.settings.webhook_secret))

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        data = payloads.parse(webhook.body)
        kind = text(data, "RecordType")
        if kind in ("Bounce", "SpamComplaint"):
            return [_bounce_event(data, webhook.body)]
        outcome = outcomes.DELIVERED if kind == "Delivery" else _subscription(data)
        when = moment(data, "DeliveredAt") or moment(data, "ChangedAt")
        report = outcome.report(identifier(data, "MessageID"), kind, "", when, webhook.body)
        return [events.message_event(report, reference=_reference(data), address=text(data, "Recipient"))]

    async def _probe(self) -> HttpReply:
        return await self.http.get("/server")

    async def _read_stream(self) -> HttpReply:
        return await self._in_time(self.http.get(f"/message-streams/{self.settings.stream}"))

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        stream = await self._read_stream()
        findings = web.faults(
            {
                "Open tracking rewrites every mail. Turn it off for the server.": (
                    dig(probe.data, "TrackOpens") is True
                ),
                "This test server delivers nothing. Use a live server's token.": (
                    text(probe.data, "DeliveryType") == "Sandbox"
                ),
                "The server has no such stream to send on. Check `stream`.": (
                    text(stream.data, "ErrorCode") == NO_SUCH_STREAM
                    or text(stream.data, "MessageStreamType") == "Inbound"
                    or bool(text(stream.data, "ArchivedAt"))
                ),
                "Postmark would add its unsubscribe footer to the approved wording, so nothing is sent. Put a"
                " transactional stream in `stream`, or have Postmark let you manage unsubscribes on your own.": (
                    _adds_footer(stream.data)
                ),
            }
        )
        is_known = text(stream.data, "MessageStreamType") or text(stream.data, "ErrorCode") == NO_SUCH_STREAM
        if not is_known and self.settings.stream != DEFAULT_STREAM:
            gap = "The stream could not be read. If it is a broadcast stream, Postmark may add a footer to each mail."
            findings.append(Diagnosis(Level.GAP, gap))
        return findings

    async def close(self) -> None:
        if self._stream_check:
            self._stream_check.cancel()
            await asyncio.wait([self._stream_check])
        await super().close()


def _adds_footer(stream: Any) -> bool:
    handling = text(stream, "SubscriptionManagementConfiguration", "UnsubscribeHandlingType")
    return text(stream, "MessageStreamType") == "Broadcasts" and handling.lower() not in ("custom", "none")


def _sent(reply: HttpReply) -> Report:
    message_id = identifier(reply.data, "MessageID")
    # During service delays a good reply has no ErrorCode.
    if reply.ok and message_id and text(reply.data, "ErrorCode") in ("", "0"):
        return outcomes.ACCEPTED.report(message_id, "OK", "", moment(reply.data, "SubmittedAt"), reply.body)
    return _refused(reply)


def _refused(reply: HttpReply) -> Report:
    code = text(reply.data, "ErrorCode")
    meaning = REFUSALS.get(code)
    if code == INVALID_REQUEST and re.match(r"(Invalid|Error parsing) 'To'", text(reply.data, "Message")):
        meaning = outcomes.INVALID
    # A batch reports refusals under 200, and maintenance comes under 503.
    if (reply.ok and code.isdigit() and code != "0") or (reply.status == 503 and code == MAINTENANCE):
        return web.send_report(reply, meaning or outcomes.UNEXPLAINED, code)
    return web.not_accepted(reply, code, meaning)


def _accepted(message: Any) -> Report:
    """A message that Postmark has. None of its statuses means delivered."""
    status = text(message, "Status")
    summary = {
        key: dig(message, key) for key in ("MessageID", "Status", "ReceivedAt", "Recipients", "Metadata")
    }
    return outcomes.ACCEPTED.report(
        identifier(message, "MessageID"), status, "", moment(message, "ReceivedAt"), payloads.dump(summary)
    )


def _bounce(bounce: Any, message_id: str, raw: bytes) -> Report:
    kind = text(bounce, "Type")
    outcome = BOUNCES.get(kind, outcomes.UNEXPLAINED).checked_against(text(bounce, "Details"))
    return outcome.report(message_id, kind, text(bounce, "TypeCode"), moment(bounce, "BouncedAt"), raw)


def _bounce_event(bounce: Any, raw: bytes) -> Event:
    report = _bounce(bounce, identifier(bounce, "MessageID"), raw)
    return events.message_event(
        report, reference=_reference(bounce), address=text(bounce, "Email"), event_id=text(bounce, "ID")
    )


def _subscription(change: Any) -> Outcome:
    """Postmark's list also changes for a bounce or at an admin's hand, which is no request by the recipient."""
    if str(dig(change, "SuppressSending")).lower() != "true":
        return outcomes.NO_CHANGE
    cause = text(change, "SuppressionReason")
    if cause == "SpamComplaint":
        return outcomes.COMPLAINED
    by_recipient = cause == "ManualSuppression" and text(change, "Origin") == "Recipient"
    return outcomes.UNSUBSCRIBED if by_recipient else outcomes.NO_CHANGE


def _reference(data: Any) -> str:
    return payloads.reference(data, "Metadata", "reference")
