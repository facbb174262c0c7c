"""One provider of any kind in front of the ledger, with its webhooks and feeds."""

import json
from urllib.parse import urlsplit

from django.test import Client

from notifications.ledger.models import Attempt, Observation
from notifications.suppression import selectors
from reconcile.inbox import services
from reconcile.inbox.models import InboundEvent
from tests.providers.support import PUBLIC_URL, SECRET, TABLES, TEXT_KINDS
from tests.world import EMAIL, PHONE


class Line:
    def __init__(self, world, kind, **options):
        self.world, self.sandbox = world, world.sandbox
        if kind == "smtp":
            table = {"host": "127.0.0.1", "port": self.sandbox.smtp_port, "tls": "none"}
        else:
            table = TABLES[kind] | {"base_url": self.sandbox.url, "lookup_rate": 10_000}
        table |= {"kind": kind, "send_rate": 10_000} | options
        lines = [f"{key} = {json.dumps(value)}" for key, value in table.items() if value is not None]
        world.use_providers("\n".join(["[main]", *lines]))
        self.is_text = kind in TEXT_KINDS
        self.to = PHONE if self.is_text else EMAIL

    def post(self, **more):
        return self.world.post(**({"email": None, "phone": PHONE} if self.is_text else {}), **more)

    def send(self, fault=None, **more):
        if fault:
            self.sandbox.inject(fault)
        notice = self.post(**more)
        self.world.send()
        return notice

    def webhooks(self, key=None):
        return self.sandbox.webhooks(key or self.to, f"{PUBLIC_URL}/hooks/main/", SECRET)

    def deliver(self, posts):
        statuses = [
            post_hook(post.body, post.headers, urlsplit(post.url).query).status_code for post in posts
        ]
        services.apply_due()
        return statuses

    def reconcile(self, **duration):
        self.world.wait(**duration)
        self.world.poll()


def post_hook(body, headers, query="", path="/hooks/main/"):
    headers = {name.lower(): value for name, value in headers.items()}
    kind = headers.pop("content-type", "application/json")
    return Client(enforce_csrf_checks=True).generic("POST", f"{path}?{query}", body, kind, headers=headers)


def attempt_of(notice):
    return Attempt.objects.get(notice_id=notice, number=1)


def sources(notice):
    return list(Observation.objects.filter(notice_id=notice).order_by("id").values_list("source", flat=True))


def suppressed():
    return sorted(selectors.matching().values_list("channel", "reason", "scope"))


def fates():
    return list(InboundEvent.objects.order_by("id").values_list("fate", flat=True))
