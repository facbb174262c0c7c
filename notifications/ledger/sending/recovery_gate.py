"""Blocks sending while a restore is being checked. The recovery app supplies the gate; without one nothing is sent."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Protocol
from uuid import UUID

from django.core.exceptions import ImproperlyConfigured

from notifications.ledger.rules.records import Notice

_make_gate: Callable[[], "Gate"] | None = None


class Gate(Protocol):
    shut: bool

    def admit(self, notice_ids: list[UUID]) -> list[UUID]:
        """Of these locked notices, those that may be sent. The others are taken off the queue."""

    def may_replay(self, sent_at: datetime) -> bool: ...

    def passed(self, leaving: Sequence[tuple[UUID, Notice]], at: datetime) -> None:
        """These attempts, each with its notice, leave once the transaction commits."""


def register(make_gate: Callable[[], Gate]) -> None:
    global _make_gate
    _make_gate = make_gate


def current() -> Gate:
    """Call in the transaction that sends."""
    if _make_gate is None:
        raise ImproperlyConfigured("No send gate is registered, so nothing may be sent.")
    return _make_gate()
