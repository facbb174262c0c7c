"""The `send` job: claims due attempts, submits each once, and records every reply, however late."""

import asyncio
import math
import time
from datetime import datetime
from typing import Any

import structlog
from django.db import connection

from notifications.core import sql
from notifications.core.enums import Answer, Reason, Source, State
from notifications.jobs.slices import Job
from notifications.jobs.steps import Step
from notifications.ledger import provider_registry
from notifications.ledger.attachments.memory_budget import MemoryAllowance
from notifications.ledger.locked_notices import SEND_SIGNAL
from notifications.ledger.routing import queues, snapshot
from notifications.ledger.rules.health import NOT_STARTED, WORKER_FROZE
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import dispatch
from notifications.ledger.sending.calls import CallResult, ProviderCalls
from notifications.ledger.sending.dispatch import ClaimedAttempt
from notifications.providers.base import Provider, Report

log = structlog.get_logger()

_LARGEST_CLAIM = 1000
# Intake wakes the sender with NOTIFY, so this only has to catch retries and scheduled notices.
_IDLE_SECONDS = 0.5
_HELD_UP_SECONDS = 1
_SENDING = Step("sending", "Sending through “{}”")
_RECORDING = Step("send_recording", "Recording the replies to sends")


def _timed_out(when: float) -> Report:
    """A timer that fires late shows that this process was held up, which is no ground for pausing the provider."""
    held_up = time.monotonic() > when + _HELD_UP_SECONDS
    return Report(Answer.TIMED_OUT, State.SUBMISSION_UNKNOWN, code=WORKER_FROZE if held_up else "")


