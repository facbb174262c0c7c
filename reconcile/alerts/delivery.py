"""Passes one alert on, by webhook or by mail. Neither goes through the ledger's queue, which may be the trouble."""

import asyncio
from typing import Any

import orjson
from django.conf import settings
from django.urls import reverse

from notifications.accounts.models import Instance
from notifications.core.enums import Answer, Channel, State
from notifications.ledger import provider_registry
from notifications.ledger.routing import pauses
from notifications.ledger.timeline.labels import NO_ANSWERS
from notifications.providers.base import Message, Provider, Report
from notifications.webhooks import credentials, guard
from notifications.webhooks.client import post_once
from reconcile.alerts.kinds import OF_A_PROVIDER
from reconcile.alerts.models import Dispatch

Result = tuple[Dispatch.Outcome, str]

TIMEOUT_SECONDS = 10
_MOST_PROVIDERS = 3
LONGEST_TRY_SECONDS = _MOST_PROVIDERS * TIMEOUT_SECONDS


def _link(dispatch: Dispatch) -> str:
    return settings.PUBLIC_URL + reverse("alert", args=[dispatch.alert_id]) if settings.PUBLIC_URL else ""


def _wording(dispatch: Dispatch) -> tuple[str, str]:
    alert = dispatch.alert
    if dispatch.event == Dispatch.Event.RAISED:
        headline, lines = f"Alert: {alert.title}", [dispatch.summary, alert.about.advice]
    else:
        headline, lines = f"Cleared: {alert.title}", ["This no longer holds."]
    lines += [f"{dispatch.event.capitalize()} at {dispatch.at:%Y-%m-%d %H:%M} UTC.", _link(dispatch)]
    return ("[Test instance] " if Instance.current().is_test else "") + headline, "\n".join(
        filter(None, lines)
    )


def by_webhook(dispatch: Dispatch, metadata: dict[str, str]) -> Result:
    """Tried until it is answered. Every try has the same `webhook-id`, so the receiver can tell a repeat."""
    alert = dispatch.alert
    provider = alert.subject if alert.kind in OF_A_PROVIDER else ""
    data = {"id": alert.id, "kind": alert.kind, "provider": provider or None, "title": alert.title}
    payload = {
        "type": f"alert.{dispatch.event}",
        "timestamp": dispatch.at,
        "text": "\n".join(_wording(dispatch)),
        "data": {**data, "summary": dispatch.summary, "url": _link(dispatch) or None},
    }
    body = orjson.dumps(payload, option=orjson.OPT_UTC_Z)
    result = post_once(credentials.target(metadata, networks()), dispatch.id.hex, body)
    return Dispatch.Outcome.ACCEPTED if result.ok else Dispatch.Outcome.WAITING, result.remark


def networks() -> guard.Networks:
    """An alert may also go to a pager's agent on this machine, so that it gets out when the network is the trouble."""
    return [*settings.WEBHOOK_NETWORKS, *guard.LOOPBACK]


def by_mail(dispatch: Dispatch, metadata: dict[str, str]) -> Result:
    """Through the first provider that takes it: never a paused one, and last the one that the alert is about."""
    if not Instance.current().may_write_to(metadata["to"]):
        return Dispatch.Outcome.GIVEN_UP, "The address is not on this test instance's allow-list."
    paused = {stoppage.provider for stoppage in pauses.current()}
    free = [
        p for p in provider_registry.fresh_providers() if p.channel == Channel.EMAIL and p.name not in paused
    ]
    if not free:
        return Dispatch.Outcome.WAITING, "No mail provider is free: each is paused, or none is set up."
    subject, text = _wording(dispatch)
    message = Message(
        dispatch.id.hex, metadata["to"], text, f"Notice Ledger <{metadata['sender']}>", subject=subject
    )
    outcome, remarks = Dispatch.Outcome.WAITING, []
    for provider in sorted(free, key=lambda p: p.name == dispatch.alert.subject)[:_MOST_PROVIDERS]:
        report = asyncio.run(_submit(provider, message))
        if report.state in (State.ACCEPTED, State.DELIVERED):
            return Dispatch.Outcome.ACCEPTED, f"“{provider.name}” took it."
        remarks.append(f"“{provider.name}” {NO_ANSWERS.get(report.answer, 'refused it')}.")
        # It may have gone, so this provider is not asked again. Another is: a lost alert costs more than a copy.
        if report.state == State.SUBMISSION_UNKNOWN:
            outcome = Dispatch.Outcome.UNCONFIRMED
    return outcome, " ".join(remarks)


async def _submit(provider: Provider[Any], message: Message) -> Report:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return (await provider.send([message]))[0]
    except TimeoutError:
        return Report(Answer.TIMED_OUT, State.SUBMISSION_UNKNOWN)
    finally:
        await provider.close()
