"""The `send` job: claims due attempts, submits each once, and records every reply, however late."""

import asyncio
import math
import time
from typing import Any

import structlog
from django.db import connection

from notifications.core import sql
from notifications.core.enums import Answer, Reason, Source, State
from notifications.jobs.leases import Hold
from notifications.jobs.steps import Step
from notifications.ledger.attachments.memory_budget import MemoryAllowance
from notifications.ledger.locked_notices import SEND_SIGNAL
from notifications.ledger.routing import queues, snapshot
from notifications.ledger.rules.evidence import Finding
from notifications.ledger.rules.health import NOT_STARTED, WORKER_FROZE
from notifications.ledger.sending import dispatch
from notifications.ledger.sending.calls import TICK_SECONDS, CallResult, ProviderCalls
from notifications.ledger.sending.dispatch import Submission
from notifications.providers.base import Provider, Report

log = structlog.get_logger()

_LARGEST_CLAIM = 1000
# Intake rings at once, so this only has to catch retries and scheduled notices.
_IDLE_SECONDS = 2 * TICK_SECONDS
_HELD_UP_SECONDS = 1
_SENDING = Step("sending", "Sending through “{}”")
_RECORDING = Step("send_recording", "Recording the replies to sends")


def _timed_out(when: float) -> Report:
    """A timer that rings late shows that the silence was ours, which is no ground for pausing the provider."""
    held_up = time.monotonic() > when + _HELD_UP_SECONDS
    return Report(Answer.TIMED_OUT, State.SUBMISSION_UNKNOWN, code=WORKER_FROZE if held_up else "")


class Sender(ProviderCalls):
    call = "send"

    def __init__(self, hold: Hold | None = None) -> None:
        super().__init__()
        # The slice before this one may still have requests out, and they count against the limit.
        self._shared_since = {p.name: hold.since for p in self.providers} if hold and hold.handed_over else {}
        self._listening_on: object = None
        # Each reply that is lost leaves an unknown. So a provider whose replies were lost is given one notice
        # in a slice, until a reply is recorded.
        self._trials_left = {p.name: 1 for p in self.providers} if _RECORDING.has_failed_lately() else {}

    def turn(self, *, take_work: bool) -> None:
        began = time.monotonic()
        self.collect()
        more_waiting = False
        if take_work:
            self._listen()
            # Claim first, so that the provider is at work while the replies are recorded.
            more_waiting = self._fill_all()
        with _RECORDING.guard():
            self.record()
        if not more_waiting:
            self._rest(began, take_work)

    def after_recording(self, provider: str, *, any_recorded: bool) -> None:
        if any_recorded:
            self._trials_left.pop(provider, None)
        else:
            self._trials_left.setdefault(provider, 1)

    def _listen(self) -> None:
        connection.ensure_connection()
        if self._listening_on is not connection.connection:
            sql.execute(f"LISTEN {SEND_SIGNAL}")
            self._listening_on = connection.connection
        self._was_rung()

    def _was_rung(self) -> bool:
        with connection.wrap_database_errors:
            return bool(list(connection.connection.notifies(timeout=0)))

    def _rest(self, began: float, take_work: bool) -> None:
        if not take_work:
            self.rest(began, TICK_SECONDS)
        else:
            self.rest(began, 0 if self._was_rung() else _IDLE_SECONDS, [connection.connection.fileno()])

    def _free_requests(self, provider: Provider[Any]) -> int:
        inherited = 0
        if since := self._shared_since.get(provider.name):
            inherited = math.ceil(dispatch.sending_since_before(provider, since) / provider.batch_size)
            if not inherited:
                del self._shared_since[provider.name]
        free: int = provider.settings.concurrency - self.in_flight[provider.name] - inherited
        return free

    def _fill_all(self) -> bool:
        if not (waiting := queues.waiting()):
            return False
        traffic = snapshot.read()
        more_waiting = False
        # A probe goes first, or the provider that has taken over would leave it no notice.
        for provider in sorted(self.providers, key=lambda provider: provider.name not in traffic.probes_due):
            load = self.cargo[provider.name].restrict(queues.workload_for(provider, traffic, waiting))
            if load.queues:
                pace = traffic.paces.get(provider.name)
                more_waiting |= bool(_SENDING.run(self._fill, provider, load, pace, subject=provider.name))
        return more_waiting

    def _fill(self, provider: Provider[Any], load: queues.Workload, pace: float | None) -> bool:
        """Start as many requests as there is room for. True if there may be room and work for more."""
        if is_trial := provider.name in self._trials_left:
            size, most = 1, self._trials_left[provider.name]
        else:
            size, most = provider.batch_size, max(_LARGEST_CLAIM // provider.batch_size, 1)
        if not (allowed := self.take_room(provider, min(self._free_requests(provider), most), pace)):
            return False
        # Taken before the claim, so it can only fall short of the lease that the database grants.
        lease_ends = time.monotonic() + provider.lease_seconds
        cargo = self.cargo[provider.name]
        claimed = dispatch.claim(provider, allowed * size, load, for_files := MemoryAllowance(cargo.free))
        if is_trial:
            self._trials_left[provider.name] -= len(claimed)
        requests = [claimed[start : start + size] for start in range(0, len(claimed), size)]
        self.in_flight[provider.name] += len(requests)
        self.network.start(
            [
                cargo.track((each.message for each in request), self._submit(provider, request, lease_ends))
                for request in requests
            ]
        )
        self.give_back(provider, allowed - len(requests), pace)
        return len(requests) == most or for_files.ran_out

    async def _submit(
        self, provider: Provider[Any], submissions: list[Submission], lease_ends: float
    ) -> None:
        def post(reports: list[Report], *, call_ended: bool = True) -> None:
            findings = [
                Finding(submission.notice_id, submission.attempt_id, Source.SEND_REPLY, [report])
                for submission, report in zip(submissions, reports, strict=True)
            ]
            self.network.post(CallResult(provider.name, findings, call_ended))

        def for_all(report: Report) -> list[Report]:
            return [report] * len(submissions)

        messages = [submission.message for submission in submissions]
        timeout = provider.timeout_for(messages)
        # The lease has grown by as much as the timeout.
        lease_left = lease_ends + (timeout - provider.settings.timeout) - time.monotonic()
        # Too little of the lease is left to hear a reply. Nothing has left, so this is no unknown.
        if lease_left <= timeout:
            post(
                for_all(
                    Report(Answer.UNREACHABLE, State.TRANSIENT_FAILURE, Reason.TEMPORARY, code=NOT_STARTED)
                )
            )
            return
        # The timeout is recorded as an unknown, while the call listens on for a late reply.
        times_out = time.monotonic() + timeout
        timer = asyncio.get_running_loop().call_later(
            timeout, lambda: post(for_all(_timed_out(times_out)), call_ended=False)
        )
        try:
            async with asyncio.timeout(lease_left):
                post(await provider.send(messages))
        except TimeoutError:
            self.network.post(CallResult(provider.name, []))
        except Exception:
            log.exception("adapter_failed", provider=provider.name)
            post(for_all(Report(Answer.ERROR, State.SUBMISSION_UNKNOWN)))
        finally:
            timer.cancel()

    def close(self) -> None:
        super().close()
        # A connection that listens but is never read would make PostgreSQL keep every signal.
        if connection.connection is not None and self._listening_on is connection.connection:
            connection.close()