class Sender(Job):
    lock_seconds = 0

    def __init__(self) -> None:
        self.calls = ProviderCalls("send", on_recorded=self._note_recorded)
        # For each provider, when the slice before this one handed over. Its requests count against the limit too.
        self._shared_since: dict[str, datetime] = {}
        self._listening_on: object = None
        self._takes_work = False
        # Each reply that is lost leaves an unknown. So a provider whose replies were lost is given one notice
        # in a slice, until a reply is recorded.
        self._trials_left = {p.name: 1 for p in self.calls.providers if _RECORDING.has_failed_lately()}

    @property
    def busy(self) -> bool:
        return self.calls.busy

    def take_over(self, at: datetime) -> None:
        self._shared_since = {provider.name: at for provider in self.calls.providers}

    def should_hand_over(self, seconds_worked: float) -> bool:
        return super().should_hand_over(seconds_worked) or provider_registry.was_edited()

    def turn(self, *, take_work: bool) -> float:
        self._takes_work, more_waiting = take_work, False
        self.calls.collect()
        if take_work:
            self._listen()
            # Claim first, so that the provider is at work while the replies are recorded.
            more_waiting = self._fill_all()
        with _RECORDING.guard():
            self.calls.record()
        return 0 if more_waiting else _IDLE_SECONDS

    def wait(self, seconds: float) -> None:
        if not self._takes_work:
            self.calls.wait(seconds)
        elif seconds:
            self.calls.wait(0 if self._was_notified() else seconds, [connection.connection.fileno()])

    def _note_recorded(self, provider: str, recorded: list[Finding]) -> None:
        if recorded:
            self._trials_left.pop(provider, None)
        else:
            self._trials_left.setdefault(provider, 1)

    def _listen(self) -> None:
        connection.ensure_connection()
        if self._listening_on is not connection.connection:
            sql.execute(f"LISTEN {SEND_SIGNAL}")
            self._listening_on = connection.connection
        self._was_notified()

    def _was_notified(self) -> bool:
        """Also clears the notifications that have come."""
        with connection.wrap_database_errors:
            return bool(list(connection.connection.notifies(timeout=0)))

    def _free_requests(self, provider: Provider[Any]) -> int:
        inherited = 0
        if since := self._shared_since.get(provider.name):
            inherited = math.ceil(dispatch.sending_since_before(provider, since) / provider.batch_size)
            if not inherited:
                del self._shared_since[provider.name]
        return self.calls.free_slots(provider) - inherited

    def _fill_all(self) -> bool:
        if not (waiting := queues.waiting()):
            return False
        routing = snapshot.read()
        more_waiting = False
        # A probe goes first, or the provider that has taken over would leave it no notice.
        for provider in sorted(
            self.calls.providers, key=lambda provider: provider.name not in routing.probes_due
        ):
            load = self.calls.memory[provider.name].restrict(queues.workload_for(provider, routing, waiting))
            if load.queues:
                pace = routing.paces.get(provider.name)
                more_waiting |= bool(_SENDING.run(self._fill, provider, load, pace, subject=provider.name))
        return more_waiting

    def _fill(self, provider: Provider[Any], load: queues.Workload, pace: float | None) -> bool:
        """Start as many requests as there is room for. True if there may be room and work for more."""
        if is_trial := provider.name in self._trials_left:
            size, most = 1, self._trials_left[provider.name]
        else:
            size, most = provider.batch_size, max(_LARGEST_CLAIM // provider.batch_size, 1)
        if not (allowed := self.calls.reserve(provider, min(self._free_requests(provider), most), pace)):
            return False
        # Measured before the claim, so this is never later than the lease that the database grants.
        lease_ends = time.monotonic() + provider.lease_seconds
        memory = self.calls.memory[provider.name]
        claimed = dispatch.claim(provider, allowed * size, load, for_files := MemoryAllowance(memory.free))
        if is_trial:
            self._trials_left[provider.name] -= len(claimed)
        requests = [claimed[start : start + size] for start in range(0, len(claimed), size)]
        self.calls.start(
            provider,
            [
                memory.track((each.message for each in request), self._submit(provider, request, lease_ends))
                for request in requests
            ],
        )
        self.calls.give_back(provider, allowed - len(requests), pace)
        return len(requests) == most or for_files.ran_out

    async def _submit(
        self, provider: Provider[Any], submissions: list[ClaimedAttempt], lease_ends: float
    ) -> None:
        def post(reports: list[Report], *, call_ended: bool = True) -> None:
            findings = [
                Finding(submission.notice_id, submission.attempt_id, Source.SEND_REPLY, [report])
                for submission, report in zip(submissions, reports, strict=True)
            ]
            self.calls.network.post(CallResult(provider.name, findings, call_ended))

        def for_all(report: Report) -> list[Report]:
            return [report] * len(submissions)

        messages = [submission.message for submission in submissions]
        timeout = provider.timeout_for(messages)
        # A large request extends its timeout and its lease by the same time.
        lease_left = lease_ends + (timeout - provider.settings.timeout) - time.monotonic()
        # Too little of the lease is left to hear a reply. Nothing has left, so this is no unknown.
        if lease_left <= timeout:
            post(
                for_all(
                    Report(Answer.UNREACHABLE, State.TRANSIENT_FAILURE, Reason.TEMPORARY, code=NOT_STARTED)
                )
            )
            return
        loop, listening = asyncio.get_running_loop(), asyncio.timeout(None)
        times_out, stop_listening_at = time.monotonic() + timeout, loop.time() + lease_left

        def time_out() -> None:
            """The timeout is recorded as an unknown, while the call listens on for a late reply."""
            post(for_all(_timed_out(times_out)), call_ended=False)
            listening.reschedule(stop_listening_at)

        timer = loop.call_later(timeout, time_out)
        try:
            async with listening:
                post(await provider.send(messages))
        except TimeoutError:
            self.calls.network.post(CallResult(provider.name, []))
        except Exception:
            log.exception("adapter_failed", provider=provider.name)
            post(for_all(Report(Answer.ERROR, State.SUBMISSION_UNKNOWN)))
        finally:
            timer.cancel()

    def close(self) -> None:
        self.calls.close()
        # A connection that listens but is never read would make PostgreSQL keep every signal.
        if connection.connection is not None and self._listening_on is connection.connection:
            connection.close()
