"""Makes the checks that are due: looks attempts up, and replays or searches for those whose outcome is unknown."""

import asyncio
import time
from collections.abc import Awaitable
from functools import partial
from operator import itemgetter
from typing import Any

import structlog

from notifications.core.batches import run_batch_or_each
from notifications.core.enums import Answer, Source
from notifications.jobs.steps import Step
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import rate_limits, replay, throttles
from notifications.ledger.sending.calls import CallResult, ProviderCalls
from notifications.providers.base import LATE_REPLY_SECONDS, Message, Provider, Report
from notifications.providers.client import requests_made
from reconcile.polling.checks import Check, claim_due

log = structlog.get_logger()

_LONGEST_WAIT_TO_REPLAY = 10
_CHECKING = Step("checking", "Checking with “{}”")
_REPLAYING = Step("replaying", "Replaying unconfirmed sends")


class Poller:
    def __init__(self, calls: ProviderCalls) -> None:
        self._calls = calls
        self._replays: list[tuple[float, Provider[Any], Check]] = []

    def start_checks(self) -> None:
        for provider in self._calls.providers:
            _CHECKING.run(self._start_checks, provider, subject=provider.name)

    def start_replays(self) -> None:
        """Those that were booked, and whose turn has come."""
        if self._replays:
            _REPLAYING.run(self._start_replays)

    def _start_checks(self, provider: Provider[Any]) -> None:
        if allowed := self._calls.reserve(provider, self._calls.free_slots(provider)):
            checks = claim_due(provider, allowed)
            at_once = [check for check in checks if not self._book_replay(provider, check)]
            self._calls.start(provider, [self._ask(provider, check) for check in at_once])
            self._calls.give_back(provider, allowed - sum(check.enquiry is not None for check in checks))

    def _book_replay(self, provider: Provider[Any], check: Check) -> bool:
        """A replay is a send, so it heeds the throttle on sends and waits for its turn under their rate."""
        if not check.replayable or not throttles.allowance(provider.name, "send", 1):
            return False
        if (wait := rate_limits.reserve(provider, "send", _LONGEST_WAIT_TO_REPLAY)) is None:
            return False
        self._replays.append((time.monotonic() + wait, provider, check))
        self._calls.in_flight[provider.name] += 1
        return True

    def _start_replays(self) -> None:
        while self._replays:
            self._replays.sort(key=itemgetter(0))
            start_at, provider, check = self._replays[0]
            if start_at > (now := time.monotonic()):
                self._calls.wake_in(start_at - now)
                return
            if (memory := self._calls.memory[provider.name]).free <= 0:
                return
            wanted = [(check.attempt_id, check.notice_id)]
            cleared, _ = run_batch_or_each(partial(replay.prepare, provider), wanted)
            del self._replays[0]
            call = self._replay(provider, check, cleared[0] if cleared else None, now)
            self._calls.network.start([memory.track(cleared, call)])

    async def _replay(
        self, provider: Provider[Any], check: Check, message: Message | None, cleared_at: float
    ) -> None:
        """Replay if that is allowed, and search if it brings no id."""
        # A worker that froze after the checks must not act on them.
        if message and time.monotonic() < cleared_at + LATE_REPLY_SECONDS:
            seconds = provider.lease_seconds + message.upload_seconds
            [report] = await bounded(provider, provider.send([message]), seconds)
            finding = Finding(check.notice_id, check.attempt_id, Source.REPLAY, [replay.as_evidence(report)])
            if report.external_id:
                finding.asked_at = check.asked_at
            self._calls.network.post(CallResult(provider.name, [finding], bool(report.external_id), "send"))
            if report.external_id:
                return
        await self._ask(provider, check)

    async def _ask(self, provider: Provider[Any], check: Check) -> None:
        reports: list[Report] = []
        requests_made.set(0)
        if check.enquiry:
            ask = provider.lookup if check.source == Source.POLL else provider.search
            reports = await bounded(provider, ask(check.enquiry), provider.settings.timeout)
        finding = Finding(check.notice_id, check.attempt_id, check.source, reports, check.asked_at)
        self._calls.network.post(
            CallResult(provider.name, [finding], extra_requests=max(requests_made.get() - 1, 0))
        )


async def bounded(provider: Provider[Any], call: Awaitable[list[Report]], seconds: float) -> list[Report]:
    try:
        async with asyncio.timeout(seconds):
            return await call
    except TimeoutError:
        return [Report(Answer.TIMED_OUT)]
    except Exception:
        log.exception("adapter_failed", provider=provider.name)
        return [Report(Answer.ERROR)]
