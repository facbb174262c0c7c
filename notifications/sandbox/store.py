"""What the sandbox really took, indexed for lookups and bounded in memory."""

import hashlib
import itertools
import secrets
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from notifications.sandbox.faults import OUTCOMES, Fault, Faults, Plan, named_by

MAX_MESSAGES = 200_000
# Older mails keep their envelope and outcome, and lose their bodies and their files' bytes.
MAX_BODY_CHARACTERS = 100_000_000


class Step(NamedTuple):
    name: str
    at: float


@dataclass(slots=True)
class File:
    name: str
    type: str
    content: bytes = field(repr=False)
    # Set for an inline image.
    content_id: str = ""
    size: int = field(init=False)
    sha256: str = field(init=False)

    def __post_init__(self) -> None:
        self.size, self.sha256 = len(self.content), hashlib.sha256(self.content).hexdigest()


@dataclass(slots=True, eq=False)
class Received:
    protocol: str
    id: str
    to: str
    text: str
    sender: str = ""
    subject: str = ""
    html: str = ""
    reference: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    callback_url: str = ""
    attachments: Sequence[File] = ()
    images: Sequence[File] = ()
    # A text from a recipient to us.
    inbound: bool = False
    created: float = field(default_factory=time.time)
    number: int = 0
    steps: list[Step] = field(default_factory=list)
    hidden_until: float = 0
    hidden_once: bool = False
    # How many steps have been deleted from the event queue.
    steps_dequeued: int = 0
    # The idempotency key that it came with, and a hash of the request.
    replay: tuple[str, int] | None = None

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    @property
    def body_size(self) -> int:
        return len(self.text) + len(self.html) + sum(file.size for file in self.files)

    @property
    def files(self) -> tuple[File, ...]:
        return (*self.attachments, *self.images)

    def add_files(self, files: Sequence[File]) -> None:
        if files:
            self.attachments = [file for file in files if not file.content_id]
            self.images = [file for file in files if file.content_id]

    def begin(self, outcome: Fault) -> None:
        """Add an outcome to what has happened so far, in place of what was still to come."""
        self.steps = self.history()
        now = time.time()
        for position, name in enumerate(OUTCOMES[outcome.name].steps):
            waits = position and (name != "complaint" or outcome.seconds is not None)
            self.steps.append(Step(name, now + outcome.delay if waits else now))

    def history(self) -> list[Step]:
        now = time.time()
        return [step for step in self.steps if step.at <= now]

    def latest(self) -> Step:
        return (self.history() or [Step("accepted", self.created)])[-1]

    def indexed(self) -> bool:
        """Whether a read finds it. Asking uses up a single miss."""
        hidden, self.hidden_once = self.hidden_once, False
        return not hidden and self.hidden_until <= time.time()


Observer = Callable[[Received, Plan], None]


class Store:
    def __init__(self, capacity: int = MAX_MESSAGES) -> None:
        self.capacity = capacity
        self.latency = 0.0
        self.reset()

    def reset(self) -> None:
        self.faults = Faults()
        self.observe: Observer = lambda message, plan: None
        self.requests: Counter[str] = Counter()
        self.total = 0
        self.by_id: dict[str, Received] = {}
        # Every copy: where the sender chooses the id, a duplicate has the same one.
        self.by_number: OrderedDict[int, Received] = OrderedDict()
        self._index: dict[str, dict[Received, None]] = {}
        self._with_bodies: deque[Received] = deque()
        self._body_size = 0

    def take(self, message: Received, plan: Plan) -> None:
        self.total += 1
        message.number = self.total
        self.by_id[message.id] = self.by_number[message.number] = message
        for key in (message.to.lower(), message.reference, message.protocol):
            self._index.setdefault(key, {})[message] = None
        self.begin(message, plan.outcome or Fault("delivered"))
        if plan.index:
            message.hidden_once = plan.index.seconds is None
            message.hidden_until = message.created + (plan.index.seconds or 0)
        self.observe(message, plan)
        self._with_bodies.append(message)
        self._body_size += message.body_size
        self._trim()
        if not message.inbound and "@" not in message.to and named_by(message.to) == ["complaint"]:
            reply_id = message.id[:-8] + secrets.token_hex(4)
            self.take(
                Received(message.protocol, reply_id, message.sender, "STOP", message.to, inbound=True), Plan()
            )

    def begin(self, message: Received, outcome: Fault) -> None:
        message.begin(outcome)
        if outcome.name not in ("delivered", "no-receipt"):
            self._index.setdefault(_problems_key(message.protocol), {})[message] = None

    def find(self, key: str) -> list[Received]:
        """The messages with this recipient, reference or protocol, oldest first."""
        return list(self._index.get(key.lower(), ())) if key else []

    def copies(self, key: str) -> int:
        return len(self._index.get(key.lower(), ())) if key else 0

    def with_problems(self, protocol: str) -> list[Received]:
        """The messages with more to tell than a delivery, for bounce feeds."""
        return self.find(_problems_key(protocol))

    def newest(self, count: int) -> list[Received]:
        return list(itertools.islice(reversed(self.by_number.values()), count))

    def _trim(self) -> None:
        while self._body_size > MAX_BODY_CHARACTERS or len(self._with_bodies) > self.capacity:
            old = self._with_bodies.popleft()
            self._body_size -= old.body_size
            old.text = old.html = ""
            for file in old.files:
                file.content = b""
        if len(self.by_number) > self.capacity:
            _, old = self.by_number.popitem(last=False)
            if self.by_id.get(old.id) is old:
                del self.by_id[old.id]
            for key in (old.to.lower(), old.reference, old.protocol, _problems_key(old.protocol)):
                self._index.get(key, {}).pop(old, None)
                if not self._index.get(key, True):
                    del self._index[key]


def _problems_key(protocol: str) -> str:
    return f"{protocol} problems"
