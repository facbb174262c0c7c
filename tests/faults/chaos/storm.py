"""One run: posts the notices, strikes the processes on the way, waits for the end and calls the judge."""

import random
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import pairwise

import psycopg

from notifications.sandbox import keys
from notifications.sandbox.server import running
from tests.faults.chaos import havoc, judge
from tests.faults.chaos.caller import Caller
from tests.faults.chaos.courier import Courier
from tests.faults.chaos.weather import Weather
from tests.faults.chaos.workload import Workload, providers_toml

LATENCY_SECONDS = 0.1
# It only keeps a failure from hanging.
PATIENCE_SECONDS = 300
_PAUSES = "SELECT provider FROM ledger_stoppage"
# The one wait that a template cannot shorten: 15 minutes after a provider has given up on a message.
_SKIP_THE_LONG_WAIT = """
    UPDATE ledger_attempt SET due_at = now(), owed_at = now() WHERE id IN (
        SELECT id FROM ledger_attempt
        WHERE state = 'transient_failure' AND due_at > now() + interval '1 minute' AND owed_at = due_at
        FOR NO KEY UPDATE SKIP LOCKED
    )
"""


@dataclass
class Result:
    verdict: judge.Verdict
    # Faults of the run as a whole: a stall, a process that stayed away, a record that does not verify.
    troubles: list[str]
    counts: dict[str, Counter]
    seconds: float
    longest_silence: float = 0

    @property
    def violations(self):
        return self.verdict.violations + self.troubles


def prepare(instance):
    instance.environment["NOTICELEDGER_URL"] = instance.url
    script = "from tests.faults.chaos.templates import install; install()"
    for arguments in (("seed", "--notices", 0), ("shell", "--no-imports", "-c", script)):
        assert _succeeds(instance, *arguments), instance.log.read_text()


def _succeeds(instance, *arguments):
    return instance.start(*arguments).wait(2 * PATIENCE_SECONDS) == 0


def comes_true(condition, seconds=PATIENCE_SECONDS, every=0.02):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(every)
    return True


