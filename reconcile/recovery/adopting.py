"""Puts an attempt that was made in the gap back on the record, when evidence of it turns up."""

from datetime import datetime, timedelta
from uuid import UUID

from notifications.core.enums import State
from notifications.ledger import provider_registry
from notifications.ledger.locked_notices import Book
from notifications.ledger.rules import ladder, states, transitions
from notifications.ledger.rules.enums import AFTER_A_RESTORE, Act, Resolution, Stop, Why
from notifications.ledger.rules.records import Attempt, Notice
from notifications.providers.base import Report
from reconcile.recovery.models import Lead, Recovery


def adopt(recovery: Recovery, book: Book, lead: Lead, report: Report) -> UUID:
    """The id of the attempt that this lead's evidence is about. Apply that evidence in the same transaction."""
    notice, provider = book.notices[lead.notice_id], provider_registry.providers()[lead.provider]
    lead.result, lead.due_at = Lead.Result.FOUND, None
    last = notice.attempts[-1]
    if report.inferred and last.state == State.QUEUED and last.channel == lead.channel:
        # A match by text names no attempt.
        lead.reference = last.id
    attempt = next((a for a in notice.attempts if a.id == lead.reference), None)
    if attempt and attempt.provider == provider.name:
        return attempt.id
    if not attempt or attempt.state != State.QUEUED:
        attempt = _append(notice, lead, book.now, reference_is_free=attempt is None)
    attempt.state = State.SENDING
    attempt.seen |= states.BIT[State.SENDING]
    attempt.provider, attempt.proof = provider.name, provider.abilities.proof
    # Lookups begin from this time, so in doubt it is the earliest at which it can have left.
    sent_about = report.provider_time if report.state == State.ACCEPTED or report.inferred else None
    attempt.sent_at = min(sent_about or recovery.search_from, book.now)
    if notice.created_at < recovery.noticed_at:
        attempt.sent_at = max(attempt.sent_at, notice.created_at)
    attempt.lease_until = book.now + timedelta(seconds=provider.lease_seconds)
    ladder.stop_checking(attempt)
    transitions.decide(notice, attempt.id, Act.RECOVERED, "restore", book.now)
    for case in notice.open_cases:
        if case.cause in AFTER_A_RESTORE:
            transitions.resolve_case(notice, case, Resolution.ANSWERED_BY_EVIDENCE, book.now)
    return attempt.id


def _append(notice: Notice, lead: Lead, now: datetime, *, reference_is_free: bool) -> Attempt:
    if (last := notice.attempts[-1]).state == State.QUEUED:
        transitions.cancel(notice, last, Stop.LOST, now)
    attempt = transitions.queue(notice, lead.channel, Why.RECOVERED, now, now)
    if reference_is_free:
        # Numbers may be skipped: those attempts were refused, or cannot be found.
        attempt.id, attempt.number = lead.reference, max(lead.number, attempt.number)
    return attempt
