"""The reconcile job's steps for providers' feeds and mailboxes: reading a page, and storing it in the inbox."""

import asyncio
import time
from collections import deque
from datetime import timedelta
from typing import Any

import structlog

from notifications.core.enums import Answer
from notifications.jobs.steps import Step, StepFailed
from notifications.ledger.sending import rate_limits, throttles
from notifications.ledger.sending.calls import CallResult, ProviderCalls
from notifications.providers.base import Feed, Page, Provider, Report
from reconcile.inbox import feeds
from reconcile.inbox.models import FeedCursor

log = structlog.get_logger()

_LONGEST_WAIT_FOR_THE_RATE = 10
_FEEDS = Step("feeds", "Starting to read feeds and mailboxes")
# A page that is not stored is read again when its lease ends.
_FEED = Step("feed", "Reading “{}”", every=timedelta(minutes=2))


class FeedReader:
    def __init__(self, calls: ProviderCalls) -> None:
        self._calls = calls
        self._pages: deque[tuple[FeedCursor, Page]] = deque()
        self._next_round = 0.0

    @property
    def busy(self) -> bool:
        return bool(self._pages)

    def start_reads(self) -> None:
        if time.monotonic() >= self._next_round:
            self._next_round = time.monotonic() + 1
            _FEEDS.run(self._start_feeds)

    def store_pages(self) -> None:
        while self._pages:
            mark, page = self._pages.popleft()
            with _FEED.guard(f"{mark.provider}/{mark.feed}"):
                self._store(mark, page)

    def _store(self, mark: FeedCursor, page: Page) -> None:
        if page.answer == Answer.THROTTLED:
            throttles.note_answers(
                mark.provider, "lookup", [Report(page.answer, retry_after=page.retry_after)]
            )
        feeds.store_page(mark, page)
        if page.more:
            self._next_round = 0
        if page.answer != Answer.THROTTLED and (fault := feeds.FAULTS.get(page.answer)):
            raise StepFailed(f"{fault.capitalize()}.")

    def _start_feeds(self) -> None:
        for provider, mark in feeds.due(self._calls.providers):
            if not throttles.allowance(provider.name, "lookup", 1):
                continue
            # Booked ahead, so that a long line of lookups cannot keep a STOP from being read.
            wait = rate_limits.reserve(provider, "lookup", _LONGEST_WAIT_FOR_THE_RATE)
            if wait is not None and feeds.claim(provider, mark):
                self._calls.start(provider, [self._read(provider, mark, wait)])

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
        self._calls.network.post(CallResult(provider.name, []))
