"""A test's handle on a running sandbox."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

import httpx

from notifications.core.http import JSON
from notifications.sandbox.faults import OUTCOMES, Chooser, Fault, Plan
from notifications.sandbox.protocol import Post, Protocol
from notifications.sandbox.store import Observer, Received, Step, Store

T = TypeVar("T")


class Sandbox:
    """Made on the server's loop, and used from any other thread."""

    def __init__(self, url: str, smtp_port: int, store: Store, protocols: Mapping[str, Protocol]) -> None:
        self.url = url
        self.smtp_port = smtp_port
        self._store = store
        self._protocols = protocols
        self._loop = asyncio.get_running_loop()

    def received(self, to: str | None = None) -> list[Received]:
        """What was really taken, oldest first."""
        found = self._call(lambda: self._store.find(to) if to else list(self._store.by_number.values()))
        return [message for message in found if not message.inbound]

    def requests(self, operation: str) -> int:
        """How many well-formed `send`, `lookup`, `search` or `feed` requests came, failed ones included."""
        return self._store.requests[operation]

    def inject(
        self,
        fault: str,
        to: str | None = None,
        on: str = "send",
        times: int | None = 1,
        seconds: float | None = None,
    ) -> None:
        """Play a fault on the next `times` requests that fit, or on all of them with `times=None`."""
        self._call(lambda: self._store.faults.inject(fault, to, on, times, seconds))

    def direct(self, choose: Chooser, observe: Observer) -> None:
        """Have one function choose each request's faults, and another see each message that is taken.

        Both run on the server's loop.
        """
        self._store.faults.choose, self._store.observe = choose, observe

    def set_outcome(self, key: str, outcome: str, seconds: float | None = None) -> None:
        """Add an outcome to the history of the messages with this id, reference or recipient."""
        if outcome not in OUTCOMES:
            raise ValueError(f"No such outcome. Choose from {', '.join(OUTCOMES)}.")
        for message in self._named(key):
            self._call(partial(self._store.begin, message, Fault(outcome, seconds)))

    def reply(self, sender: str, text: str, to: str = "+12025550199", protocol: str = "twilio") -> str:
        """Have a recipient text us, and return that text's id."""
        message = Received(protocol, self._protocols[protocol].new_id(), to, text, sender, inbound=True)
        self._call(lambda: self._store.take(message, Plan()))
        return message.id

    def webhooks(self, key: str, url: str, secret: str = "") -> list[Post]:
        """The signed webhooks for what has happened to these messages."""
        posts = (
            self.webhook(each, step, url, secret) for each in self._named(key) for step in each.history()
        )
        return [post for post in posts if post]

    def webhook(self, message: Received, step: Step, url: str, secret: str = "") -> Post | None:
        """The signed webhook for one step, if its provider reports it. A message's own callback URL wins."""
        return self._protocols[message.protocol].webhook(message, step, message.callback_url or url, secret)

    def post_webhooks(
        self, key: str, url: str, secret: str = "", repeat: int = 1, reverse: bool = False
    ) -> list[int]:
        """Post them, `repeat` times over and newest first if asked, and return the HTTP statuses."""
        posts = self.webhooks(key, url, secret)[:: -1 if reverse else 1] * repeat
        with httpx.Client(headers={"Content-Type": JSON}, trust_env=False) as client:
            return [
                client.post(post.url, content=post.body, headers=post.headers).status_code for post in posts
            ]

    def reset(self) -> None:
        """Forget every message, rule and count."""
        self._call(self._store.reset)

    def _named(self, key: str) -> list[Received]:
        found = self._call(
            lambda: [self._store.by_id[key]] if key in self._store.by_id else self._store.find(key)
        )
        if not found:
            raise LookupError("The sandbox took no such message.")
        return found

    def _call(self, action: Callable[[], T]) -> T:
        async def act() -> T:
            return action()

        return asyncio.run_coroutine_threadsafe(act(), self._loop).result()
