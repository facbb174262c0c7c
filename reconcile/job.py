"""The `reconcile` job: the poller, with the inbox, feeds, mailboxes, outbound webhooks and mailings beside it."""

import asyncio
import time
from collections import deque
from typing import Any

import structlog
from django.db import Error

from notifications.events.delivering import Deliverer
from notifications.foundation.terms import Answer, Source
from notifications.ledger.sending import pace, pauses
from notifications.ledger.sending.exchange import Returned
from notifications.mailings.running import feeding
from notifications.providers.base import Feed, Page, Provider, Report
from notifications.work.chains import Hold
from reconcile.inbox import applying, feeds, storing
from reconcile.inbox.models import Bookmark
from reconcile.recovery.searcher import Searcher

log = structlog.get_logger()

_LONGEST_WAIT_FOR_THE_RATE = 10


class Reconciler(Searcher):
    def __init__(self, hold: Hold | None = None) -> None:
        super().__init__(hold)
        self._pages: deque[tuple[Bookmark, Page]] = deque()
        self._next_round = self._next_feeding = 0.0
        self._webhooks = Deliverer(wake=lambda: self.network.post(Returned("", [], call_ended=False)))

    @property
    def busy(self) -> bool:
        return super().busy or bool(self._pages) or self._webhooks.busy

    def turn(self, *, take_work: bool) -> None:
        # Evidence that has already come goes first, since it may make a lookup or a resend unnecessary.
        self._keep_pages()
        if take_work:
            if applying.apply_due() == applying.BATCH:
                self.wake_in(0)
            if time.monotonic() >= self._next_round:
                self._next_round = time.monotonic() + 1
                self._start_feeds()
                storing.forget_old()
            if time.monotonic() >= self._next_feeding:
                wait = feeding.step()
                self._next_feeding = time.monotonic() + wait
                self.wake_in(wait)
        self._webhooks.turn(take_work=take_work)
        super().turn(take_work=take_work)

    def close(self) -> None:
        self._webhooks.close()
        super().close()

    def record(self) -> None:
        found = [finding for finding in self._unrecorded if finding.source != Source.POLL]
        super().record()
        applying.wake([r.external_id for finding in found for r in finding.reports if r.external_id])

    def _keep_pages(self) -> None:
        while self._pages:
            mark, page = self._pages.popleft()
            if page.answer == Answer.THROTTLED:
                pauses.note_answers(
                    mark.provider, self.call, [Report(page.answer, retry_after=page.retry_after)]
                )
            try:
                feeds.keep(mark, page)
            except Error:
                raise
            except Exception:
                log.exception("page_not_kept", provider=mark.provider, feed=mark.feed)
            if page.more:
                self._next_round = 0

    def _start_feeds(self) -> None:
        for provider, mark in feeds.due(self.providers):
            if not pauses.allowance(provider.name, self.call, 1):
                continue
            # Booked ahead, so that a long line of lookups cannot keep a STOP from being read.
            wait = pace.reserve(provider, self.call, _LONGEST_WAIT_FOR_THE_RATE)
            if wait is not None and feeds.claim(provider, mark):
                self.in_flight[provider.name] += 1
                self.network.start([self._read(provider, mark, wait)])

    async def _read(self, provider: Provider[Any], mark: Bookmark, wait: float) -> None:
        await asyncio.sleep(wait)
        try:
            async with asyncio.timeout(provider.lease_seconds - _LONGEST_WAIT_FOR_THE_RATE):
                page = await provider.read_feed(Feed(mark.feed), mark.cursor)
        except TimeoutError:
            page = Page([], mark.cursor, answer=Answer.TIMED_OUT)
        except Exception:
            log.exception("adapter_failed", provider=provider.name)
            page = Page([], mark.cursor, answer=Answer.ERROR)
        self._pages.append((mark, page))
        self.network.post(Returned(provider.name, []))
