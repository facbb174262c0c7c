"""Blocks all sending while a restore is being checked, and notes each send outside the database."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from uuid import UUID

from django.db import transaction

from notifications.core.batches import run_batch_or_each
from notifications.ledger.rules.records import Notice
from notifications.ledger.sending.dispatch import postpone
from reconcile.recovery import detection, held_notices, journal, last_send


class Gate:
    """Made in the transaction that sends, so that it checks the very database that is sent from."""

    def __init__(self) -> None:
        self._recovery = detection.in_force()
        self.shut = bool(self._recovery and self._recovery.paused)

    def admit(self, notice_ids: list[UUID]) -> list[UUID]:
        if not self._recovery or not (doubted := held_notices.possibly_affected(self._recovery, notice_ids)):
            return notice_ids
        held, failed = run_batch_or_each(partial(held_notices.hold_unless_clear, self._recovery), doubted)
        postpone("due_at", failed)
        kept_back = {*held, *failed}
        return [notice_id for notice_id in notice_ids if notice_id not in kept_back]

    def may_replay(self, sent_at: datetime) -> bool:
        # An attempt from before the gap may have got a successor in it.
        return not self.shut and not (self._recovery and sent_at <= self._recovery.noticed_at)

    def passed(self, leaving: Sequence[tuple[UUID, Notice]], at: datetime) -> None:
        transaction.on_commit(partial(journal.append, journal.lines_for(leaving), at))
        transaction.on_commit(partial(last_send.write, leaving[-1][0], at))
