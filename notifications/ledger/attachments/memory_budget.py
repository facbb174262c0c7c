"""Limits the bytes of attachments and large images that one job has in memory for one provider. The rest wait."""

from collections.abc import Coroutine, Iterable, Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

from notifications.content import catalogue, images
from notifications.content.document import Document
from notifications.ledger.routing.queues import Workload
from notifications.providers.base import Message

# The message that crosses this still goes, so that none is too large for its turn.
MOST_BYTES = 24_000_000

# A mail's images count only above this, so that mail with a logo never waits behind attachments.
SMALL_IMAGES_BYTES = 100_000

Call = Coroutine[Any, Any, None]


def _counted(image_sizes: Iterable[int]) -> int:
    return size if (size := sum(image_sizes)) > SMALL_IMAGES_BYTES else 0


def _is_light(document: Document) -> bool:
    return not (document.may_have_attachments or _counted(file.size for file in images.of_document(document)))


class MemoryAllowance:
    """The part of the budget that one claim of attempts may use."""

    def __init__(self, size: float = MOST_BYTES) -> None:
        self._left = size
        # What earlier claims are still sending.
        self.in_flight = int(MOST_BYTES - size)
        # A list that fails is tried again item by item, and must not be counted twice.
        self._admitted: set[UUID] = set()
        self.ran_out = False

    def admits(self, attempt_id: UUID, email: Mapping[str, Any]) -> bool:
        size = sum(entry["size"] for entry in email.get("attachments", ()))
        size += _counted(entry["size"] for entry in images.entries(email))
        if size and attempt_id not in self._admitted:
            if self._left <= 0:
                self.ran_out = True
                return False
            self._left -= size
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
            if _is_light(catalogue.compiled(queue.revision_id).renderer.document)
        }
        return replace(workload, queues=light)

    def track(self, messages: Iterable[Message], call: Call) -> Call:
        """Wrap the call, so that its attachments count against the budget until it ends."""
        size = sum(
            sum(len(file.content) for file in message.attachments)
            + _counted(len(image.content) for image in message.images)
            for message in messages
            if message.attachments or message.images
        )
        self._loaded += size
        return self._unload_after(call, size) if size else call

    async def _unload_after(self, call: Call, size: int) -> None:
        try:
            await call
        finally:
            self._unloaded += size
