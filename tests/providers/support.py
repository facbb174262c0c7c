"""Adapters wired to the sandbox, behind blocking calls."""

import asyncio
import json
import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from notifications.core.enums import Channel, State
from notifications.providers.base import Enquiry, Message, Webhook
from notifications.providers.config import KINDS
from notifications.sandbox import keys
from notifications.sandbox.ses import TOPIC_ARN

PUBLIC_URL = "https://notices.example.com"
SECRET = "whsec_c2FuZGJveCB3ZWJob29rIHNlY3JldA=="
TABLES = {
    "postmark": {"token": "token", "webhook_secret": SECRET},
    "ses": {
        "region": "eu-west-1",
        "access_key_id": "sandbox",
        "secret_access_key": "key",
        "insights": True,
        "configuration_set": "notices",
        "topic_arn": TOPIC_ARN,
    },
    "sendgrid": {"api_key": "key", "webhook_public_key": keys.sendgrid_public()},
    "mailgun": {"api_key": "key", "domain": "mail.example.com", "webhook_secret": SECRET},
    "resend": {"api_key": "key", "webhook_secret": SECRET},
    "telnyx": {"api_key": "key", "from": "+12025550199", "webhook_public_key": keys.telnyx_public()},
    "twilio": {"account_sid": "AC" + "0" * 32, "auth_token": SECRET, "from": "+12025550199"},
}
EMAIL_KINDS = [kind for kind in TABLES if KINDS[kind].channel is Channel.EMAIL]
TEXT_KINDS = [kind for kind in TABLES if kind not in EMAIL_KINDS]


class Driver:
    def __init__(self, kind, url, public_url="", **settings):
        adapter = KINDS[kind]
        if kind == "smtp":
            table = {"host": "127.0.0.1", "tls": "none"} | settings
        else:
            table = (
                TABLES[kind]
                | {"base_url": url}
                | ({"queue_url": f"{url}/0/events"} if kind == "ses" else {})
                | settings
            )
        self.provider = adapter("main", adapter.settings_class.model_validate(table))
        self.provider.public_url = public_url
        self.kind = kind
        self.is_email = adapter.channel is Channel.EMAIL
        self.to = "reader@example.com" if self.is_email else "+12025550101"
        self._runner = asyncio.Runner()

    def run(self, call, timeout=5):
        return self._runner.run(asyncio.wait_for(call, timeout))

    def message(self, **fields):
        defaults = {"reference": uuid.uuid4().hex, "to": self.to, "text": "Grüße & 100% = €5 + more"}
        if self.is_email:
            defaults |= {"sender": "Shop <shop@example.com>", "subject": "Héllo", "html": "<p>Grüße</p>"}
        return Message(**defaults | fields)

    def send(self, message=None, timeout=5):
        (report,) = self.run(self.provider.send([message or self.message()]), timeout)
        return report

    def enquiry(self, message, external_id="", shift=timedelta()):
        start = datetime.now(UTC) - timedelta(seconds=20) + shift
        return Enquiry(
            message.reference, start, start + timedelta(seconds=40), external_id, message.to, message.text
        )

    def lookup(self, message, external_id):
        return self.run(self.provider.lookup(self.enquiry(message, external_id)))

    def search(self, message, **options):
        return self.run(self.provider.search(self.enquiry(message, **options)))

    def sweep(self, feed, cursor=""):
        events = []
        while True:
            page = self.run(self.provider.read_feed(feed, cursor))
            events, cursor = events + page.events, page.cursor
            if not page.more:
                return events, cursor

    def authentic(self, webhook):
        return self.run(self.provider.authenticate(webhook))

    def close(self):
        self.run(self.provider.close())
        self._runner.close()


def as_webhook(post):
    return Webhook(
        post.body, {name.lower(): value for name, value in post.headers.items()}, urlsplit(post.url).query
    )


def verdict(reports):
    """The highest state that these reports support, and its reason."""
    best = max(reports, key=lambda report: list(State).index(report.state) if report.state else -1)
    return best.state, best.reason


def http_reply(status, data, headers=""):
    body = data if isinstance(data, bytes) else json.dumps(data).encode()
    return (
        f"HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {len(body)}\r\n{headers}\r\n".encode()
        + body
    )
