"""The `reconcile` job: serves the ladder, searches for unknowns and answers the ledger's alarms."""

import asyncio
import time
from typing import Any

import structlog

from notifications.foundation.terms import Answer, Source
from notifications.ledger import alarms, pauses
from notifications.ledger.exchange import TICK_SECONDS, Exchange, Returned
from notifications.ledger.rules.evidence import Finding
from notifications.providers.base import Provider, Report
from notifications.work.chains import Hold
from reconcile.polling import due, matching

log = structlog.get_logger()

_IDLE_SECONDS = 2 * TICK_SECONDS


class Poller(Exchange):
    call = "lookup"

    def __init__(self, hold: Hold | None = None) -> None:
        super().__init__()
        self._next_alarms = 0.0

    def turn(self, *, take_work: bool) -> None:
        began = time.monotonic()
        self.collect()
        self.record()
        if take_work:
            for provider in self.providers:
                self._fill(provider)
            if began >= self._next_alarms:
                self._next_alarms = began + (0 if alarms.answer_alarms() else 1)
        self.rest(began, 0 if take_work and self._next_alarms == began else _IDLE_SECONDS)

    def prepare(self, findings: list[Finding]) -> list[Finding]:
        return [matching.screen(finding) for finding in findings]

    def _fill(self, provider: Provider[Any]) -> None:
        room = provider.settings.concurrency - self.in_flight[provider.name]
        if room > 0 and (room := pauses.allowance(provider.name, self.call, room)):
            checks = due.claim(provider, room)
            self.in_flight[provider.name] += len(checks)
            self.network.start([self._ask(provider, check) for check in checks])

    async def _ask(self, provider: Provider[Any], check: due.Check) -> None:
        reports: list[Report] = []
        try:
            if check.enquiry:
                ask = provider.lookup if check.source == Source.POLL else provider.search
                async with asyncio.timeout(provider.settings.timeout):
                    reports = await ask(check.enquiry)
        except TimeoutError:
            reports = [Report(Answer.TIMED_OUT)]
        except Exception:
            log.exception("adapter_failed", provider=provider.name)
            reports = [Report(Answer.ERROR)]
        finding = Finding(check.notice_id, check.attempt_id, check.source, reports, check.asked_at)
        self.network.post(Returned(provider.name, [finding]))
