"""The protocols of Amazon SES, and of SNS and SQS as far as they carry its events."""

import re
import time
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import orjson
from aiohttp import web
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from notifications.sandbox import keys
from notifications.sandbox.protocol import (
    DIAGNOSTICS,
    MALFORMED,
    Handler,
    Post,
    Protocol,
    answer,
    attached,
    event_id,
    iso,
    json_post,
    mailbox_as_read,
    new_uuid,
    optional,
    required,
)
from notifications.sandbox.store import Received, Step

TOPIC_ARN = "arn:aws:sns:eu-west-1:000000000000:sandbox"
CERTIFICATE = "/SimpleNotificationService-sandbox.pem"
BOUNCES = {
    "hard-bounce": ("Permanent", "General"),
    "soft-bounce": ("Transient", "General"),
    "mailbox-full": ("Transient", "MailboxFull"),
    "blocked": ("Transient", "ContentRejected"),
    "unknown-code": ("Undetermined", "Unlisted"),
    "out-of-office": ("Transient", "General"),
}
EVENTS = {
    "delivered": "Delivery",
    "deferred": "DeliveryDelay",
    "complaint": "Complaint",
    "unknown-status": "Unlisted",
}
_SIGNED = re.compile(
    r"AWS4-HMAC-SHA256 Credential=[\w-]+/\d{8}/[\w-]+/(ses|sqs)/aws4_request, .*Signature=[0-9a-f]{64}"
)


class Ses(Protocol):
    name = "ses"
    errors = {
        MALFORMED: (400, ("BadRequestException", "A required field is missing.")),
        "bad-credentials": (403, ("UnrecognizedClientException", "The security token is invalid.")),
        "throttled": (429, ("TooManyRequestsException", "Maximum sending rate exceeded.")),
        "quota-used-up": (429, ("TooManyRequestsException", "Daily message quota exceeded.")),
        "error-500": (500, ("InternalFailure", "Internal failure.")),
        "invalid-recipient": (400, ("BadRequestException", "Illegal address")),
        "opted-out": (400, ("MessageRejected", "The message was rejected.")),
        "not-found": (404, ("NotFoundException", "The message was not found.")),
    }

    def routes(self) -> Iterable[tuple[str, str, Handler]]:
        yield "POST", "/v2/email/outbound-emails", self.send
        yield "GET", "/v2/email/insights/{id}/", self.lookup
        yield "GET", "/v2/email/account", self.account
        yield "GET", "/v2/email/configuration-sets/{name}/event-destinations", self.destinations
        yield "GET", CERTIFICATE, self.certificate
        yield "POST", "/", self.queue

    def authorised(self, request: web.Request) -> bool:
        return request.path == CERTIFICATE or bool(
            _SIGNED.fullmatch(request.headers.get("Authorization", ""))
        )

    def error(self, name: str, headers: Mapping[str, str] | None = None) -> web.Response:
        status, (kind, words) = self.errors[name]
        return answer({"message": words}, status, {"x-amzn-ErrorType": kind, **(headers or {})})

    def new_id(self) -> str:
        return f"0102{int(time.time() * 1000):012x}-{new_uuid()}-000000"

    async def send(self, request: web.Request) -> web.Response:
        data = orjson.loads(await request.read())
        content, to = data["Content"]["Simple"], data["Destination"]["ToAddresses"][0]
        text, html = (optional(content["Body"].get(part, {}).get("Data")) for part in ("Text", "Html"))
        required(to, text or html, data["FromEmailAddress"].encode("ascii").decode())
        sender = mailbox_as_read(data["FromEmailAddress"])
        tags, headers = (
            {row["Name"]: row["Value"] for row in rows}
            for rows in (data.get("EmailTags", ()), content.get("Headers", ()))
        )
        subject, reference = optional(content["Subject"]["Data"]), optional(tags.get("reference"))
        message = Received(self.name, self.new_id(), to, text, sender, subject, html, reference, headers)
        message.add_files(
            attached(content.get("Attachments", ()), "FileName", "ContentType", "RawContent", _content_id)
        )
        return await self.submit(request, message, answer({"MessageId": message.id}))

    async def lookup(self, request: web.Request) -> web.Response:
        def describe(message: Received) -> dict[str, Any]:
            events = [{"Type": "SEND", "Timestamp": message.created}, *map(_insight, message.history())]
            return {
                "MessageId": message.id,
                "FromEmailAddress": message.sender,
                "Subject": message.subject,
                "EmailTags": [{"Name": "reference", "Value": message.reference}],
                "Insights": [{"Destination": message.to, "Events": events}],
            }

        return await self.fetch(request, describe)

    async def account(self, request: web.Request) -> web.Response:
        return answer({"ProductionAccessEnabled": True, "VdmAttributes": {"VdmEnabled": "ENABLED"}})

    async def destinations(self, request: web.Request) -> web.Response:
        kinds = ["SEND", "REJECT", "BOUNCE", "COMPLAINT", "DELIVERY", "DELIVERY_DELAY"]
        return answer(
            {"EventDestinations": [{"Name": "sandbox", "Enabled": True, "MatchingEventTypes": kinds}]}
        )

    async def certificate(self, request: web.Request) -> web.Response:
        return web.Response(body=keys.sns_certificate())

    async def queue(self, request: web.Request) -> web.Response:
        """Events stay until deleted. A receipt names a message and how many of its steps were read."""
        data = orjson.loads(await request.read())
        if request.headers["X-Amz-Target"] == "AmazonSQS.DeleteMessageBatch":
            for entry in data["Entries"]:
                message_id, count = entry["ReceiptHandle"].split()
                self.store.by_id[message_id].steps_dequeued = int(count)
            return answer({"Successful": [{"Id": entry["Id"]} for entry in data["Entries"]], "Failed": []})

        def render(found: list[Received]) -> web.Response:
            waiting = (
                {
                    "ReceiptHandle": f"{message.id} {count}",
                    "Body": orjson.dumps(_event(message, step)).decode(),
                }
                for message in found
                for count, step in enumerate(message.history(), 1)
                if count > message.steps_dequeued
            )
            page = list(islice(waiting, data["MaxNumberOfMessages"]))
            return answer({"Messages": page} if page else {})

        return await self.read(request, "feed", self.store.find(self.name), render)

    def webhook(self, message: Received, step: Step, url: str, secret: str) -> Post | None:
        fields = {
            "Message": orjson.dumps(_event(message, step)).decode(),
            "MessageId": event_id(message, step),
        }
        return json_post(
            url, envelope(self.url, fields | {"Timestamp": iso(step.at), "Type": "Notification"})
        )


