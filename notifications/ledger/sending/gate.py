"""The last word on whether anything may leave, which a folder above the ledger has."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

from notifications.ledger.rules.records import Notice


class Gate(Protocol):
    shut: bool

    def admit(self, notice_ids: list[UUID]) -> list[UUID]:
        """Of these locked notices, those that may be sent. The others are taken off the queue."""

    def may_replay(self, sent_at: datetime) -> bool: ...

    def passed(self, leaving: Sequence[tuple[UUID, Notice]], at: datetime) -> None:
        """These attempts, each with its notice, leave once the transaction commits."""


def look() -> Gate:
    """Call in the transaction that sends."""
    gate: Gate = import_string(settings.SEND_GATE)()
    return gate
