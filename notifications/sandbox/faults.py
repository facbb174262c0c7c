"""The faults that the sandbox can play, and how one is chosen for a request."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

# Faults in the exchange itself.
EXCHANGES = {
    "took-and-dropped": "Takes the message, then drops the connection.",
    "dropped-first": "Drops the connection without taking the message.",
    "late-reply": "Takes the message and replies after 15 seconds.",
    "stalled": "Takes the message and never replies.",
    "took-and-500": "Takes the message, then answers 500.",
    "error-500": "Answers 500 without taking the message.",
    "throttled": "Answers 429 with Retry-After once, then takes the retry.",
    "bad-credentials": "Refuses the account.",
    "invalid-recipient": "Refuses the address at once.",
    "opted-out": "Refuses at once: the recipient sent STOP, or is on the provider's own list.",
}
LATE_INDEX = "late-index"
# No address or number names these two. They are played only when injected.
QUOTA, OUT_OF_OFFICE = "quota-used-up", "out-of-office"
EMPTY = "empty"
READ_FAULTS = ("dropped-first", "late-reply", "stalled", "error-500", "throttled", "bad-credentials", EMPTY)


class Outcome(NamedTuple):
    """What becomes of a message that was taken. Steps after the first come later."""

    description: str
    steps: tuple[str, ...]


OUTCOMES = {
    "delivered": Outcome("Delivers it, as for any ordinary recipient.", ("delivered",)),
    "no-receipt": Outcome("Stays accepted for ever.", ()),
    "deferred": Outcome("Defers it, then delivers after 15 seconds.", ("deferred", "delivered")),
    "hard-bounce": Outcome("No such mailbox or number.", ("hard-bounce",)),
    "soft-bounce": Outcome("Gives up after a temporary fault.", ("soft-bounce",)),
    "mailbox-full": Outcome("The mailbox is full (a text: the handset is off).", ("mailbox-full",)),
    "blocked": Outcome("Refused as spam by the receiving side.", ("blocked",)),
    "late-bounce": Outcome("Delivers it, then bounces hard after 15 seconds.", ("delivered", "hard-bounce")),
    "complaint": Outcome(
        "Delivers it, and the recipient complains (a text: replies STOP).", ("delivered", "complaint")
    ),
    "unknown-code": Outcome("Fails with a code that no table lists.", ("unknown-code",)),
    "unknown-status": Outcome("Reports a status that no table lists.", ("unknown-status",)),
    OUT_OF_OFFICE: Outcome(
        "Delivers it, and an automatic reply comes back after 15 seconds.", ("delivered", OUT_OF_OFFICE)
    ),
}
DESCRIPTIONS = {
    **EXCHANGES,
    LATE_INDEX: "Delivers it, but the first lookup or search misses it.",
    **{name: outcome.description for name, outcome in OUTCOMES.items() if name != OUT_OF_OFFICE},
}
NUMBERS = {name: f"+120255501{50 + position}" for position, name in enumerate(DESCRIPTIONS)}
OPERATIONS = ("send", "lookup", "search", "feed")
DEFAULT_DELAY_SECONDS = 15

_BY_LINE = {number[-7:]: name for name, number in NUMBERS.items()}
_REMEMBERED_THROTTLES = 10_000


def named_by(to: str) -> list[str]:
    """A number names its fault in any area code, so that there is a fresh one after a suppression."""
    if "@" in to:
        return to.partition("@")[0].split("+")
    return [_BY_LINE[to[5:]]] if to.startswith("+1") and to[5:] in _BY_LINE else []


@dataclass(slots=True)
class Fault:
    name: str
    seconds: float | None = None

    @property
    def delay(self) -> float:
        return DEFAULT_DELAY_SECONDS if self.seconds is None else self.seconds


@dataclass(slots=True)
class Plan:
    """At most one fault of each sort, so that they combine."""

    exchange: Fault | None = None
    index: Fault | None = None
    outcome: Fault | None = None

    def add(self, fault: Fault) -> bool:
        sort = "outcome" if fault.name in OUTCOMES else "index" if fault.name == LATE_INDEX else "exchange"
        if vacant := getattr(self, sort) is None:
            setattr(self, sort, fault)
        return vacant


@dataclass(slots=True)
class Rule:
    fault: Fault
    to: str | None
    operation: str
    times: int | None


# Given the operation and the recipient, the faults to play.
Chooser = Callable[[str, str], Plan]


class Faults:
    def __init__(self) -> None:
        self.choose: Chooser = lambda operation, to: Plan()
        self._rules: list[Rule] = []
        self._throttled: OrderedDict[int, None] = OrderedDict()

    def inject(self, name: str, to: str | None, on: str, times: int | None, seconds: float | None) -> None:
        if on not in OPERATIONS:
            raise ValueError(f"No such operation. Choose from {', '.join(OPERATIONS)}.")
        choices = (*DESCRIPTIONS, QUOTA, OUT_OF_OFFICE) if on == "send" else READ_FAULTS
        if name not in choices:
            raise ValueError(f"No such fault for a {on}. Choose from {', '.join(choices)}.")
        self._rules.append(Rule(Fault(name, seconds), to and to.lower(), on, times))

    def plan(self, operation: str, to: str, content: str = "") -> Plan:
        """Ask the chooser, use up the rules that fit, oldest first, then add what the address names."""
        to = to.lower()
        plan = self.choose(operation, to)
        for rule in self._rules:
            fits = rule.operation in operation.split() and rule.to in (None, to) and rule.times != 0
            if fits and plan.add(rule.fault) and rule.times:
                rule.times -= 1
        if operation == "send":
            for name in named_by(to):
                if name in DESCRIPTIONS and not (name == "throttled" and self._is_retry(to, content)):
                    plan.add(Fault(name))
        return plan

    def _is_retry(self, to: str, content: str) -> bool:
        key = hash((to, content))
        if key in self._throttled:
            del self._throttled[key]
            return True
        self._throttled[key] = None
        if len(self._throttled) > _REMEMBERED_THROTTLES:
            self._throttled.popitem(last=False)
        return False
