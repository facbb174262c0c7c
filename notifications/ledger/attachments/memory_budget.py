"""Limits the bytes of attachments that one job has in memory for one provider. The rest stay queued."""

from collections.abc import Coroutine, Iterable
from dataclasses import replace
from typing import Any
from uuid import UUID

from notifications.content import catalogue
from notifications.ledger.routing.queues import Workload
from notifications.providers.base import Message

# The message that crosses this still goes, so that none is too large for its turn.
MOST_BYTES = 24_000_000

Call = Coroutine[Any, Any, None]


class MemoryAllowance:
    """The part of the budget that one claim of attempts may use."""

    def __init__(self, size: float = MOST_BYTES) -> None:
        self._left = size
        # What earlier claims are still sending.
        self.in_flight = int(MOST_BYTES - size)
        # A list that fails is tried again item by item, and must not be counted twice.
        self._admitted: set[UUID] = set()
        self.ran_out = False

    def admits(self, attempt_id: UUID, listed: list[dict[str, Any]]) -> bool:
        if attempt_id not in self._admitted:
            if self._left <= 0:
                self.ran_out = True
                return False
            self._left -= sum(entry["size"] for entry in listed)
            self._admitted.add(attempt_id)
        return True


class MemoryBudget:
    """Counts the bytes of the attachments that are being sent."""

    def __init__(self) -> None:
        # Each has one writer: the database's thread, and the network's.
        self._loaded = 0
        self._unloaded = 0

    @property
    def free(self) -> int:
        return MOST_BYTES - self._loaded + self._unloaded

    def restrict(self, workload: Workload) -> Workload:
        """Once the budget is spent, keep only the queues without attachments, so that those do not wait."""
        if self.free > 0:
            return workload
        light = {
            queue: choice
            for queue, choice in workload.queues.items()
            if not catalogue.compiled(queue.revision_id).renderer.document.may_have_attachments
        }
        return replace(workload, queues=light)

    def track(self, messages: Iterable[Message], call: Call) -> Call:
        """Wrap the call, so that its attachments count against the budget until it ends."""
        size = sum(len(file.content) for message in messages for file in message.attachments)
        self._loaded += size
        return self._unload_after(call, size) if size else call

    async def _unload_after(self, call: Call, size: int) -> None:
        try:
            await call
        finally:
            self._unloaded += size
