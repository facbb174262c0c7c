"""An event loop on a thread of its own, since Django refuses database calls inside a running loop."""

import asyncio
import select
import socket
import threading
from collections import deque
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any, Generic, TypeVar

import uvloop

ResultT = TypeVar("ResultT")
Call = Coroutine[Any, Any, None]


class Network(Generic[ResultT]):
    """The calling thread starts calls and collects what they `post`; the calls never touch the database."""

    def __init__(self) -> None:
        self._loop = uvloop.new_event_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._results: deque[ResultT] = deque()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_reader.setblocking(False)
        self._is_woken = False
        self._thread = threading.Thread(target=self._loop.run_forever, name="network", daemon=True)
        self._thread.start()

    def start(self, calls: list[Call]) -> None:
        if calls:
            self._loop.call_soon_threadsafe(self._spawn, calls)

    def _spawn(self, calls: list[Call]) -> None:
        for call in calls:
            task = self._loop.create_task(call)
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def post(self, result: ResultT) -> None:
        self._results.append(result)
        if not self._is_woken:
            self._is_woken = True
            self._wake_writer.send(b"!")

    def wait(self, seconds: float, others: Iterable[int] = ()) -> None:
        """Sleep until a result is posted, one of the other descriptors is readable, or the time is up."""
        poller = select.poll()
        for descriptor in (self._wake_reader.fileno(), *others):
            poller.register(descriptor, select.POLLIN)
        poller.poll(seconds * 1000)

    def collect(self) -> list[ResultT]:
        with suppress(BlockingIOError):
            self._wake_reader.recv(1024)
        self._is_woken = False
        return [self._results.popleft() for _ in range(len(self._results))]

    def close(self, last_calls: list[Call]) -> None:
        async def finish() -> None:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            await asyncio.gather(*last_calls, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(finish(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._wake_reader.close()
        self._wake_writer.close()
