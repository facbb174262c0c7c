"""A job's calls to providers: how many may start, which are in flight, and recording what they bring back."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import structlog

from notifications.core.batches import collecting_item_errors, report_item_error
from notifications.jobs.network import Call, Network
from notifications.jobs.steps import Step
from notifications.ledger import provider_registry
from notifications.ledger.attachments.memory_budget import MemoryBudget
from notifications.ledger.findings import record_findings
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import rate_limits, throttles
from notifications.providers.base import Provider, Report

log = structlog.get_logger()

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
    call: throttles.CallKind | None = None
    # Requests beyond the one that the rate limit allowed for. Later calls wait for them.
    extra_requests: int = 0


class ProviderCalls:
    """Shared by the steps of one slice.

    `screen` may change a finding before it is recorded. `on_recorded` is then given each provider's name and those of
    its findings that were recorded, which is none if all were lost.
    """

    def __init__(
        self,
        call: throttles.CallKind,
        *,
        screen: Callable[[Finding], Finding] = lambda finding: finding,
        on_recorded: Callable[[str, list[Finding]], None],
    ) -> None:
        self.call, self._screen, self._on_recorded = call, screen, on_recorded
        self.providers = provider_registry.fresh_providers()
        self.network: Network[CallResult] = Network()
        self.in_flight: Counter[str] = Counter()
        self.memory = {provider.name: MemoryBudget() for provider in self.providers}
        self._unrecorded: list[Finding] = []
        self._findings_from: dict[str, list[Finding]] = defaultdict(list)
        self._heard: dict[tuple[str, throttles.CallKind], list[Report]] = defaultdict(list)
        # When a rate limit that is holding work back next has room.
        self._wake_at = math.inf
        self._collected_at = 0.0
        self._extra_requests: Counter[str] = Counter()

    @property
    def busy(self) -> bool:
        return bool(self._unrecorded) or any(self.in_flight.values())

    def free_slots(self, provider: Provider[Any]) -> int:
        free: int = provider.settings.concurrency - self.in_flight[provider.name]
        return free

    def start(self, provider: Provider[Any], calls: list[Call]) -> None:
        """Each takes a slot, until it posts a result that says that it has ended."""
        self.in_flight[provider.name] += len(calls)
        self.network.start(calls)

    def reserve(self, provider: Provider[Any], wanted: int, ceiling: float | None = None) -> int:
        """How many calls the provider's throttle and rate limit allow now. Give back those that are not made."""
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
        self._collected_at = time.monotonic()
        if self._unrecorded:
            # The last turn could not record them. Until one can, every further send might end as an unknown.
            self.record()
        for result in self.network.collect():
            self.in_flight[result.provider] -= result.call_ended
            self._unrecorded += result.findings
            if result.findings:
                self._findings_from[result.provider] += result.findings
            self._extra_requests[result.provider] += result.extra_requests
            for finding in result.findings:
                self._heard[result.provider, result.call or self.call] += finding.reports
        for each in self.providers:
            self.give_back(each, -self._extra_requests.pop(each.name, 0))
        for provider, call in list(self._heard):
            with _PAUSING.guard(provider):
                throttles.note_answers(provider, call, self._heard[provider, call])
            del self._heard[provider, call]

    def record(self) -> None:
        """If the database is away this raises, and the findings wait here for the next turn."""
        self._unrecorded = [self._screen(finding) for finding in self._unrecorded]
        for _ in range(_TRIES_TO_RECORD):
            with collecting_item_errors() as errors:
                self._unrecorded = record_findings(self._unrecorded)
        for error in errors:
            report_item_error(error)
        for finding in self._unrecorded:
            log.error("finding_not_recorded", attempt=finding.attempt_id, source=finding.source)
        lost = {finding.attempt_id for finding in self._unrecorded}
        self._unrecorded = []
        while self._findings_from:
            provider, findings = self._findings_from.popitem()
            self._on_recorded(provider, [each for each in findings if each.attempt_id not in lost])

    def wait(self, seconds: float, wake_on: Iterable[int] = ()) -> None:
        """Sleep until a result comes, a rate limit has room, a descriptor is readable or the time is up."""
        until_room = max(self._wake_at - time.monotonic(), _GATHER_SECONDS)
        self._wake_at = math.inf
        self.network.wait(min(seconds, until_room), wake_on)
        if self.busy:
            time.sleep(max(0, self._collected_at + _GATHER_SECONDS - time.monotonic()))

    def close(self) -> None:
        self.network.close([provider.close() for provider in self.providers])
