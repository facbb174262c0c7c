"""Resend (email), the one provider here with an idempotency key."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any
from urllib.parse import quote

from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from notifications.core.enums import Channel
from notifications.providers import events, mail, outcomes, payloads, web
from notifications.providers.adapters.ses_events import bounce_outcome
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
from notifications.providers.payloads import dig, identifier, moment, rows, text
from notifications.providers.setting_types import Secret, readable_by, reveal

PAGE_SIZE, MAX_SEARCH_PAGES = 100, 3
# Well inside Resend's 24 hours.
REPLAY_WINDOW = timedelta(hours=20)
# Sends and reads share one limit, at least 2 a second.
HALF_OF_RATE = 1

EVENTS = {
    **dict.fromkeys(("queued", "scheduled", "sent"), outcomes.ACCEPTED),
    "delivery_delayed": outcomes.DEFERRED,
    "delivered": outcomes.DELIVERED,
    "complained": outcomes.COMPLAINED,
    "suppressed": outcomes.ON_PROVIDER_LIST,
    "canceled": outcomes.UNEXPLAINED,
    # Only a webhook gives the cause, and an out-of-office reply is listed as a bounce too.
    **dict.fromkeys(("bounced", "failed"), outcomes.VAGUE_FAILURE),
}
# Only the last event is kept, and these replace `delivered`.
AFTER_DELIVERY = ("complained", "opened", "clicked")
# Resend's list does not say whether a bounce was about the address or about the mail.
LISTED = {"bounce": outcomes.WEAK_INVALID, "complaint": outcomes.COMPLAINED}
REFUSALS = {
    # An earlier request under this key did arrive.
    **dict.fromkeys(("invalid_idempotent_request", "concurrent_idempotent_requests"), outcomes.UNREADABLE),
    **dict.fromkeys(("daily_quota_exceeded", "monthly_quota_exceeded"), outcomes.ACCOUNT_REFUSED),
    **dict.fromkeys(
        ("validation_error", "invalid_from_address", "missing_required_field", "invalid_attachment"),
        outcomes.SENDER_FAULT,
    ),
}


class ResendSettings(web.WebSettings):
    api_key: Secret
    webhook_secret: (
        Annotated[Secret, readable_by(Verifier, 'copy the signing secret, which starts with "whsec_"')] | None
    ) = None


class Resend(web.WebProvider[ResendSettings]):
    kind = "resend"
    channel = Channel.EMAIL
    settings_class = ResendSettings
    default_url = "https://api.resend.com"
    credential_keys = "`api_key` (a full-access key)"
    webhook_key = "webhook_secret"
    largest_mail = 40_000_000

    @property
    def abilities(self) -> Abilities:
        return self._abilities(
            retention=timedelta(days=30),
            replay_window=REPLAY_WINDOW,
            send_rate=HALF_OF_RATE,
            lookup_rate=HALF_OF_RATE,
            feeds=(Feed.STATUS, Feed.BOUNCES),
            webhooks=bool(self.settings.webhook_secret),
        )

    def _token_headers(self) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {reveal(self.settings.api_key)}"}

    async def _send_one(self, message: Message) -> Report:
        # Nothing here may vary between calls, or a replay would be refused.
        payload = web.present(
            {"from": mail.quoted_mailbox(message.sender)},
            to=[message.to],
            reply_to=mail.quoted_mailbox(message.reply_to),
            subject=message.subject,
            text=message.text,
            html=message.html,
            headers=mail.extra_headers(message),
            attachments=[
                {"filename": file.name, "content_type": file.type, "content": mail.as_base64(file)}
                for file in message.attachments
            ],
            tags=[{"name": "reference", "value": message.reference}],
        )
        for image in message.images:
            payload.setdefault("attachments", []).append(
                {
                    "filename": image.name,
                    "content_type": image.type,
                    "content": image.as_base64,
                    "content_id": image.content_id,
                }
            )
        reply = await self.http.post_json("/emails", payload, {"Idempotency-Key": message.reference})
        if reply.ok and (email_id := identifier(reply.data, "id")):
            return outcomes.ACCEPTED.report(email_id, raw=reply.body)
        code, words = text(reply.data, "name"), text(reply.data, "message")
        meaning = outcomes.UNREADABLE if reply.status == 409 else REFUSALS.get(code)
        if reply.status == 401 or "API key" in words:
            meaning = outcomes.ACCOUNT_REFUSED
        elif words.startswith("Invalid `to` field"):
            meaning = outcomes.WEAK_INVALID  # It is also given for domains that Resend does not send to.
        return web.not_accepted(reply, code, meaning)

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        reply = await self.http.get(f"/emails/{enquiry.external_id}")
        if not reply.ok or text(reply.data, "id") != enquiry.external_id:
            return [web.not_found(reply)]
        record = MessageRecord(
            text(reply.data, "to", 0),
            text(reply.data, "subject"),
            text(reply.data, "text"),
            payloads.tagged_reference(rows(reply.data, "tags"), "name", "value"),
            moment(reply.data, "created_at"),
        )
        if text(reply.data, "last_event") == "bounced":
            entry = await self.http.get(f"/suppressions/{quote(text(reply.data, 'to', 0), safe='')}")
            if not entry.ok and entry.status != 404:
                return [web.unanswered(entry)]
            if text(entry.data, "source_id") == enquiry.external_id:
                return web.with_record([_listed(entry.data)], record)
        return web.with_record(_reports(reply.data), record)

    async def search(self, enquiry: Enquiry) -> list[Report]:
        """The list has no filter, so this sees the newest mails only. A replay is the better way."""
        candidates, after = [], ""
        for _ in range(MAX_SEARCH_PAGES):
            reply = await self._list("/emails", after)
            if (found := web.listed(reply, "data")) is None:
                return [web.unanswered(reply)]
            candidates += [
                row
                for row in found
                if text(row, "to", 0) == enquiry.to and enquiry.spans(moment(row, "created_at"))
            ]
            if not (after := _next(reply, enquiry.sent_at)):
                break
        reports = []
        for row in candidates[: web.MAX_CANDIDATES]:
            detail = await self.http.get(f"/emails/{identifier(row, 'id')}")
            if not detail.ok or not identifier(detail.data, "id"):
                return [web.not_found(detail)]
            tags = [text(tag, "value") for tag in rows(detail.data, "tags")]
            if enquiry.reference in tags or (not tags and text(detail.data, "text") == enquiry.text):
                reports.append(
                    outcomes.ACCEPTED.report(identifier(detail.data, "id"), raw=payloads.dump(row))
                )
                reports[-1].inferred = not tags
        return web.or_empty(reports)

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        sweep = self._sweep(cursor)
        reply = await self._list("/emails" if feed is Feed.STATUS else "/suppressions", sweep.token)
        if (found := web.listed(reply, "data")) is None:
            return web.failed_page(reply, cursor)
        if feed is Feed.STATUS:
            # A sweep could overtake the webhook that explains a failure. If none comes, a lookup finds it.
            explained = self.abilities.webhooks and self._is_reachable
            reports = [report for row in found for report in _reports(row)]
            page = [events.message_event(report) for report in reports if not (report.vague and explained)]
        else:
            caused = [row for row in found if text(row, "origin") in LISTED and text(row, "source_id")]
            page = [events.message_event(_listed(row), address=text(row, "email")) for row in caused]
        return sweep.page(page, _next(reply, sweep.start), timedelta(minutes=15))

    async def _list(self, path: str, after: str) -> HttpReply:
        return await self.http.get(path, web.present(limit=PAGE_SIZE, after=after))

    async def _is_genuine(self, webhook: Webhook) -> bool:
        names = ("id", "timestamp", "signature")
        headers = {f"webhook-{name}": webhook.headers.get(f"svix-{name}", "") for name in names}
        try:
            Verifier(reveal(self.settings.webhook_secret)).verify(webhook.body, headers, json_parse=False)
        except WebhookVerificationError:
            return False
        return True

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        event = payloads.parse(webhook.body)
        kind, data, bounce = (
            text(event, "type").removeprefix("email."),
            dig(event, "data"),
            dig(event, "data", "bounce"),
        )
        outcome, subtype = EVENTS.get(kind, outcomes.NO_CHANGE), text(bounce, "subType")
        if kind == "bounced":
            diagnostic = text(bounce, "diagnosticCode", 0) or text(bounce, "diagnosticCode")
            outcome = bounce_outcome(text(bounce, "type"), subtype, diagnostic)
        elif kind == "failed" and text(data, "failed", "reason").endswith("_quota"):
            outcome = outcomes.PASSING_SENDER_FAULT
        report = outcome.report(
            identifier(data, "email_id"), kind, subtype, moment(event, "created_at"), webhook.body
        )
        reference = payloads.reference(data, "tags", "reference")
        return [events.message_event(report, reference=reference, address=text(data, "to", 0))]

    async def _probe(self) -> HttpReply:
        return await self.http.get("/emails", {"limit": 1})

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        listed = web.listed(await self._in_time(self.http.get("/domains")), "data") or []
        domains = [await self._with_tracking(row) for row in listed[: web.MAX_CANDIDATES]]
        tracked = [row for row in domains if True in (dig(row, "open_tracking"), dig(row, "click_tracking"))]
        # Which domain notices come from is the templates' choice.
        level = Level.FAULT if tracked == domains else Level.GAP
        findings = [
            Diagnosis(
                level, f"Tracking rewrites every mail from {text(row, 'name')}. Turn it off for the domain."
            )
            for row in tracked
        ]
        if not (self.abilities.webhooks and self._is_reachable):
            gap = "Polling can take an out-of-office reply for a bounce, and then the fallback goes. Set up webhooks."
            findings.append(Diagnosis(Level.GAP, gap))
        return findings

    async def _with_tracking(self, domain: Any) -> Any:
        if dig(domain, "click_tracking") is not None:
            return domain
        return (await self._in_time(self.http.get(f"/domains/{identifier(domain, 'id')}"))).data


def _reports(email: Any) -> list[Report]:
    last = text(email, "last_event")
    raw = payloads.dump({key: dig(email, key) for key in ("id", "to", "created_at", "last_event")})
    found = [outcomes.DELIVERED] * (last in AFTER_DELIVERY) + ([EVENTS[last]] if last in EVENTS else [])
    code = mail.BOUNCE_WITHOUT_CAUSE if last == "bounced" else ""
    return [
        outcome.report(identifier(email, "id"), last, code, raw=raw)
        for outcome in found or [outcomes.NO_CHANGE]
    ]


def _listed(entry: Any) -> Report:
    origin = text(entry, "origin")
    outcome = LISTED.get(origin, outcomes.UNEXPLAINED)
    return outcome.report(
        identifier(entry, "source_id"), origin, "", moment(entry, "created_at"), payloads.dump(entry)
    )


def _next(reply: HttpReply, since: datetime) -> str:
    """Where a newest-first list goes on, unless it has ended or has gone back past `since`."""
    last = (rows(reply.data, "data") or [None])[-1]
    oldest = moment(last, "created_at")
    return (
        identifier(last, "id") if dig(reply.data, "has_more") is True and oldest and oldest >= since else ""
    )
