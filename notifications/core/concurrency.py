"""How the threads of one web process share work: one commit for many requests, and one long list at a time."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar

KindT = TypeVar("KindT", bound=Hashable)
ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")


class GroupCommit(Generic[KindT, ItemT, ResultT]):
    """An item starts at once if nothing is under way. Those that come meanwhile go next, as one list.

    `work` gives one result for each item, and must be safe to repeat. A list waits for the one before it for
    `patience` seconds at most, so a slow one holds up no other.
    """

    def __init__(
        self, work: Callable[[KindT, list[ItemT]], Sequence[ResultT]], patience: float = 0.02
    ) -> None:
        self._work, self._patience = work, patience
        self._joining, self._turn = threading.Lock(), threading.Lock()
        self._gathering: dict[KindT, tuple[list[ItemT], Future[Sequence[ResultT]]]] = {}

    def __call__(self, kind: KindT, item: ItemT) -> ResultT:
        with self._joining:
            items, results = self._gathering.setdefault(kind, ([], Future()))
            place = len(items)
            items.append(item)
        if place == 0:
            self._lead(kind)
        if results.exception() and len(items) > 1:
            # One bad item must not fail the others.
            return self._work(kind, [item])[0]
        return results.result()[place]

    def _lead(self, kind: KindT) -> None:
        has_turn = self._turn.acquire(timeout=self._patience)
        with self._joining:
            items, results = self._gathering.pop(kind)
        try:
            results.set_result(self._work(kind, items))
        except BaseException as error:
            results.set_exception(error)
        finally:
            if has_turn:
                self._turn.release()


_LONG_LIST = 100
_LONGEST_WAIT_SECONDS = 1
_long_list_lock = threading.Lock()


@contextmanager
def in_turn(items: int) -> Iterator[None]:
    """Let one thread at a time work on a long list. A short list never waits, and a long one not for long.

    Two threads that each hash and encrypt would trade the GIL at every item, which costs half as much again.
    """
    has_turn = items >= _LONG_LIST and _long_list_lock.acquire(timeout=_LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _long_list_lock.release()
