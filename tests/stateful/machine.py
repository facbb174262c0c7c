"""The instance under test, the rules that every run has, and the judgement after each step."""

import itertools
import sys
from contextlib import ExitStack
from functools import cache, partial

from django.core.management import call_command
from django.urls import reverse
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from structlog.testing import capture_logs

from notifications.core.addresses import recipient_key
from notifications.evidence import retention
from notifications.evidence.seals import chain
from notifications.sandbox.faults import Fault, Plan
from reconcile.job import Reconciler
from tests.long_jobs import run_long_jobs
from tests.stateful import clock
from tests.stateful.judge import Judge
from tests.stateful.pages import Page
from tests.world import World, empty_instance, run_job

PEOPLE = (("first@example.com", "+12025550101"), ("second@example.com", "+12025550102"))
ADDRESSES = tuple(itertools.chain(*PEOPLE))
POLICIES = {"terms": {"category": "legal"}, "receipt": {}}
FATES = (
    *("delivered", "blocked", "took-and-dropped", "dropped-first", "soft-bounce", "hard-bounce"),
    *("no-receipt", "throttled", "invalid-recipient"),
)
TROUBLES = ("scheduled", "blocked", "took-and-dropped", "dropped-first", "hard-bounce", "no-receipt")
WAITS = ({"seconds": 40}, {"minutes": 6}, {"minutes": 50}, {"hours": 3}, {"days": 3})
MOST_DAYS_TO_SETTLE = 10

# Mostly the same person, so that actions meet.
people = st.sampled_from([PEOPLE[0], *PEOPLE])
templates = st.sampled_from(list(POLICIES))
fates = st.sampled_from(FATES)
# Hypothesis first tries its simplest example, the same for every seed. None has that one rejected at no cost.
troubles = st.sampled_from([None, *TROUBLES])
# Counted from the newest.
positions = st.integers(0, 3)
# A form is sent at once, with a double click, or later from a page that was left open.
manners = st.sampled_from(["once", "once", "twice", "later"])


def pick(things, position):
    return things[-1 - position % len(things)] if things else None


class Instance(RuleBasedStateMachine):
    """A subclass adds rules, `_judge_step` and `_judge_at_rest`."""

    def __init__(self, sandbox, judge):
        super().__init__()
        self.stack, self.sandbox, self.judge = ExitStack(), sandbox, judge
        self.numbers = itertools.count()
        self.open_pages = []
        self.index_lags = self.acted = self.in_order = False

    def _set_up(self):
        self.stack.callback(empty_instance)
        self.sandbox.reset()
        self.move_clock = self.stack.enter_context(clock.movable())
        self.log = self.stack.enter_context(capture_logs())
        self.world = World(self.sandbox, self.stack)
        self.world.provider_options("send_rate = 10000\nlookup_rate = 10000")
        self.browser = cache(self.world.browser)
        self.sandbox.direct(self._choose_fault, lambda message, plan: None)

    def _choose_fault(self, operation, to):
        return Plan(Fault("empty")) if self.index_lags and "search" in operation.split() else Plan()

    def _call(self, path, body=None):
        self.acted = True
        response = self.world.call(path, body or {})
        assert response.status_code < 500, f"{response.status_code} from {path}"
        return response.json() if response.status_code < 300 else None

    def _list(self, path):
        return self.world.api.get(f"/api/v1/{path}?limit=1000").json()["items"][::-1]

    def _open(self, role, name, *arguments, **query):
        return Page.open(partial(self.browser, role), reverse(name, args=arguments, query=query))

    def _submit(self, page, manner="once", then=lambda after: None, **typed):
        """`then` hears of the first submission that goes through: one page is one decision."""
        if not (page and page.form):
            return
        if manner == "later":
            self.open_pages.append(partial(self._submit, page, "once", then, **typed))
            return
        self.acted = True
        outcomes = [page.submit(**typed) for _ in range(2 if manner == "twice" else 1)]
        run_long_jobs()
        if after := next(filter(None, outcomes), None):
            then(after)

    def _send(self):
        self.world.send()
        self.judge.received(self.sandbox.received())

    def _work(self):
        # Sending goes first, which is the worse order: what a check would find is not yet known.
        self._send()
        run_job(Reconciler)
        self._send()

    def _pass(self, **duration):
        """In steps, so that a ladder of checks can run its course."""
        self.browser.cache_clear()
        for _ in range(4):
            self.move_clock(**{unit: amount / 4 for unit, amount in duration.items()})
            self._work()

    def _fate(self, addresses, fate):
        for address in addresses:
            self.sandbox.inject(fate, to=address)

    def _pause_or_resume(self, name, verb):
        assert self._call(
            f"{'templates' if name in POLICIES else 'providers'}/{name}/{verb}", {"reason": "Agreed"}
        )

    @rule(wait=st.sampled_from(WAITS))
    def move_the_clock(self, wait):
        self.acted = True
        self._pass(**wait)
        retention.purge_now()

    @rule()
    def submit_a_page_that_was_left_open(self):
        if self.open_pages:
            self.open_pages.pop(0)()

    @invariant()
    def the_promises_hold(self):
        if self.acted:
            self._judge_all()

    def _judge_all(self):
        self.acted = self.in_order = False
        # Providers give times in whole seconds, so two steps never share one.
        self.move_clock(seconds=2)
        self._work()
        self._judge_step()
        assert not [line for line in self.log if line["log_level"] == "error"], "A worker met an error"
        self.in_order = True

    def teardown(self):
        with self.stack:
            if self.in_order and not sys.exception():
                self._judge_at_rest()
                chain.seal_now()
                call_command("audit", "verify")


