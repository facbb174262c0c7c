"""Queues alerts in the outbox and delivers them, by webhook or by mail.

They go through neither the ledger's queue nor the `webhooks` job, since either may be what the alert is about.
"""

import asyncio
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import structlog
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.enums import Answer, Channel, State
from notifications.core.ids import new_id
from notifications.jobs.steps import Step, StepFailed
from notifications.ledger import provider_registry
from notifications.ledger.routing import pauses
from notifications.ledger.timeline.labels import NO_ANSWERS
from notifications.providers.base import Message, Provider, Report
from notifications.webhooks import credentials, guard, outbox
from notifications.webhooks.client import TIMEOUT_SECONDS, encode, post_once
from notifications.webhooks.credentials import Metadata
from notifications.webhooks.models import Delivery
from reconcile.alerts.kinds import OF_A_PROVIDER, News
from reconcile.alerts.models import Alert, Destination

log = structlog.get_logger()

# The delivery's new state, and a remark for people.
Outcome = tuple[Delivery.State, str]

RETRIES = outbox.RetryPolicy(timedelta(seconds=30), timedelta(minutes=5), give_up_after=timedelta(hours=24))
DELIVERING = Step("alert_delivery", "Passing alerts on to one of their destinations", RETRIES.longest_wait)
_CLAIMING = Step("alert_queue", "Working through the alerts to pass on", timedelta(minutes=1))
# Their timeouts together stay well inside the lease.
_MOST_PROVIDERS = 3
# Other tasks wait for this process, so it starts no try after this long.
_SLICE_SECONDS = 5


def enqueue(alerts: Sequence[Alert], destinations: Sequence[Destination], news: News, now: datetime) -> None:
    Delivery.objects.bulk_create(
        Delivery(
            id=new_id(now),
            endpoint_id=destination.id,
            type=news,
            subject_id=alert.id,
            summary=alert.summary,
            state=Delivery.State.RETRYING,
            began_at=now,
            due_at=now,
            try_count=0,
            tries=[],
        )
        for alert in alerts
        for destination in destinations
    )


def deliver_due() -> bool:
    """Deliver for a few seconds. True if more may be due."""
    ends = time.monotonic() + _SLICE_SECONDS
    with _CLAIMING.guard():
        while taken := outbox.LEASE.take(_with_something_due().order_by("lease_until"), limit=1):
            with DELIVERING.guard(str(taken[0].id)):
                _deliver_oldest(taken[0])
            if time.monotonic() >= ends:
                return True
    return False


def _with_something_due() -> QuerySet[Destination]:
    return Destination.objects.alias(next_due_at=outbox.next_due_at()).filter(next_due_at__lte=clock.now())


def _deliver_oldest(destination: Destination) -> None:
    delivery = outbox.waiting(destination.id).order_by("id").first()
    if delivery is None:
        outbox.LEASE.release(destination)
        return
    began = time.monotonic()
    state, remark = _try(destination, delivery)
    RETRIES.note_try(delivery, state, remark, round((time.monotonic() - began) * 1000), clock.now())
    with transaction.atomic():
        if outbox.LEASE.release(destination, until=delivery.due_at):
            outbox.save_tries([delivery])
    if state != Delivery.State.DELIVERED:
        log.warning(
            "alert_not_passed_on",
            alert=delivery.subject_id,
            destination=destination.id,
            outcome=delivery.state,
        )
    if state == Delivery.State.RETRYING:
        raise StepFailed(remark)


def _try(destination: Destination, delivery: Delivery) -> Outcome:
    send = _by_mail if destination.route == Destination.Route.MAIL else _by_webhook
    try:
        alert = Alert.objects.get(id=str(delivery.subject_id))
        return send(alert, delivery, credentials.read(destination.id))
    except Exception:
        log.exception("alert_route_failed", destination=destination.id)
        return Delivery.State.RETRYING, "The try failed on our side. The log says where."


def _link(alert: Alert) -> str:
    return settings.PUBLIC_URL + reverse("alert", args=[alert.id]) if settings.PUBLIC_URL else ""


def _wording(alert: Alert, delivery: Delivery) -> tuple[str, str]:
    """The headline and the text."""
    at = f"{delivery.began_at:%Y-%m-%d %H:%M} UTC"
    if delivery.type == News.RAISED:
        headline, lines = f"Alert: {alert.title}", [delivery.summary, alert.about.advice, f"Raised at {at}."]
    else:
        headline, lines = f"Cleared: {alert.title}", ["This no longer holds.", f"Cleared at {at}."]
    prefix = "[Test instance] " if Instance.current().is_test else ""
    return prefix + headline, "\n".join(filter(None, [*lines, _link(alert)]))


def allowed_networks() -> guard.Networks:
    """An alert may also go to a pager's agent on this machine, so that it gets out when the network is the trouble."""
    return [*settings.WEBHOOK_NETWORKS, *guard.LOOPBACK]


def _by_webhook(alert: Alert, delivery: Delivery, metadata: Metadata) -> Outcome:
    """Every try has the same `webhook-id`, so the receiver can tell a repeat."""
    provider = alert.subject if alert.kind in OF_A_PROVIDER else ""
    data = {"id": alert.id, "kind": alert.kind, "provider": provider or None, "title": alert.title}
    payload = {
        "type": delivery.type,
        "timestamp": delivery.began_at,
        "text": "\n".join(_wording(alert, delivery)),
        "data": {**data, "summary": delivery.summary, "url": _link(alert) or None},
    }
    result = post_once(credentials.target(metadata, allowed_networks()), delivery.id.hex, encode(payload))
    return Delivery.State.DELIVERED if result.ok else Delivery.State.RETRYING, result.remark


def _by_mail(alert: Alert, delivery: Delivery, metadata: Metadata) -> Outcome:
    """Through the first provider that takes it: never a paused one, and last the one that the alert is about."""
    if not Instance.current().may_write_to(metadata["to"]):
        return Delivery.State.GIVEN_UP, "The address is not on this test instance's allow-list."
    paused = {pause.provider for pause in pauses.current()}
    free = [
        p for p in provider_registry.fresh_providers() if p.channel == Channel.EMAIL and p.name not in paused
    ]
    if not free:
        return Delivery.State.RETRYING, "No mail provider is free: each is paused, or none is set up."
    subject, text = _wording(alert, delivery)
    sender = f"Notice Ledger <{metadata['sender']}>"
    message = Message(delivery.id.hex, metadata["to"], text, sender, subject=subject)
    state, remarks = Delivery.State.RETRYING, []
    for provider in sorted(free, key=lambda p: p.name == alert.subject)[:_MOST_PROVIDERS]:
        report = asyncio.run(_submit(provider, message))
        if report.state in (State.ACCEPTED, State.DELIVERED):
            return Delivery.State.DELIVERED, f"“{provider.name}” took it."
        remarks.append(f"“{provider.name}” {NO_ANSWERS.get(report.answer, 'refused it')}.")
        # It may have gone, so this provider is not asked again. Another is: a lost alert costs more than a copy.
        if report.state == State.SUBMISSION_UNKNOWN:
            state = Delivery.State.UNCONFIRMED
    return state, " ".join(remarks)


async def _submit(provider: Provider[Any], message: Message) -> Report:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return (await provider.send([message]))[0]
    except TimeoutError:
        return Report(Answer.TIMED_OUT, State.SUBMISSION_UNKNOWN)
    finally:
        await provider.close()
