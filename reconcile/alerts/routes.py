"""Passes one alert on, by webhook or by mail. Neither goes through the ledger's queue, which may be the trouble."""

import asyncio
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import orjson
from django.conf import settings
from django.urls import reverse
from standardwebhooks import Webhook

from notifications.accounts.models import Instance
from notifications.foundation import clock
from notifications.foundation.terms import Answer, Channel, State
from notifications.ledger import configured, pauses
from notifications.ledger.pages.words import SILENCES
from notifications.providers.base import Message, Provider, Report
from notifications.providers.http import JSON, Endpoint, Reply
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


def by_webhook(dispatch: Dispatch, label: dict[str, str]) -> Result:
    """Tried until it is answered. Every try has the same `webhook-id`, so the receiver can tell a repeat."""
    alert = dispatch.alert
    data = {"id": alert.id, "kind": alert.kind, "provider": alert.subject or None, "title": alert.title}
    payload = {
        "type": f"alert.{dispatch.event}",
        "timestamp": dispatch.at,
        "text": "\n".join(_wording(dispatch)),
        "data": {**data, "summary": dispatch.summary, "url": _link(dispatch) or None},
    }
    body, now = orjson.dumps(payload, option=orjson.OPT_UTC_Z), datetime.now(UTC)
    headers = {
        "webhook-id": dispatch.id.hex,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(
            Webhook(key).sign(dispatch.id.hex, now, body.decode()) for key in _secrets(label)
        ),
    }
    reply = asyncio.run(_post(label["url"], body, headers))
    outcome = Dispatch.Outcome.ACCEPTED if reply.ok else Dispatch.Outcome.WAITING
    return outcome, f"It {SILENCES[reply.fault] if reply.fault else f'answered {reply.status}'}."


def _secrets(label: dict[str, str]) -> list[str]:
    overlapping = "previous_until" in label and clock.now() < datetime.fromisoformat(label["previous_until"])
    return [label["secret"], label["previous_secret"]] if overlapping else [label["secret"]]


async def _post(url: str, body: bytes, headers: dict[str, str]) -> Reply:
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}"
    endpoint = Endpoint(origin, {}, TIMEOUT_SECONDS)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return await endpoint.request("POST", url[len(origin) :], body, JSON, headers)
    except TimeoutError:
        return Reply(fault=Answer.TIMED_OUT)
    finally:
        await endpoint.close()


def by_mail(dispatch: Dispatch, label: dict[str, str]) -> Result:
    """Through the first provider that takes it: never a paused one, and last the one that the alert is about."""
    if not Instance.current().may_write_to(label["to"]):
        return Dispatch.Outcome.GIVEN_UP, "The address is not on this test instance's allow-list."
    paused = {stoppage.provider for stoppage in pauses.stoppages()}
    free = [p for p in configured.fresh_providers() if p.channel == Channel.EMAIL and p.name not in paused]
    if not free:
        return Dispatch.Outcome.WAITING, "No mail provider is free: each is paused, or none is set up."
    subject, text = _wording(dispatch)
    message = Message(
        dispatch.id.hex, label["to"], text, f"Notice Ledger <{label['sender']}>", subject=subject
    )
    outcome, remarks = Dispatch.Outcome.WAITING, []
    for provider in sorted(free, key=lambda p: p.name == dispatch.alert.subject)[:_MOST_PROVIDERS]:
        report = asyncio.run(_submit(provider, message))
        if report.state in (State.ACCEPTED, State.DELIVERED):
            return Dispatch.Outcome.ACCEPTED, f"“{provider.name}” took it."
        remarks.append(f"“{provider.name}” {SILENCES.get(report.answer, 'refused it')}.")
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
