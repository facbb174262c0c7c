"""The reconcile job's steps for a restore: noticing it, and searching the providers for what was sent in the gap."""

from collections import deque
from datetime import timedelta
from typing import Any

from notifications.jobs.steps import Step
from notifications.ledger.sending import throttles
from notifications.ledger.sending.calls import CallResult, ProviderCalls
from notifications.providers.base import Provider
from notifications.providers.client import requests_made
from reconcile.polling.poller import bounded
from reconcile.recovery import detection, held_notices
from reconcile.recovery import searches as recovery_searches
from reconcile.recovery.models import Recovery
from reconcile.recovery.searches import Search

_DETECTING = Step("restore_detection", "Checking whether the database has gone back")
_TIDYING = Step("recovery_tidying", "Clearing away the searches after a restore")
_SEARCHING = Step("recovery_search", "Searching “{}” after a restore")
# A search that is not recorded is made again when its lease ends.
_RECORDING = Step("recovery_recording", "Recording the searches after a restore", every=timedelta(minutes=2))


class Searcher:
    def __init__(self, calls: ProviderCalls) -> None:
        self._calls = calls
        self._answered: deque[tuple[str, Search]] = deque()
        self._recovery: Recovery | None = None
        self._tidied = False

    @property
    def busy(self) -> bool:
        return bool(self._answered)

    def detect_restore(self, *, take_work: bool) -> bool:
        """False if it cannot tell whether the database has gone back."""
        _DETECTING.run(self._detect, take_work)
        return not _DETECTING.is_failing()

    def record_searches(self) -> None:
        if self._answered:
            with _RECORDING.guard():
                self._record_searches()

    def start_searches(self) -> None:
        if not self._recovery:
            return
        if not self._tidied:
            _TIDYING.run(self._tidy, self._recovery)
        for provider in self._calls.providers:
            if provider.abilities.search:
                _SEARCHING.run(self._start_searches, self._recovery, provider, subject=provider.name)

    def _detect(self, take_work: bool) -> None:
        self._recovery = recovery = detection.in_force()
        if recovery and recovery.paused and take_work:
            held_notices.hold_unsettled(recovery)

    def _tidy(self, recovery: Recovery) -> None:
        recovery_searches.record(recovery, recovery_searches.without_provider())
        recovery_searches.forget_old()
        self._tidied = True

    def _record_searches(self) -> None:
        answered = [self._answered.popleft() for _ in range(len(self._answered))]
        for name in {name for name, _ in answered}:
            throttles.note_answers(name, "lookup", [r for at, s in answered if at == name for r in s.reports])
        if self._recovery:
            recovery_searches.record(self._recovery, [search for _, search in answered])

    def _start_searches(self, recovery: Recovery, provider: Provider[Any]) -> None:
        if allowed := self._calls.reserve(provider, self._calls.free_slots(provider)):
            searches = recovery_searches.claim(recovery, provider, allowed)
            self._calls.start(provider, [self._search(provider, search) for search in searches])
            self._calls.give_back(provider, allowed - len(searches))

    async def _search(self, provider: Provider[Any], search: Search) -> None:
        requests_made.set(0)
        if search.enquiry:
            search.reports = await bounded(
                provider, provider.search(search.enquiry), provider.settings.timeout
            )
        self._answered.append((provider.name, search))
        self._calls.network.post(
            CallResult(provider.name, [], extra_requests=max(requests_made.get() - 1, 0))
        )