def envelope(origin: str, fields: dict[str, str]) -> dict[str, str]:
    fields = {"TopicArn": TOPIC_ARN} | fields
    signed = "".join(f"{name}\n{fields[name]}\n" for name in sorted(fields)).encode()
    signature = keys.encode(keys.sns().sign(signed, padding.PKCS1v15(), hashes.SHA256()))
    return fields | {"SignatureVersion": "2", "Signature": signature, "SigningCertURL": origin + CERTIFICATE}


def _shout(word: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).upper()


def _content_id(row: Any) -> str:
    return optional(row["ContentId"]) if row.get("ContentDisposition") == "INLINE" else ""


def _insight(step: Step) -> dict[str, Any]:
    event: dict[str, Any] = {"Type": _shout(EVENTS.get(step.name, "Bounce")), "Timestamp": step.at}
    if step.name in BOUNCES:
        kind, subtype = BOUNCES[step.name]
        bounce = {
            "BounceType": _shout(kind),
            "BounceSubType": subtype,
            "DiagnosticCode": DIAGNOSTICS.get(step.name, ""),
        }
        event["Details"] = {"Bounce": bounce}
    return event


def _event(message: Received, step: Step) -> dict[str, Any]:
    kind = EVENTS.get(step.name, "Bounce")
    detail: dict[str, Any] = {"timestamp": iso(step.at)}
    if step.name in BOUNCES:
        detail["bounceType"], detail["bounceSubType"] = BOUNCES[step.name]
        detail["bouncedRecipients"] = [
            {"emailAddress": message.to, "diagnosticCode": DIAGNOSTICS.get(step.name)}
        ]
    mail = {"messageId": message.id, "destination": [message.to], "tags": {"reference": [message.reference]}}
    return {"eventType": kind, "mail": mail, kind[0].lower() + kind[1:]: detail}
