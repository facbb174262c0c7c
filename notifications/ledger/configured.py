"""The providers of this instance, as `providers.toml` stood when the process started."""

from collections.abc import Iterable
from copy import deepcopy
from functools import cache
from typing import Any

from django.conf import settings

from notifications.foundation.terms import Channel
from notifications.providers.base import Provider
from notifications.providers.config import load_providers


@cache
def providers() -> dict[str, Provider[Any]]:
    return on_disk()


def on_disk() -> dict[str, Provider[Any]]:
    """What a restart would use."""
    return load_providers(settings.PROVIDERS_FILE, settings.PUBLIC_URL)


def fresh_providers() -> list[Provider[Any]]:
    """Adapters of their own for one event loop."""
    # The cached adapters never make a call, so a copy shares no connection.
    return [deepcopy(provider) for provider in providers().values()]


def defaults(candidates: Iterable[Provider[Any]]) -> dict[Channel, Provider[Any]]:
    """The first provider for each channel."""
    chosen: dict[Channel, Provider[Any]] = {}
    for provider in candidates:
        chosen.setdefault(provider.channel, provider)
    return chosen
