"""Which provider carries an attempt. Only what was certainly not sent moves to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


@dataclass(slots=True)
class ProviderState:
    """A provider's present state: whether it is paused, observed, or may take over from another."""

    name: str
    stand_in: bool = False
    paused: bool = False
    takes_over: bool = True
    observing: bool = False
    enforced_since: datetime | None = None
    # Whether it has a lookup or a search.
    can_be_asked: bool = False

    def only_shows(self, sent_at: datetime) -> bool:
        """Whether the retries and fallbacks that would follow an attempt are shown instead of sent."""
        return self.observing or (self.enforced_since is not None and sent_at < self.enforced_since)


class Steer(StrEnum):
    """What an attempt's `steer` says about the provider named after it, as in `leave mail`."""

    # It may have the message already, so no other gets it.
    STAY = "stay"
    # It could not take the message, so the next one is tried first.
    LEAVE = "leave"

    def at(self, provider: str | None) -> str:
        return f"{self} {provider}"


class ChoiceReason(StrEnum):
    """Why a provider other than the channel's default carries an attempt, or why the default must."""

    ROUTED = "routed"
    STAYED = "stayed"
    PAUSED = "paused"
    NOT_TAKEN = "not_taken"


@dataclass(frozen=True, slots=True)
class ProviderChoice:
    # It may be paused, and then the attempt waits for it.
    provider: str
    reason: ChoiceReason | None = None
    instead_of: str = ""


def choose(
    provider_states: Sequence[ProviderState],
    steer: str,
    routed_to: str = "",
    *,
    only: bool = False,
    probing: str = "",
) -> ProviderChoice | None:
    """Choose among the channel's providers, given in order. One that is `probing` counts as running."""
    named = {provider_state.name: provider_state for provider_state in provider_states}
    verb, _, earlier = steer.partition(" ")
    if verb == Steer.STAY:
        return (
            ProviderChoice(earlier, ChoiceReason.STAYED if len(provider_states) > 1 else None)
            if earlier in named
            else None
        )
    if not provider_states or (only and routed_to not in named):
        return None
    first = named.get(routed_to, provider_states[0])
    usual = ProviderChoice(first.name, ChoiceReason.ROUTED if first.name == routed_to else None)
    candidates = [first] if only else [c for c in provider_states if c is first or _may_take_over(c, first)]
    leaving = verb == Steer.LEAVE and named.get(earlier) in candidates
    start = candidates.index(named[earlier]) + 1 if leaving else candidates.index(first)
    running = [c for c in candidates[start:] + candidates[:start] if not c.paused or c.name == probing]
    if not running or running[0] is first:
        return usual
    if first.paused or not leaving:
        return ProviderChoice(running[0].name, ChoiceReason.PAUSED, first.name)
    return ProviderChoice(running[0].name, ChoiceReason.NOT_TAKEN, earlier)


def _may_take_over(other: ProviderState, first: ProviderState) -> bool:
    # A stand-in would swallow real notices, and a provider under trial gets only what is routed to it.
    return other.takes_over and not other.observing and other.stand_in == first.stand_in
