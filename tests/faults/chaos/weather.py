"""Chooses the sandbox's faults by chance, and writes down what it really took and refused."""

import random
import time
from collections import Counter

from notifications.sandbox.faults import LATE_INDEX, OUTCOMES, Fault, Plan
from notifications.sandbox.smtp import RCPT_REPLIES
from tests.faults.chaos.judge import Copy, mark_in
from tests.faults.chaos.workload import BATCH_TABLE, TIMEOUT_SECONDS, draw

SEND_FAULTS = {
    "took-and-dropped": 0.03,
    "dropped-first": 0.02,
    "took-and-500": 0.01,
    "error-500": 0.005,
    "late-reply": 0.003,
    "stalled": 0.001,
    "throttled": 0.003,
}
READ_FAULTS = {"dropped-first": 0.01, "error-500": 0.01, "stalled": 0.001, "throttled": 0.002}
# Less than the templates' ladder, as a real provider's delays are less than the default ladder and watch.
LONGEST_DELAY_SECONDS = 8
_REFUSALS = ("invalid-recipient", "opted-out")


class Weather:
    """A recipient's nth request meets the same fault in every run with this seed."""

    def __init__(
        self,
        seed,
        natures,
        tables,
        *,
        send_faults=SEND_FAULTS,
        late_index_share=0.1,
        on_take=lambda message: None,
    ):
        self._seed, self._natures, self._tables = seed, natures, tables
        self._send_faults, self._late_index_share, self._on_take = send_faults, late_index_share, on_take
        self._asked = Counter()
        self._sends = []
        self._read_faults = Counter()
        self._taken = []
        self._late_indexes = 0
        self.refusals = set()
        self.send_times = []

    def choose(self, operation, to):
        self._asked[operation, to] += 1
        dice = random.Random(f"{self._seed} {operation} {to} {self._asked[operation, to]}")
        if operation == "send":
            self.send_times.append(time.monotonic())
            self._sends.append(plan := self._plan_send(to, dice))
            return plan
        if name := draw(READ_FAULTS, dice):
            self._read_faults[name] += 1
            return Plan(Fault(name))
        return Plan()

    def _plan_send(self, to, dice):
        nature, table = self._natures.get(to), self._tables.get(to)
        if nature in _REFUSALS or (table == "smtp" and nature in RCPT_REPLIES):
            self.refusals.add((to, nature))
            return Plan(outcome=Fault(nature)) if nature in OUTCOMES else Plan(Fault(nature))
        plan = Plan(outcome=nature and Fault(nature, dice.uniform(1, LONGEST_DELAY_SECONDS)))
        # One mail's fault spoils its whole batch.
        if (table != BATCH_TABLE or dice.random() < 0.2) and (name := draw(self._send_faults, dice)):
            plan.exchange = Fault(
                name, TIMEOUT_SECONDS + dice.uniform(1, 5) if name == "late-reply" else None
            )
        if dice.random() < self._late_index_share:
            plan.index = Fault(LATE_INDEX, dice.uniform(1, LONGEST_DELAY_SECONDS))
        return plan

    def observe(self, message, plan):
        self._taken.append((mark_in(message.text), message, plan.exchange is None))
        self._late_indexes += plan.index is not None and message.protocol != "smtp"
        self._on_take(message)

    def copies(self):
        return [
            Copy(mark, message.to, message.protocol, message.id, message.created, message.history(), answered)
            for mark, message, answered in list(self._taken)
        ]

    def counts(self):
        """Read from the plans as they were played, since a batch shares one fault among its mails."""
        plans = list(self._sends)
        return {
            "Sends": Counter(plan.exchange.name for plan in plans if plan.exchange)
            + Counter({LATE_INDEX: self._late_indexes}),
            "Outcomes": Counter(name for _, m, _ in list(self._taken) for name, _ in m.history()),
            "Lookups, searches, feeds": self._read_faults,
        }