class Ledger(Instance):
    def __init__(self, sandbox):
        super().__init__(sandbox, Judge())
        self.revisions = {key: [] for key in POLICIES}
        self.notices, self.holds = [], []

    def _set_up(self):
        super()._set_up()
        for key in POLICIES:
            self._release(key)

    def _release(self, key):
        word = f"wording{next(self.numbers)}x"
        revision = self.world.release(key, body=f"Dear {{{{ name }}}}, {word}", **POLICIES[key])
        self.revisions[key].append((revision.number, word))

    def _post(self, person, template, **more):
        duty = self.judge.new_duty(template, person, more.get("send_at"))
        request = self.world.request(*person, template, data={"name": duty.word}, reference=duty.word, **more)
        if not (accepted := self._call("notices", request)):
            del self.judge.duties[duty.word]
        return accepted

    def _resume(self):
        if "mail" in self.judge.paused and not self.index_lags:
            self.judge.records_caught_up()
        for name in sorted(self.judge.paused):
            self._pause_or_resume(name, "resume")
        self.judge.paused.clear()

    @initialize(template=templates, trouble=troubles)
    def begin(self, template, trouble):
        """Most faults need a notice in trouble, so each run starts with one."""
        assume(trouble)
        self._set_up()
        self.index_lags = trouble == "took-and-dropped"
        if trouble == "scheduled":
            self.post(PEOPLE[0], template, "delivered", scheduled=True)
        else:
            self.post(PEOPLE[0], template, trouble, scheduled=False)
            self._send()
            self._pass(hours=3)

    @rule(person=people, template=templates, fate=fates, scheduled=st.booleans())
    def post(self, person, template, fate, scheduled):
        self._fate(person, fate)
        self._post(person, template, **({"send_at": self.world.later(hours=2)} if scheduled else {}))

    @rule(manner=manners, person=people, fate=fates)
    def send_missed(self, manner, person, fate):
        page = self._open("support", "send-missed", recipient_key(person[0]))
        if page.form and page.choices("notices"):
            self._fate(person[:1], fate)
        self._submit(page, manner)

    def _judge_step(self):
        before = {notice["id"] for notice in self.notices if notice["reference"]}
        self.notices = self._list("notices")
        self.judge.listed(self.notices)
        for gone in before - {notice["id"] for notice in self.notices if notice["reference"]}:
            assert self.judge.duty_of(gone).addresses not in self.holds, "Purged under a legal hold"
        for person in PEOPLE:
            self._judge_missed(person[0])
        for address in ADDRESSES:
            found = self.world.call("suppressions/search", {"address": address}).json()["items"]
            active = any(item["lifted_at"] is None for item in found)
            assert active or not self.judge.grounds[address], "A request to stop is not in force"

    def _judge_missed(self, address):
        page = self._open("support", "send-missed", recipient_key(address))
        for notice_id in page.choices("notices"):
            self.judge.offered_as_missed(notice_id)
        if "Nothing was missed" in page.text:
            self.judge.nothing_missed(address)

    def _judge_at_rest(self):
        self._resume()
        for _ in range(MOST_DAYS_TO_SETTLE):
            self._judge_all()
            if all(notice["status"] != "pending" for notice in self.notices):
                break
            self._pass(days=1)
        self.judge.at_rest([key for key, policy in POLICIES.items() if policy.get("category") == "legal"])
        for notice in self.notices:
            self._open("operator", "notice", notice["id"])
        for person in PEOPLE:
            self._open("support", "recipient", recipient_key(person[0]))
