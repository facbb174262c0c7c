"""The threads that run Django. Each has a database connection of its own."""

import asyncio
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from django.db import connection

ResultT = TypeVar("ResultT")
_IDLE_SECONDS = 30


class Threads:
    """A ThreadPoolExecutor would cost each request twice as much, and keep its connections for ever."""

    def __init__(self, count: int) -> None:
        self._unstarted = count
        self._calls: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]]] = SimpleQueue()

    @property
    def waiting(self) -> int:
        return self._calls.qsize()

    def run(self, call: Callable[[], ResultT]) -> asyncio.Future[ResultT]:
        # Not sooner, since the web processes are forked after this module is loaded.
        if self._unstarted:
            self._unstarted -= 1
            threading.Thread(target=self._work, daemon=True).start()
        result: asyncio.Future[ResultT] = asyncio.get_running_loop().create_future()
        self._calls.put((call, result))
        return result

    def _work(self) -> None:
        while True:
            try:
                _answer(*self._calls.get(timeout=_IDLE_SECONDS))
            except Empty:
                connection.close()


def _answer(call: Callable[[], ResultT], result: asyncio.Future[ResultT]) -> None:
    loop = result.get_loop()
    try:
        loop.call_soon_threadsafe(result.set_result, call())
    except Exception as error:
        loop.call_soon_threadsafe(result.set_exception, error)
