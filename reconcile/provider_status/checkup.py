"""Tries each provider's credentials, sending nothing, and says what to mend and what evidence is out of reach."""

import asyncio
from collections.abc import Sequence
from typing import Any

import uvloop
from django.conf import settings

from notifications.core.enums import Channel
from notifications.core.errors import SetupError
from notifications.core.labels import CHANNELS
from notifications.jobs import failures, workers
from notifications.ledger import provider_registry
from notifications.providers.base import Diagnosis, Level, Provider
from reconcile.provider_status import recent_sends

INSTANCE = "This instance"


def examine() -> dict[str, list[Diagnosis]]:
    """The instance's own set-up, then each table's as the file now stands."""
    try:
        providers = list(provider_registry.on_disk().values())
    except SetupError as error:
        return {INSTANCE: [Diagnosis(Level.FAULT, str(error))]}
    found = uvloop.run(_check_all(providers))
    recent = recent_sends.recent()
    for provider, lines in zip(providers, found, strict=True):
        if provider.name in recent:
            lines += _real_sends(recent[provider.name])
    tables = {f"[{p.name}] {p.kind}": lines for p, lines in zip(providers, found, strict=True)}
    return {INSTANCE: _instance(providers), **tables}


async def _check_all(providers: Sequence[Provider[Any]]) -> list[list[Diagnosis]]:
    try:
        return await asyncio.gather(*(provider.check() for provider in providers))
    finally:
        await asyncio.gather(*(provider.close() for provider in providers))


def _real_sends(recent: recent_sends.RecentSends) -> list[Diagnosis]:
    """A fault if recent sends have failed, which a trial of the credentials would not show."""
    advice = "A notice's timeline has the provider's reply. This fault stands until sends succeed again."
    return [Diagnosis(Level.FAULT, f"{recent.trouble} {advice}")] if recent.trouble else []


def _instance(providers: Sequence[Provider[Any]]) -> list[Diagnosis]:
    lines = [Diagnosis(Level.OK, "The database answers, and the keys are the ones that it was written with.")]
    served = provider_registry.defaults(providers)
    for channel in Channel:
        if channel not in served:
            message = f"{CHANNELS[channel]} notices have no provider. Add one to {settings.PROVIDERS_FILE}."
            lines.append(Diagnosis(Level.GAP if providers else Level.FAULT, message))
    if not settings.PUBLIC_URL:
        message = "There is no public address, so no webhook arrives and optional mail is refused."
        lines.append(Diagnosis(Level.GAP, f"{message} Set NOTICELEDGER_URL."))
    elif not settings.PUBLIC_URL.startswith("https:"):
        message = "Webhooks and one-click unsubscribe need https. Put it in NOTICELEDGER_URL."
        lines.append(Diagnosis(Level.GAP, message))
    if workers.stalled_jobs():
        message = "No worker is running, so nothing is sent or checked. Start `noticeledger serve`."
        lines.append(Diagnosis(Level.GAP, message))
    return lines + [Diagnosis(Level.FAULT, failures.describe(each)) for each in failures.lasting()]
