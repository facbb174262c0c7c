"""What sending and polling share: calls in flight for each provider, and recording what they bring back."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import structlog

from notifications.core.batches import collecting_item_errors, report_item_error
from notifications.jobs.network import Network
from notifications.jobs.steps import Step
from notifications.ledger import provider_registry
from notifications.ledger.attachments.memory_budget import MemoryBudget
from notifications.ledger.findings import record_findings
from notifications.ledger.rules.evidence import Finding
from notifications.ledger.sending import rate_limits, throttles
from notifications.providers.base import Provider, Report

log = structlog.get_logger()

TICK_SECONDS = 0.25
_TRIES_TO_RECORD = 3
# Replies that come a moment apart are recorded in one transaction rather than in many.
_GATHER_SECONDS = 0.02
_PAUSING = Step("provider_pausing", "Deciding whether to pause “{}”")


@dataclass(slots=True)
class CallResult:
    provider: str
    findings: list[Finding]
    # False for a timeout, after which the call still listens for a late reply.
    call_ended: bool = True
    # Set where it is not the job's usual kind of call.
    call: throttles.Call | None = None
    # Requests beyond the one that the rate limit allowed for. Later calls wait for them.
    extra_requests: int = 0


class ProviderCalls:
    call: ClassVar[throttles.Call]

    def __init__(self) -> None:
        self.providers = provider_registry.fresh_providers()
        self.network: Network[CallResult] = Network()
        self.in_flight: Counter[str] = Counter()
        self.cargo = {provider.name: MemoryBudget() for provider in self.providers}
        self._unrecorded: list[Finding] = []
        self._findings_from: dict[str, list[Finding]] = defaultdict(list)
        self._heard: dict[tuple[str, throttles.Call], list[Report]] = defaultdict(list)
        # When a rate limit that is holding work back next has room.
        self._wake_at = math.inf
        self._extra_requests: Counter[str] = Counter()

    @property
    def busy(self) -> bool:
        return bool(self._unrecorded) or any(self.in_flight.values())

    @property
    def outdated(self) -> bool:
        return provider_registry.was_edited()

    def take_room(self, provider: Provider[Any], wanted: int, ceiling: float | None = None) -> int:
        """How many calls the provider's pause and rate limit allow now. Give back what is not used."""
        if wanted <= 0 or not (wanted := throttles.allowance(provider.name, self.call, wanted)):
            return 0
        granted, wait = rate_limits.take(provider, self.call, wanted, ceiling)
        if granted < wanted:
            self.wake_in(wait)
        return granted

    def give_back(self, provider: Provider[Any], unused: int, ceiling: float | None = None) -> None:
        rate_limits.give_back(provider, self.call, unused, ceiling)

    def wake_in(self, seconds: float) -> None:
        self._wake_at = min(self._wake_at, time.monotonic() + seconds)

    def collect(self) -> None:
        """Free the slots of the calls that have ended, and heed any request to slow down."""
        if self._unrecorded:
            # The last turn could not record them. Until one can, every further send might end as an unknown.
            self.record()
        for returned in self.network.collect():
            self.in_flight[returned.provider] -= returned.call_ended
            self._unrecorded += returned.findings
            if returned.findings:
                self._findings_from[returned.provider] += returned.findings
            self._extra_requests[returned.provider] += returned.extra_requests
            for finding in returned.findings:
                self._heard[returned.provider, returned.call or self.call] += finding.reports
        for each in self.providers:
            self.give_back(each, -self._extra_requests.pop(each.name, 0))
        for provider, call in list(self._heard):
            with _PAUSING.guard(provider):
                throttles.note_answers(provider, call, self._heard[provider, call])
            del self._heard[provider, call]

    def record(self) -> None:
        """If the database is away this raises, and the findings wait here for the next turn."""
        self._unrecorded = self.prepare(self._unrecorded)
        for _ in range(_TRIES_TO_RECORD):
            with collecting_item_errors() as errors:
                self._unrecorded = record_findings(self._unrecorded)
        for error in errors:
            report_item_error(error)
        for finding in self._unrecorded:
            log.error("finding_not_recorded", attempt=finding.attempt_id, source=finding.source)
        lost = {finding.attempt_id for finding in self._unrecorded}
        for provider, findings in self._findings_from.items():
            self.after_recording(provider, any_recorded=any(each.attempt_id not in lost for each in findings))
        self._unrecorded = []
        self._findings_from.clear()

    def after_recording(self, provider: str, *, any_recorded: bool) -> None:
        pass

    def prepare(self, findings: list[Finding]) -> list[Finding]:
        return findings

    def rest(self, began: float, seconds: float, wake_on: Iterable[int] = ()) -> None:
        until_room = max(self._wake_at - time.monotonic(), _GATHER_SECONDS)
        self._wake_at = math.inf
        self.network.wait(min(seconds, until_room), wake_on)
        if self.busy:
            time.sleep(max(0, began + _GATHER_SECONDS - time.monotonic()))

    def close(self) -> None:
        self.network.close([provider.close() for provider in self.providers])
