"""What each provider can do and how it is doing, in the console's words. It calls no provider."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from notifications.core import clock
from notifications.core.enums import Answer, EvidenceLevel, Source
from notifications.ledger import provider_registry
from notifications.ledger.models import Throttle
from notifications.ledger.routing import pauses
from notifications.providers.base import Abilities, Feed, Provider
from reconcile.inbox.feeds import FAULTS
from reconcile.inbox.models import FeedCursor, InboundEvent
from reconcile.provider_status.recent_sends import RecentSends, recent

_PROOFS = {
    EvidenceLevel.DELIVERY: "Delivery reports",
    EvidenceLevel.BOUNCES: "Bounces only",
    EvidenceLevel.NONE: "Acceptance only",
}
_FEEDS = {
    Feed.STATUS: "Status feed",
    Feed.BOUNCES: "Bounce feed",
    Feed.KEYWORDS: "Keyword feed",
    Feed.MAILBOX: "Bounce mailbox",
}


@dataclass(frozen=True)
class FeedState:
    label: str
    read_at: datetime | None
    fault: str


@dataclass(frozen=True)
class ProviderSummary:
    provider: Provider[Any]
    is_default: bool
    health: tuple[str, str]
    sends: RecentSends
    last_webhook: datetime | None
    abilities: list[tuple[str, str]]
    feeds: list[FeedState]


def summaries() -> list[ProviderSummary]:
    providers = list(provider_registry.providers().values())
    defaults = list(provider_registry.defaults(providers).values())
    recent_sends = recent()
    found = []
    for provider in providers:
        sends = recent_sends.get(provider.name, RecentSends())
        feeds = _feeds(provider)
        webhooks = InboundEvent.objects.filter(provider=provider.name, source=Source.WEBHOOK).order_by("-id")
        found.append(
            ProviderSummary(
                provider,
                provider in defaults,
                _health(provider, sends, feeds),
                sends,
                webhooks.values_list("at", flat=True).first(),
                _abilities(provider.abilities),
                feeds,
            )
        )
    return found


def _feeds(provider: Provider[Any]) -> list[FeedState]:
    places = {place.feed: place for place in FeedCursor.objects.filter(provider=provider.name)}
    return [
        FeedState(_FEEDS[feed], place.read_at, FAULTS.get(place.answer, ""))
        for feed in provider.abilities.feeds
        for place in [places.get(feed) or FeedCursor()]
    ]


def _health(provider: Provider[Any], sends: RecentSends, feeds: list[FeedState]) -> tuple[str, str]:
    pause_causes = {pause.cause for pause in pauses.in_force().filter(provider=provider.name)}
    throttles = list(Throttle.objects.filter(provider=provider.name))
    if Answer.ACCOUNT_REFUSED in pause_causes | {throttle.cause for throttle in throttles}:
        return "Refuses our account", "bad"
    if pause_causes:
        return "Paused", "bad"
    if sends.failed_in_a_row:
        return "Sends are failing", "bad"
    if any(throttle.until > clock.now() for throttle in throttles):
        return "Asked us to wait", "warn"
    if sends.trouble:
        return "Few sends get through", "bad"
    if any(feed.fault for feed in feeds):
        return "A feed is failing", "warn"
    return (
        ("Answering", "good")
        if sends.count or any(f.read_at for f in feeds)
        else ("No recent calls", "neutral")
    )


def _abilities(own: Abilities) -> list[tuple[str, str]]:
    ways = [way for way, has in (("replay", own.replay_window), ("search", own.search)) if has]
    days = own.retention // timedelta(days=1) if own.retention else 0
    limits = [
        f"{rate:,g} {call}{'' if rate == 1 else 's'} a second"
        for call, rate in (("send", own.send_rate), ("lookup", own.lookup_rate))
        if rate
    ]
    return [
        ("Best evidence", _PROOFS[own.proof]),
        (
            "A lost reply",
            f"Settled by {' or '.join(ways)}" if ways else "Settled only by an event or a bounce",
        ),
        ("Lookups", f"For {days} day{'' if days == 1 else 's'} after a send" if own.lookup else "None"),
        ("Expiry", "Passed on to the provider" if own.expiry else "Checked before sending only"),
        ("Rate limit", ", ".join(limits) or "None"),
    ]
