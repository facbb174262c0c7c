"""The poller, with the searches that follow a restore beside it."""

from collections import deque
from typing import Any

from notifications.ledger.sending import pauses
from notifications.ledger.sending.exchange import Returned
from notifications.providers.base import Provider
from notifications.providers.http import requests_made
from notifications.recovery import holding, noticing
from notifications.recovery.models import Recovery
from notifications.work.chains import Hold
from reconcile.polling.poller import Poller, bounded
from reconcile.recovery import searching
from reconcile.recovery.searching import Search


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
        self._recovery = recovery = noticing.in_force()
        if recovery and recovery.paused and take_work:
            holding.sweep(recovery)
        self._record_searches()
        if recovery and take_work and not self._tidied:
            self._tidied = True
            searching.record(recovery, searching.without_provider())
            searching.forget_old()
        super().turn(take_work=take_work)

    def _record_searches(self) -> None:
        answered = [self._answered.popleft() for _ in range(len(self._answered))]
        for name in {name for name, _ in answered}:
            pauses.note_answers(name, self.call, [r for at, s in answered if at == name for r in s.reports])
        if answered and self._recovery:
            searching.record(self._recovery, [search for _, search in answered])

    def _fill(self, provider: Provider[Any]) -> None:
        free = provider.settings.concurrency - self.in_flight[provider.name]
        if self._recovery and provider.abilities.search and (room := self.take_room(provider, free)):
            searches = searching.claim(self._recovery, provider, room)
            self.in_flight[provider.name] += len(searches)
            self.network.start([self._search(provider, search) for search in searches])
            self.give_back(provider, room - len(searches))
        super()._fill(provider)

    async def _search(self, provider: Provider[Any], search: Search) -> None:
        requests_made.set(0)
        if search.enquiry:
            search.reports = await bounded(
                provider, provider.search(search.enquiry), provider.settings.timeout
            )
        self._answered.append((provider.name, search))
        self.network.post(Returned(provider.name, [], extra_requests=max(requests_made.get() - 1, 0)))
