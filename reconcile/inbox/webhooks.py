"""`POST /hooks/TABLE/`: authenticate, store, acknowledge. The `reconcile` job applies what is stored."""

import asyncio
import threading
from itertools import chain
from typing import Any

import structlog
import uvloop
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from notifications.core.concurrency import GroupCommit
from notifications.core.enums import Channel, Reason, Source
from notifications.core.permissions import Permission, requires
from notifications.ledger import provider_registry
from notifications.providers.base import MAX_WEBHOOK_BYTES, Event, Provider, Unverifiable, Webhook
from notifications.providers.events import inbound_event, unparsed
from reconcile.inbox import opt_outs, services, storage

log = structlog.get_logger()
_thread = threading.local()


def _reply(status: int, text: str = "") -> HttpResponse:
    return HttpResponse(text, status=status, content_type="text/plain")


@requires(Permission.ANYONE)
@csrf_exempt
@require_POST
def hook(request: HttpRequest, table: str) -> HttpResponse:
    provider = provider_registry.providers().get(table)
    if provider is None:
        return _reply(404, "providers.toml has no such table.")
    body = request.read(MAX_WEBHOOK_BYTES + 1)
    if len(body) > MAX_WEBHOOK_BYTES:
        return _reply(413, f"A webhook is at most {MAX_WEBHOOK_BYTES // 2**20} MiB.")
    headers = {name.lower(): value for name, value in request.headers.items()}
    try:
        if not receive(provider, Webhook(body, headers, request.META.get("QUERY_STRING", ""))):
            refusal = _reply(401, "The signature or password is wrong, or this table has no webhook secret.")
            refusal["WWW-Authenticate"] = 'Basic realm="webhooks"'
            return refusal
    except (Unverifiable, Error) as error:
        log.warning("webhook_put_off", provider=table, fault=type(error).__name__)
        return _reply(503, "This cannot be checked or stored just now. Send it again.")
    # Twilio reads a reply to an inbound text as instructions, and an empty one as none.
    return _reply(200)


def receive(provider: Provider[Any], webhook: Webhook) -> bool:
    """Whether the request is genuine. If so, its events are stored by the time that this returns."""
    if not _loop().run_until_complete(provider.authenticate(webhook)):
        log.warning("webhook_refused", provider=provider.name)
        return False
    _store_together(provider, _parse(provider, webhook))
    return True


def _store(provider: Provider[Any], webhooks: list[list[Event]]) -> list[None]:
    events = list(chain.from_iterable(webhooks))
    new = storage.store(
        provider.name, Source.WEBHOOK, events, trusted=provider.abilities.webhook_body_trusted
    )
    # An objection must hold before the next send, also when the workers are behind.
    urgent = [
        key
        for key, event in new.items()
        if opt_outs.may_be_opt_out(event) or event.report.reason is Reason.OPT_OUT
    ]
    if urgent:
        services.apply_now(urgent)
    return [None] * len(webhooks)


_store_together = GroupCommit(_store)


def _parse(provider: Provider[Any], webhook: Webhook) -> list[Event]:
    try:
        events = provider.parse_webhook(webhook)
    except Exception:
        log.exception("adapter_failed", provider=provider.name)
        events = [unparsed(webhook.body)]
    if provider.channel is not Channel.SMS:
        return events
    # What cannot be read may be a STOP, so it is taken as a text from nobody, which goes to a person.
    return [each if each.understood else inbound_event("", "", "", None, each.report.raw) for each in events]


def _loop() -> asyncio.AbstractEventLoop:
    # Making a loop for each request would cost more than storing the event.
    if not hasattr(_thread, "loop"):
        _thread.loop = uvloop.new_event_loop()
    loop: asyncio.AbstractEventLoop = _thread.loop
    return loop
