"""Lets the threads of one process take turns at long stretches of computing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONG_LIST = 100
_LONGEST_WAIT_SECONDS = 1
_turn = threading.Lock()


@contextmanager
def in_turn(items: int) -> Iterator[None]:
    """Two threads that each hash and encrypt a long list hand the interpreter's lock to and fro at every
    item, which costs half as much again as the work. A short list never waits, and a long one not for long.
    """
    has_turn = items >= _LONG_LIST and _turn.acquire(timeout=_LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _turn.release()
