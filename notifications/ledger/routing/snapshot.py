"""The routes, pauses and provider settings at one moment, read in one query."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from notifications.core import clock, sql
from notifications.ledger import provider_registry
from notifications.ledger.rules import health, routing
from notifications.ledger.rules.routing import ProviderChoice, ProviderState
from notifications.providers.base import Provider

_READ = """
    SELECT
        (SELECT json_agg(control) FROM ledger_control control),
        (SELECT json_agg(route) FROM ledger_route route),
        (SELECT json_agg(pause) FROM ledger_stoppage pause WHERE ended_at IS NULL),
        (SELECT json_agg(mailing_id) FROM ledger_pausedmailing)
"""


@dataclass(slots=True)
class RoutingSnapshot:
    now: datetime
    provider_states: dict[str, ProviderState]
    # The provider, and whether it is the only one, for a template's id and a channel.
    routes: dict[tuple[int, str], tuple[str, bool]]
    paused_templates: set[int]
    # The paused providers that one notice may try now.
    probes_due: set[str]
    # Requests a second, for the providers that resumed a short while ago.
    paces: dict[str, float]
    paused_mailings: set[UUID]
    # Those that `provider_states` was made from, since a request on another thread may take up an edit.
    providers: dict[str, Provider[Any]]

    def is_paused(self, template_id: int, mailing_id: UUID | None) -> bool:
        return template_id in self.paused_templates or mailing_id in self.paused_mailings

    def choose(
        self, template_id: int, channel: str, steer: str = "", *, probing: str = ""
    ) -> ProviderChoice | None:
        routed_to, only = self.routes.get((template_id, channel), ("", False))
        return routing.choose(self._of(channel), steer, routed_to, only=only, probing=probing)

    def taken_over_by(self, provider: str) -> str:
        """The provider that has taken over from this one, if any has."""
        choice = routing.choose(self._of(self.providers[provider].channel), "", provider)
        return choice.provider if choice and choice.provider != provider else ""

    def _of(self, channel: str) -> list[ProviderState]:
        return [self.provider_states[p.name] for p in self.providers.values() if p.channel == channel]


def _time(text: Any) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def read(now: datetime | None = None) -> RoutingSnapshot:
    now = now or clock.now()
    controls, routes, in_force, mailings = (rows or [] for rows in sql.fetch(_READ)[0])
    providers = provider_registry.providers()
    provider_states = {
        name: ProviderState(name, p.settings.sandbox, can_be_asked=p.abilities.lookup or p.abilities.search)
        for name, p in providers.items()
    }
    paces = {}
    for control in controls:
        provider_state = provider_states.setdefault(control["provider"], ProviderState(control["provider"]))
        provider_state.takes_over = control["takes_over"]
        provider_state.observing = bool(control["observing_since"])
        provider_state.enforced_since = _time(control["enforced_since"])
        if pace := health.pace_after_resuming(control["pace"], _time(control["resumed_at"]), now):
            paces[provider_state.name] = pace
    paused, not_to_probe = set(), set()
    for pause in in_force:
        if pause["provider"] in provider_states:
            provider_states[pause["provider"]].paused = True
            paused.add(pause["provider"])
            if not ((probe_at := _time(pause["probe_at"])) and probe_at <= now):
                not_to_probe.add(pause["provider"])
    return RoutingSnapshot(
        now,
        provider_states,
        {(route["template_id"], route["channel"]): (route["provider"], route["only"]) for route in routes},
        {pause["template_id"] for pause in in_force if pause["template_id"]},
        paused - not_to_probe,
        paces,
        set(map(UUID, mailings)),
        providers,
    )