class Storm(ExitStack):
    def __init__(self, instance, notices, seed, say=lambda line: None):
        super().__init__()
        self.instance, self.seed, self.dice = instance, seed, random.Random(seed)
        self.workload = Workload(notices, seed)
        self.troubles = []
        self._began = time.monotonic()
        self.say = lambda line: say(f"{time.monotonic() - self._began:5.0f} s  {line}")

    def start(self):
        # Made now, since the sandbox would answer nothing while it made its key.
        keys.sns_certificate()
        sandbox = self.enter_context(running(LATENCY_SECONDS))
        self.courier = Courier(sandbox, self.instance.url, self.workload.tables, self.seed)
        self.callback(self.courier.stop)
        self.weather = Weather(
            self.seed, self.workload.natures, self.workload.tables, on_take=self.courier.carry
        )
        sandbox.direct(self.weather.choose, self.weather.observe)
        self.instance.folder.mkdir(exist_ok=True)
        (self.instance.folder / "providers.toml").write_text(providers_toml(sandbox))
        prepare(self.instance)
        self.havoc = self.enter_context(closing(havoc.Havoc(self.instance, self.dice)))
        self.caller = self.enter_context(closing(Caller(self.instance)))
        assert comes_true(lambda: self.instance.is_up() and self._both_clusters_work(), every=0.5), (
            self.instance.log.read_text()
        )
        self._census = self.havoc.census()

    def _both_clusters_work(self):
        return self.instance.sql(
            "SELECT count(*) FROM work_worker JOIN work_chain ON worker_id = work_worker.id"
            " WHERE alive_until > now() AND job = 'send' AND last_beat >= started_at"
        ) == [(2,)]

    def expect(self, condition, trouble, every=0.02, seconds=PATIENCE_SECONDS):
        if not (came_true := comes_true(condition, seconds, every)):
            self.troubles.append(trouble)
        return came_true

    def rage(self, blows):
        """Post a share of the notices for each blow."""
        count = len(self.workload.orders)
        edges = [count * n // (len(blows) + 1) for n in range(len(blows) + 2)]
        self.caller.post(self.workload.orders[: edges[1]], self.dice)
        for blow, (start, end) in zip(blows, pairwise(edges[1:]), strict=True):
            if not self._round(blow, start, end):
                return

    def _round(self, blow, start, end):
        """Strike while this share is being taken in, or sent. False after a stall."""
        promises, sends = self.caller.promises, self.weather.send_times
        # Short of all, since a suppressed notice is never sent.
        if not self.expect(lambda: len(sends) >= 0.8 * start, f"Sending stalled before {blow}"):
            return False
        self.caller.post(self.workload.orders[start:end], self.dice)
        part = self.dice.uniform(0.2, 0.5) * (end - start)
        sent = 0 if havoc.hits_intake(blow) else min(len(sends) + part, 0.9 * end)

        def strikes():
            return len(promises) >= start + part and len(sends) >= sent and self.havoc.strike(blow)

        struck = self.expect(strikes, f"The instance stalled before {blow}")
        self.say(f"{len(promises):,} acknowledged, {len(sends):,} sends: {' '.join(blow)}")
        return struck

    def _is_calm(self):
        with suppress(psycopg.OperationalError):
            self.instance.sql(_SKIP_THE_LONG_WAIT)
            waiting = "SELECT 1 FROM inbox_arrival WHERE fate = 'waiting' LIMIT 1"
            busy = self.havoc.is_freezing or self.courier.is_busy() or not self.caller.is_done()
            return not (
                busy or self.instance.sql(waiting) or self.caller.any_pending() or self.courier.is_busy()
            )
        return False

    def finish(self):
        last_posted = time.monotonic()
        patience = PATIENCE_SECONDS + len(self.workload.orders) / 100
        self.expect(self._is_calm, "The notices did not all settle", every=1, seconds=patience)
        self.say("settled")
        self.expect(
            lambda: self.instance.is_up() and self._is_whole(),
            f"Not every process came back: there were {self._census}",
            every=1,
        )
        claims, copies = self.caller.claims(), self.weather.copies()
        verdict = judge.judge(
            self.caller.promises, copies, self.weather.refusals, claims, self.caller.suppressions()
        )
        if missing := len(self.workload.orders) - len(self.caller.promises):
            self.troubles.append(f"{missing} notices were never acknowledged")
        for command in ("seal", "verify"):
            if not _succeeds(self.instance, "audit", command):
                self.troubles.append(f"audit {command} failed: {self.instance.log.read_text()[-2000:]}")
        counts = {
            "Taken by": Counter(copy.protocol for copy in copies),
            **self.weather.counts(),
            "Webhooks": self.courier.counts,
            "API requests": self.caller.counts,
            "Killed": self.havoc.counts["kill"],
            f"Frozen for {havoc.FREEZE_SECONDS:.0f} s": self.havoc.counts["freeze"],
            "PostgreSQL stopped": self.havoc.counts["restart"],
            "Paused by the product": Counter(name for (name,) in self.instance.sql(_PAUSES)),
            "Final statuses": Counter(claim.status for claim in claims),
        }
        gaps = (later - at for at, later in pairwise(self.weather.send_times) if at < last_posted)
        return Result(verdict, self.troubles, counts, time.monotonic() - self._began, max(gaps, default=0))

    def _is_whole(self):
        now = self.havoc.census()
        return (
            len(now) == len(self._census)
            and now[0] == self._census[0]
            and min(now[1:]) >= max(self._census[1:])
        )


def run(instance, *, notices, seed, kills, freezes, restarts, say=lambda line: None):
    with Storm(instance, notices, seed, say) as storm:
        storm.start()
        storm.rage(havoc.schedule(kills, freezes, restarts, storm.dice))
        return storm.finish()
