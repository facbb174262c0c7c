"""The last word on whether anything may leave, which a folder above the ledger has."""

from datetime import datetime
from typing import Protocol
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string


class Gate(Protocol):
    shut: bool

    def admit(self, notice_ids: list[UUID]) -> list[UUID]:
        """Of these locked notices, those that may be sent. The others are taken off the queue."""

    def may_replay(self, sent_at: datetime) -> bool: ...

    def passed(self, attempt_id: UUID, at: datetime) -> None:
        """This attempt leaves once the transaction commits."""


def look() -> Gate:
    """Call in the transaction that sends."""
    gate: Gate = import_string(settings.SEND_GATE)()
    return gate
