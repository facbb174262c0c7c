"""Amazon SES, API v2 (email). botocore only signs: its client would repeat a send that timed out."""

import logging
from collections.abc import Generator
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

import httpx
from pydantic import model_validator

from notifications.core.enums import Channel, EvidenceLevel
from notifications.core.http import is_loopback
from notifications.providers import mail, outcomes, payloads, web
from notifications.providers.adapters import ses_events, sns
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
from notifications.providers.client import ApiClient, HttpReply
from notifications.providers.payloads import dig, identifier, rows, text
from notifications.providers.setting_types import Secret, Url, Word, reveal, shaped

# At debug level the signer logs the session token.
logging.getLogger("botocore.auth").setLevel(logging.INFO)

SQS_JSON, SQS_PAGE_SIZE = "application/x-amz-json-1.0", 10
REFUSALS = {
    **dict.fromkeys(
        ("MessageRejected", "BadRequestException", "MailFromDomainNotVerifiedException"),
        outcomes.SENDER_FAULT,
    ),
    **dict.fromkeys(("AccountSuspendedException", "SendingPausedException"), outcomes.ACCOUNT_REFUSED),
    **dict.fromkeys(("LimitExceededException", "ThrottlingException", "Throttling"), outcomes.THROTTLED),
}


class SesSettings(web.WebSettings):
    region: Annotated[str, shaped(r"[a-z]{2}(-[a-z]+)+-\d", "write a region such as eu-west-1")]
    access_key_id: Word
    secret_access_key: Secret
    session_token: Secret | None = None
    configuration_set: Word | None = None
    topic_arn: (
        Annotated[str, shaped(r"arn:[a-z-]+:sns:[a-z0-9-]+:\d+:[\w-]+", "copy the SNS topic's ARN")] | None
    ) = None
    queue_url: Url | None = None
    # The account has Virtual Deliverability Manager, which lookups need.
    insights: bool = False

    @model_validator(mode="after")
    def _publishes_events(self) -> Self:
        if (self.topic_arn or self.queue_url) and not self.configuration_set:
            raise ValueError("add `configuration_set`: only its events carry our reference")
        return self


class SignatureV4(httpx.Auth):
    """Signs each request for one AWS service."""

    def __init__(self, settings: SesSettings, service: str) -> None:
        self._settings, self._service = settings, service

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        # Imported here, so that instances without SES do not pay for it at every start.
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials

        own = self._settings
        credentials = Credentials(
            own.access_key_id, reveal(own.secret_access_key), reveal(own.session_token) or None
        )
        covered = {
            name: value for name, value in request.headers.items() if name in ("content-type", "x-amz-target")
        }
        signed = AWSRequest(request.method, str(request.url), covered, request.read())
        SigV4Auth(credentials, self._service, own.region).add_auth(signed)
        request.headers.update(dict(signed.headers.items()))
        yield request


