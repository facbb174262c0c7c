"""The poller, with the searches that follow a restore beside it."""

from collections import deque
from datetime import timedelta
from typing import Any

from notifications.jobs.leases import Hold
from notifications.jobs.steps import Step
from notifications.ledger.sending import throttles
from notifications.ledger.sending.calls import CallResult
from notifications.providers.base import Provider
from notifications.providers.client import requests_made
from reconcile.polling.poller import Poller, bounded
from reconcile.recovery import detection, held_notices
from reconcile.recovery import searches as recovery_searches
from reconcile.recovery.models import Recovery
from reconcile.recovery.searches import Search

_DETECTING = Step("restore_detection", "Checking whether the database has gone back")
_TIDYING = Step("recovery_tidying", "Clearing away the searches after a restore")
_SEARCHING = Step("recovery_search", "Searching “{}” after a restore")
# A search that is not recorded is made again when its lease ends.
_RECORDING = Step("recovery_recording", "Recording the searches after a restore", every=timedelta(minutes=2))


class Searcher(Poller):
    def __init__(self, hold: Hold | None = None) -> None:
        super().__init__(hold)
        self._answered: deque[tuple[str, Search]] = deque()
        self._recovery: Recovery | None = None
        self._tidied = False

    @property
    def busy(self) -> bool:
        return super().busy or bool(self._answered)

    def turn(self, *, take_work: bool) -> None:
        # First, so that no alarm calls a notice expired that may have gone out in time.
        _DETECTING.run(self._detect, take_work)
        if self._answered:
            with _RECORDING.guard():
                self._record_searches()
        if self._recovery and take_work and not self._tidied:
            _TIDYING.run(self._tidy, self._recovery)
        super().turn(take_work=take_work)

    def _detect(self, take_work: bool) -> None:
        self._recovery = recovery = detection.in_force()
        if recovery and recovery.paused and take_work:
            held_notices.hold_unsettled(recovery)

    def _may_answer_alarms(self) -> bool:
        return not _DETECTING.is_failing()

    def _tidy(self, recovery: Recovery) -> None:
        recovery_searches.record(recovery, recovery_searches.without_provider())
        recovery_searches.forget_old()
        self._tidied = True

    def _record_searches(self) -> None:
        answered = [self._answered.popleft() for _ in range(len(self._answered))]
        for name in {name for name, _ in answered}:
            throttles.note_answers(
                name, self.call, [r for at, s in answered if at == name for r in s.reports]
            )
        if self._recovery:
            recovery_searches.record(self._recovery, [search for _, search in answered])

    def _take_work(self, provider: Provider[Any]) -> None:
        if self._recovery and provider.abilities.search:
            _SEARCHING.run(self._start_searches, self._recovery, provider, subject=provider.name)
        super()._take_work(provider)

    def _start_searches(self, recovery: Recovery, provider: Provider[Any]) -> None:
        if room := self.take_room(provider, provider.settings.concurrency - self.in_flight[provider.name]):
            searches = recovery_searches.claim(recovery, provider, room)
            self.in_flight[provider.name] += len(searches)
            self.network.start([self._search(provider, search) for search in searches])
            self.give_back(provider, room - len(searches))

    async def _search(self, provider: Provider[Any], search: Search) -> None:
        requests_made.set(0)
        if search.enquiry:
            search.reports = await bounded(
                provider, provider.search(search.enquiry), provider.settings.timeout
            )
        self._answered.append((provider.name, search))
        self.network.post(CallResult(provider.name, [], extra_requests=max(requests_made.get() - 1, 0)))
