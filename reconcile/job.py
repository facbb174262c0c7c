"""The `reconcile` job: the poller, with the inbox, feeds, mailboxes, outbound webhooks and mailings beside it."""

import asyncio
import time
from collections import deque
from datetime import timedelta
from typing import Any

import structlog

from notifications.core.batches import skipping_on_error
from notifications.core.enums import Answer, Source
from notifications.jobs.leases import Hold
from notifications.jobs.steps import LockTimeout, Step, StepFailed, statement_timeout
from notifications.ledger.sending import rate_limits, throttles
from notifications.ledger.sending.calls import CallResult
from notifications.mailings import enqueue
from notifications.providers.base import Feed, Page, Provider, Report
from notifications.webhooks.job import WebhookJob
from reconcile.inbox import feeds, services, storage
from reconcile.inbox.models import FeedCursor
from reconcile.recovery.searcher import Searcher

log = structlog.get_logger()

_LONGEST_WAIT_FOR_THE_RATE = 10
_LOCK_SECONDS = 3
_SIDE_STATEMENT_SECONDS = 10
_INBOX = Step("inbox", "Applying the inbox")
_INBOX_PRUNING = Step("inbox_pruning", "Clearing away old events from the inbox")
_FEEDS = Step("feeds", "Starting to read feeds and mailboxes")
# A page that is not kept is read again when its lease ends.
_FEED = Step("feed", "Reading “{}”", every=timedelta(minutes=2))
_MAILINGS = Step("mailings", "Feeding the mailings")


class Reconciler(Searcher):
    def __init__(self, hold: Hold | None = None) -> None:
        super().__init__(hold)
        self._lock_timeout = LockTimeout(_LOCK_SECONDS)
        self._pages: deque[tuple[FeedCursor, Page]] = deque()
        self._next_round = self._next_feeding = 0.0
        self._webhooks = WebhookJob(wake=lambda: self.network.post(CallResult("", [], call_ended=False)))

    @property
    def busy(self) -> bool:
        return super().busy or bool(self._pages) or self._webhooks.busy

    def turn(self, *, take_work: bool) -> None:
        self._lock_timeout.apply()
        with statement_timeout(_SIDE_STATEMENT_SECONDS):
            # Evidence that has already come goes first, since it may make a lookup or a resend unnecessary.
            self._keep_pages()
            if take_work:
                self._take_side_work()
            self._webhooks.turn(take_work=take_work)
        super().turn(take_work=take_work)

    def _take_side_work(self) -> None:
        if _INBOX.run(services.apply_due) == services.BATCH:
            self.wake_in(0)
        if time.monotonic() >= self._next_round:
            self._next_round = time.monotonic() + 1
            _FEEDS.run(self._start_feeds)
            _INBOX_PRUNING.run(storage.delete_expired)
        if time.monotonic() >= self._next_feeding:
            _MAILINGS.run(self._feed_mailings)

    def close(self) -> None:
        self._webhooks.close()
        super().close()
        self._lock_timeout.lift()

    def record(self) -> None:
        found = [finding for finding in self._unrecorded if finding.source != Source.POLL]
        super().record()
        # The inbox tries those events again by itself, only later.
        with skipping_on_error():
            services.wake([r.external_id for finding in found for r in finding.reports if r.external_id])

    def _feed_mailings(self) -> None:
        wait = enqueue.step()
        self._next_feeding = time.monotonic() + wait
        self.wake_in(wait)

    def _keep_pages(self) -> None:
        while self._pages:
            mark, page = self._pages.popleft()
            with _FEED.guard(f"{mark.provider}/{mark.feed}"):
                self._keep(mark, page)

    def _keep(self, mark: FeedCursor, page: Page) -> None:
        if page.answer == Answer.THROTTLED:
            throttles.note_answers(
                mark.provider, self.call, [Report(page.answer, retry_after=page.retry_after)]
            )
        feeds.store_page(mark, page)
        if page.more:
            self._next_round = 0
        if page.answer != Answer.THROTTLED and (fault := feeds.FAULTS.get(page.answer)):
            raise StepFailed(f"{fault.capitalize()}.")

    def _start_feeds(self) -> None:
        for provider, mark in feeds.due(self.providers):
            if not throttles.allowance(provider.name, self.call, 1):
                continue
            # Booked ahead, so that a long line of lookups cannot keep a STOP from being read.
            wait = rate_limits.reserve(provider, self.call, _LONGEST_WAIT_FOR_THE_RATE)
            if wait is not None and feeds.claim(provider, mark):
                self.in_flight[provider.name] += 1
                self.network.start([self._read(provider, mark, wait)])

    async def _read(self, provider: Provider[Any], mark: FeedCursor, wait: float) -> None:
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
        self.network.post(CallResult(provider.name, []))