class Ses(web.WebProvider[SesSettings]):
    kind = "ses"
    channel = Channel.EMAIL
    settings_class = SesSettings
    credential_keys = "`region`, `access_key_id` and `secret_access_key`"
    webhook_key = "topic_arn"
    largest_mail = 40_000_000

    @property
    def abilities(self) -> Abilities:
        own = self.settings
        return self._abilities(
            proof=EvidenceLevel.DELIVERY if own.insights or self._gets_events else EvidenceLevel.NONE,
            lookup=own.insights,
            search=False,
            retention=timedelta(days=30) if own.insights else None,
            # The published limit is for insights. It would slow a queue to ten events a second.
            lookup_rate=1 if own.insights else None,
            feeds=(Feed.STATUS,) if own.queue_url else (),
            webhooks=bool(own.topic_arn),
        )

    @property
    def _gets_events(self) -> bool:
        return bool(self.settings.queue_url or (self.settings.topic_arn and self._is_reachable))

    @cached_property
    def http(self) -> ApiClient:
        url = self.settings.base_url or f"https://email.{self.settings.region}.amazonaws.com"
        return ApiClient(url, self.settings.timeout, auth=SignatureV4(self.settings, "ses"))

    @cached_property
    def _sqs(self) -> ApiClient:
        url = urlsplit(self.settings.queue_url or "")
        auth = SignatureV4(self.settings, "sqs")
        return ApiClient(f"{url.scheme}://{url.netloc}", self.settings.timeout, auth=auth)

    @cached_property
    def _topic(self) -> sns.Topic:
        stand_in = is_loopback(urlsplit(self.http.base_url).hostname or "")
        origin = self.http.base_url if stand_in else f"https://sns.{self.settings.region}.amazonaws.com"
        return sns.Topic(self.settings.topic_arn or "", origin, self.settings.timeout)

    async def _call_queue(self, action: str, **arguments: Any) -> HttpReply:
        headers = {"Content-Type": SQS_JSON, "X-Amz-Target": f"AmazonSQS.{action}"}
        return await self._sqs.post_json("/", {"QueueUrl": self.settings.queue_url, **arguments}, headers)

    async def _send_one(self, message: Message) -> Report:
        try:
            payload = self._payload(message)
        except UnicodeError:
            return mail.unwritable()
        reply = await self.http.post_json("/v2/email/outbound-emails", payload)
        if reply.ok and (message_id := identifier(reply.data, "MessageId")):
            return outcomes.ACCEPTED.report(message_id, raw=reply.body)
        code = _error_name(reply)
        return web.not_accepted(reply, code, REFUSALS.get(code))

    def _payload(self, message: Message) -> dict[str, Any]:
        parts = {"Text": message.text, "Html": message.html}
        content: dict[str, Any] = {
            "Subject": {"Data": message.subject, "Charset": "UTF-8"},
            "Body": {name: {"Data": part, "Charset": "UTF-8"} for name, part in parts.items() if part},
        }
        if headers := mail.extra_headers(message):
            content["Headers"] = [{"Name": name, "Value": value} for name, value in headers.items()]
        if message.attachments:
            content["Attachments"] = [
                {
                    "FileName": file.name,
                    "ContentType": file.type,
                    "RawContent": mail.as_base64(file),
                    "ContentDisposition": "ATTACHMENT",
                    # Any other encoding lets line ends change on the way.
                    "ContentTransferEncoding": "BASE64",
                }
                for file in message.attachments
            ]
        for image in message.images:
            content.setdefault("Attachments", []).append(
                {
                    "FileName": image.name,
                    "ContentType": image.type,
                    "RawContent": image.as_base64,
                    "ContentDisposition": "INLINE",
                    "ContentId": image.content_id,
                    "ContentTransferEncoding": "BASE64",
                }
            )
        return web.present(
            FromEmailAddress=mail.ascii_mailbox(message.sender),
            Destination={"ToAddresses": [mail.ascii_address(message.to)]},
            ReplyToAddresses=message.reply_to and [mail.ascii_mailbox(message.reply_to)],
            Content={"Simple": content},
            EmailTags=[{"Name": "reference", "Value": message.reference}],
            ConfigurationSetName=self.settings.configuration_set,
        )

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        reply = await self.http.get(f"/v2/email/insights/{enquiry.external_id}/")
        if not reply.ok or text(reply.data, "MessageId") != enquiry.external_id:
            return [web.not_found(reply)]
        found = rows(reply.data, "Insights", 0, "Events") or [{"Type": "SEND"}]
        to = text(reply.data, "Insights", 0, "Destination")
        reports = [ses_events.insight_report(enquiry.external_id, event, to) for event in found]
        record = MessageRecord(
            to,
            text(reply.data, "Subject"),
            reference=payloads.tagged_reference(rows(reply.data, "EmailTags"), "Name", "Value"),
            created=min((each.provider_time for each in reports if each.provider_time), default=None),
        )
        return web.with_record(reports, record)

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        """The cursor holds the last page's receipts, so an event leaves the queue only once it is stored."""
        if receipts := rows(payloads.parse(cursor)):
            entries = [{"Id": str(n), "ReceiptHandle": receipt} for n, receipt in enumerate(receipts)]
            # If this fails, the events come again and are known by their keys.
            await self._call_queue("DeleteMessageBatch", Entries=entries)
        reply = await self._call_queue("ReceiveMessage", MaxNumberOfMessages=SQS_PAGE_SIZE, WaitTimeSeconds=1)
        if not reply.ok or not isinstance(reply.data, dict):
            return web.failed_page(reply, cursor)
        found = rows(reply.data, "Messages")
        page = [ses_events.published_event(text(row, "Body").encode()) for row in found]
        return Page(page, payloads.dump([text(row, "ReceiptHandle") for row in found]).decode(), bool(found))

    async def _is_genuine(self, webhook: Webhook) -> bool:
        return await self._topic.signed(payloads.parse(webhook.body))

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        return [ses_events.published_event(webhook.body)]

    async def _probe(self) -> HttpReply:
        return await self.http.get("/v2/email/account")

    async def _review(self, probe: HttpReply) -> list[Diagnosis]:
        own, account = self.settings, probe.data
        quota, sent = (dig(account, "SendQuota", key) for key in ("Max24HourSend", "SentLast24Hours"))
        findings = web.faults(
            {
                "The account sends to verified addresses only. Request production access.": (
                    dig(account, "ProductionAccessEnabled") is False
                ),
                "Sending is paused for the account. The SES console says why.": (
                    dig(account, "SendingEnabled") is False
                ),
                "The quota for 24 hours is used up. Wait, or ask AWS to raise it.": (
                    {type(quota), type(sent)} <= {int, float} and 0 <= quota <= sent
                ),
                "Enable Virtual Deliverability Manager, or remove `insights`.": (
                    own.insights and text(account, "VdmAttributes", "VdmEnabled") != "ENABLED"
                ),
            }
        )
        if own.configuration_set:
            findings += await self._review_configuration_set()
        if not self._gets_events:
            gap = "A send with no reply can never be found. Set `topic_arn` or `queue_url`."
            findings.append(Diagnosis(Level.GAP, gap))
        return findings

    async def _review_configuration_set(self) -> list[Diagnosis]:
        path = f"/v2/email/configuration-sets/{self.settings.configuration_set}/event-destinations"
        reply = await self._in_time(self.http.get(path))
        enabled = [row for row in rows(reply.data, "EventDestinations") if dig(row, "Enabled") is True]
        published = [kind for row in enabled for kind in rows(row, "MatchingEventTypes")]
        return web.faults(
            {
                "The region has no such configuration set. Check `configuration_set`.": (
                    _error_name(reply) == "NotFoundException" and "configuration set" in _words(reply)
                ),
                "Open and click events rewrite every mail. Take them out of the configuration set.": (
                    "OPEN" in published or "CLICK" in published
                ),
            }
        )

    async def close(self) -> None:
        await super().close()
        await self._sqs.close()


def _error_name(reply: HttpReply) -> str:
    """AWS gives it in a header or in the body, and may put a namespace before it and a URL after it."""
    given = reply.headers.get("x-amzn-errortype") or text(reply.data, "__type") or text(reply.data, "code")
    return given.partition(":")[0].rpartition("#")[2]


def _words(reply: HttpReply) -> str:
    return (text(reply.data, "message") or text(reply.data, "Message")).lower()
