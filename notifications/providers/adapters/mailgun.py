"""Mailgun (email). We choose the Message-ID, so a send with no reply can be found by it."""

import asyncio
import hmac
import re
from datetime import datetime, timedelta
from email.utils import format_datetime
from typing import Any

import httpx
from pydantic import Field

from notifications.core import wall_clock
from notifications.core.enums import Answer, Channel
from notifications.providers import events, mail, outcomes, payloads, web
from notifications.providers.base import (
    Abilities,
    Attachment,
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
from notifications.providers.client import TOO_FAST, HttpReply
from notifications.providers.outcomes import Outcome
from notifications.providers.payloads import dig, identifier, moment, text
from notifications.providers.setting_types import Domain, Secret, reveal

PAGE_SIZE = 100
SHORTEST_EXPIRY_SECONDS, LONGEST_EXPIRY_SECONDS = 5 * 60, 24 * 3600
# Retries go on for 8 hours and may keep their first timestamp.
SIGNATURE_AGE_SECONDS = 9 * 3600
INDEX_LAG = timedelta(minutes=30)

EVENTS = {
    "accepted": outcomes.ACCEPTED,
    "delivered": outcomes.DELIVERED,
    "rejected": outcomes.SENDER_FAULT,
    "complained": outcomes.COMPLAINED,
    "unsubscribed": outcomes.UNSUBSCRIBED,
}
FINAL_REASONS = {
    "old": outcomes.GAVE_UP,
    **dict.fromkeys(("espblock", "blacklisted"), outcomes.BLOCKED),
    **dict.fromkeys(
        ("suppress-bounce", "suppress-unsubscribe", "suppress-complaint"), outcomes.ON_PROVIDER_LIST
    ),
}
FEED_EVENTS = ["delivered", "failed", "rejected", "complained", "unsubscribed"]


class MailgunSettings(web.WebSettings):
    api_key: Secret
    domain: Domain
    webhook_secret: Secret | None = None
    # How long the plan keeps logs.
    retention_days: int = Field(default=1, ge=1, le=365)


class Mailgun(web.WebProvider[MailgunSettings]):
    kind = "mailgun"
    channel = Channel.EMAIL
    settings_class = MailgunSettings
    default_url = "https://api.mailgun.net"
    credential_keys = "`api_key` (and `base_url` for an EU domain)"
    webhook_key = "webhook_secret"
    largest_mail = 25_000_000

    @property
    def abilities(self) -> Abilities:
        return self._abilities(
            retention=timedelta(days=self.settings.retention_days),
            feeds=(Feed.STATUS,),
            webhooks=bool(self.settings.webhook_secret),
            webhook_body_trusted=False,
            expiry=True,
        )

    def _auth(self) -> httpx.Auth:
        return httpx.BasicAuth("api", reveal(self.settings.api_key))

    def _message_id(self, reference: str) -> str:
        return f"{reference}@{self.settings.domain}"

    async def _send_one(self, message: Message) -> Report:
        fields = web.present(
            {
                "from": mail.quoted_mailbox(message.sender),
                "h:Reply-To": mail.quoted_mailbox(message.reply_to),
                "h:Message-Id": f"<{self._message_id(message.reference)}>",
                "v:reference": message.reference,
                "o:deliver-within": _deliver_within(message.expires_at),
                **dict.fromkeys(("o:tracking", "o:tracking-clicks", "o:tracking-opens"), "no"),
                **{f"h:{name}": value for name, value in mail.extra_headers(message).items()},
            },
            to=message.to,
            subject=message.subject,
            text=message.text,
            html=message.html,
        )
        path = f"/v3/{self.settings.domain}/messages"
        # Mailgun makes an inline file's name its Content-ID.
        inline = [Attachment(image.content_id, image.type, image.content) for image in message.images]
        reply = await self.http.post_multipart(
            path, fields, {"attachment": message.attachments, "inline": inline}
        )
        if reply.ok and (message_id := identifier(text(reply.data, "id").strip("<>"))):
            return outcomes.ACCEPTED.report(message_id, "queued", raw=reply.body)
        return _refused(reply)

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        wanted = enquiry.external_id or self._message_id(enquiry.reference)
        margin = timedelta(minutes=5)
        start = self._within_retention(enquiry.sent_at - margin)
        reply = await self._logs(start, wall_clock.now() + margin, message_id=wanted)
        if (found := web.listed(reply, "items")) is None:
            return [web.unanswered(reply)]
        # The filter matches terms, so it can return other messages' events.
        if not (items := [item for item in found if _id_of(item) == wanted]):
            return web.or_empty([])
        oldest = items[-1]
        record = MessageRecord(
            text(oldest, "recipient"),
            text(oldest, "message", "headers", "subject"),
            reference=_reference(oldest),
            created=_time_of(oldest),
        )
        return web.with_record([_report(item, payloads.dump(item)) for item in items], record)

    async def search(self, enquiry: Enquiry) -> list[Report]:
        oldest = (await self.lookup(enquiry))[-1]
        return [
            outcomes.ACCEPTED.report(oldest.external_id, raw=oldest.raw) if oldest.external_id else oldest
        ]

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        sweep = self._sweep(cursor)
        reply = await self._logs(sweep.start, sweep.end, token=sweep.token)
        if (found := web.listed(reply, "items")) is None:
            return web.failed_page(reply, cursor)
        page = [_event(item, payloads.dump(item)) for item in found]
        return sweep.page(page, text(reply.data, "pagination", "next") if found else "", INDEX_LAG)

    async def _logs(self, start: datetime, end: datetime, message_id: str = "", token: str = "") -> HttpReply:
        terms = web.present(domain=self.settings.domain, message_id=message_id)
        conditions = [
            {"attribute": name, "comparator": "=", "values": [{"label": value, "value": value}]}
            for name, value in terms.items()
        ]
        query = web.present(
            start=format_datetime(start),
            end=format_datetime(end),
            events=None if message_id else FEED_EVENTS,
            filter={"AND": conditions},
            # Newest first, so that a long run of deferrals cannot push the outcome off the page.
            pagination=web.present(sort="timestamp:desc", limit=PAGE_SIZE, token=token),
        )
        return await self.http.post_json("/v1/analytics/logs", query)

    async def _is_genuine(self, webhook: Webhook) -> bool:
        block = dig(payloads.parse(webhook.body), "signature")
        timestamp, key = text(block, "timestamp"), reveal(self.settings.webhook_secret).encode()
        expected = hmac.digest(key, (timestamp + text(block, "token")).encode(), "sha256").hex()
        return events.same(text(block, "signature"), expected) and events.is_fresh(
            timestamp, SIGNATURE_AGE_SECONDS
        )

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        # The signature block would vouch for any other body, so it is not kept with the evidence.
        item = dig(payloads.parse(webhook.body), "event-data")
        return [_event(item, payloads.dump(item)) if item else events.unparsed(webhook.body)]

    async def _probe(self) -> HttpReply:
        now = wall_clock.now()
        return await self._logs(now - timedelta(minutes=1), now)

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        paths = (f"/v4/domains/{self.settings.domain}", f"/v3/domains/{self.settings.domain}/tracking")
        domain, tracking = await asyncio.gather(*(self._in_time(self.http.get(path)) for path in paths))
        unsubscribe = dig(tracking.data, "tracking", "unsubscribe")
        has_footer = text(unsubscribe, "html_footer").strip() or text(unsubscribe, "text_footer").strip()
        return web.faults(
            {
                "The account has no such domain. Check `domain`, and `base_url` for an EU domain.": (
                    domain.status == 404 and text(domain.data, "message").lower() == "domain not found"
                ),
                "The domain is unverified or disabled. Mend that in Mailgun's dashboard.": (
                    text(domain.data, "domain", "state") in ("unverified", "disabled")
                ),
                "Mailgun adds a footer to every mail. Turn the domain's unsubscribe tracking off.": (
                    dig(unsubscribe, "active") is True and bool(has_footer)
                ),
            }
        )


def _refused(reply: HttpReply) -> Report:
    """Mailgun's errors have no code, and say in words how long to wait."""
    words, meaning = text(reply.data, "message"), None
    if re.match(r"'?to'? parameter is not a valid address", words):
        meaning = outcomes.INVALID
    elif reply.status in TOO_FAST:
        meaning = outcomes.THROTTLED
    elif "is not allowed to send" in words:
        meaning = outcomes.ACCOUNT_REFUSED
    report = web.not_accepted(reply, "", meaning)
    if report.answer is Answer.THROTTLED and "try again after " in words:
        wait = payloads.seconds_to_wait(words.partition("try again after ")[2].partition(" second")[0])
        report.retry_after = report.retry_after if wait is None else wait
    return report


def _deliver_within(expires_at: datetime | None) -> str:
    if not expires_at:
        return ""
    seconds = mail.seconds_left(expires_at, SHORTEST_EXPIRY_SECONDS, LONGEST_EXPIRY_SECONDS)
    hours, minutes = divmod(seconds // 60, 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if minutes else "")


def _outcome(item: Any) -> Outcome:
    if dig(item, "flags", "is-test-mode") is True:  # Test mode reports deliveries that never happened.
        return outcomes.NO_CHANGE
    if text(item, "event") != "failed":
        return EVENTS.get(text(item, "event"), outcomes.NO_CHANGE)
    if text(item, "severity") != "permanent":
        return outcomes.DEFERRED
    diagnostic = " ".join(text(item, "delivery-status", key) for key in ("code", "enhanced-code", "message"))
    return FINAL_REASONS.get(text(item, "reason"), outcomes.UNEXPLAINED).checked_against(diagnostic)


def _id_of(item: Any) -> str:
    return identifier(text(item, "message", "headers", "message-id").strip("<>"))


def _time_of(item: Any) -> datetime | None:
    return moment(item, "@timestamp") or moment(item, "timestamp")


def _reference(item: Any) -> str:
    # The logs give the variables as a JSON string; webhooks, as an object.
    variables = payloads.parse(text(item, "user-variables")) or dig(item, "user-variables")
    return payloads.reference(variables, "reference")


def _report(item: Any, raw: bytes) -> Report:
    code = text(item, "delivery-status", "enhanced-code") or text(item, "delivery-status", "code")
    return _outcome(item).report(_id_of(item), text(item, "event"), code, _time_of(item), raw)


def _event(item: Any, raw: bytes) -> Event:
    return events.message_event(
        _report(item, raw),
        reference=_reference(item),
        address=text(item, "recipient"),
        event_id=text(item, "id"),
        may_be_delayed=dig(item, "flags", "is-delayed-bounce") is True,
    )
