"""The `reconcile` job: gathers evidence of what became of attempts, and acts on the times that fall due."""

import time

from notifications.core.batches import skipping_on_error
from notifications.core.enums import Source
from notifications.jobs.slices import Job
from notifications.jobs.steps import Step, statement_timeout
from notifications.ledger import provider_registry
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import alarms
from notifications.ledger.sending.calls import ProviderCalls
from reconcile.inbox import services, storage
from reconcile.polling import matching
from reconcile.polling.feed_reader import FeedReader
from reconcile.polling.poller import Poller
from reconcile.recovery.searcher import Searcher

_IDLE_SECONDS = 0.5
_INBOX_STATEMENT_SECONDS = 10
_INBOX = Step("inbox", "Applying the inbox")
_INBOX_PRUNING = Step("inbox_pruning", "Clearing away old events from the inbox")
_RECORDING = Step("check_recording", "Recording the answers to checks")
_ALARMS = Step("alarms", "Acting on expiries, deadlines and lost replies")


class Reconciler(Job):
    def __init__(self) -> None:
        self.calls = ProviderCalls("lookup", screen=matching.screen, on_recorded=_wake_inbox)
        self._feeds = FeedReader(self.calls)
        self._searcher = Searcher(self.calls)
        self._poller = Poller(self.calls)
        self._next_pruning = self._next_alarms = 0.0

    @property
    def busy(self) -> bool:
        return self.calls.busy or self._feeds.busy or self._searcher.busy

    def should_hand_over(self, seconds_worked: float) -> bool:
        return super().should_hand_over(seconds_worked) or provider_registry.was_edited()

    def turn(self, *, take_work: bool) -> float:
        # Evidence that has already come goes first, since it may make a lookup or a resend unnecessary.
        with statement_timeout(_INBOX_STATEMENT_SECONDS):
            self._feeds.store_pages()
            if take_work:
                self._apply_inbox()
                self._feeds.start_reads()
        is_database_checked = self._searcher.detect_restore(take_work=take_work)
        self._searcher.record_searches()
        _RECORDING.run(self._record_answers)
        if take_work:
            self._searcher.start_searches()
            self._poller.start_checks()
        # After an unnoticed restore, an alarm could call a notice expired that went out in time.
        has_more = take_work and is_database_checked and self._answer_alarms()
        self._poller.start_replays()
        return 0 if has_more else _IDLE_SECONDS

    def wait(self, seconds: float) -> None:
        self.calls.wait(seconds)

    def close(self) -> None:
        self.calls.close()

    def _apply_inbox(self) -> None:
        if _INBOX.run(services.apply_due) == services.BATCH:
            self.calls.wake_in(0)
        if time.monotonic() >= self._next_pruning:
            self._next_pruning = time.monotonic() + 1
            _INBOX_PRUNING.run(storage.delete_expired)

    def _record_answers(self) -> None:
        self.calls.collect()
        self.calls.record()

    def _answer_alarms(self) -> bool:
        """Once a second, or at once again if there were any."""
        if time.monotonic() < self._next_alarms:
            return False
        were_any = bool(_ALARMS.run(alarms.answer_alarms))
        self._next_alarms = 0 if were_any else time.monotonic() + 1
        return were_any


def _wake_inbox(provider: str, recorded: list[Finding]) -> None:
    """An event that came before its attempt had an id can be matched now. The inbox would try it again only later."""
    reports = [report for finding in recorded if finding.source != Source.POLL for report in finding.reports]
    with skipping_on_error():
        services.wake([report.external_id for report in reports if report.external_id])
