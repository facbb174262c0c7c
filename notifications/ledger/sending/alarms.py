"""Applies the policy again to attempts whose `alarm_at` has passed: a lapsed lease, an expiry or a deadline."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from django.db import transaction

from notifications.core import clock, sql
from notifications.core.batches import run_batch_or_each
from notifications.core.enums import Answer, Source, State
from notifications.ledger.findings import apply_findings
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules.health import LEASE_LAPSED
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import recovery_gate
from notifications.ledger.sending.dispatch import postpone
from notifications.providers.base import Report

_DUE = """
    SELECT notice.id FROM ledger_attempt attempt JOIN ledger_notice notice ON notice.id = attempt.notice_id
    WHERE attempt.alarm_at <= %s ORDER BY attempt.alarm_at LIMIT %s FOR NO KEY UPDATE OF notice SKIP LOCKED
"""


@transaction.atomic
def answer_alarms(limit: int = 500) -> int:
    all_paused = recovery_gate.current().shut
    notice_ids = [row[0] for row in sql.fetch(_DUE, [clock.now(), limit])]
    postpone("alarm_at", run_batch_or_each(partial(_answer, all_paused), notice_ids)[1])
    return len(notice_ids)


def _answer(all_paused: bool, notice_ids: Sequence[UUID]) -> list[None]:
    locked = LockedNotices(notice_ids)
    for notice in locked.notices.values():
        notice.paused = all_paused
    # Its worker died or froze. The request may have left, so the attempt is never queued again.
    lapsed = Report(Answer.TIMED_OUT, State.SUBMISSION_UNKNOWN, code=LEASE_LAPSED)
    findings = [
        Finding(notice.id, attempt.id, Source.SYSTEM, [lapsed])
        for notice in locked.notices.values()
        for attempt in notice.attempts
        if attempt.state == State.SENDING and attempt.lease_until and attempt.lease_until <= locked.now
    ]
    apply_findings(locked, findings)
    locked.write()
    return []
