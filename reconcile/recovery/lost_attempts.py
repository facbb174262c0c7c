"""Puts an attempt that was made in the gap back on the record, when evidence of it turns up."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef

from notifications.core.enums import State
from notifications.core.ids import parse_id
from notifications.ledger import provider_registry
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import ladder, states, transitions
from notifications.ledger.rules.enums import AFTER_A_RESTORE, DecisionKind, Resolution, StopReason, Why
from notifications.ledger.rules.records import Attempt, Notice
from notifications.providers.base import Event, Report
from reconcile.inbox.selectors import MatchedAttempt
from reconcile.recovery import detection
from reconcile.recovery.models import Candidate, Recovery, SearchResult


def record_attempt(recovery: Recovery, locked: LockedNotices, candidate: Candidate, report: Report) -> UUID:
    """Record the candidate as a sent attempt, and return its id. Apply the evidence in the same transaction."""
    notice, provider = locked.notices[candidate.notice_id], provider_registry.providers()[candidate.provider]
    candidate.result, candidate.due_at = SearchResult.FOUND, None
    last = notice.attempts[-1]
    if report.inferred and last.state == State.QUEUED and last.channel == candidate.channel:
        # A match by text names no attempt.
        candidate.reference = last.id
    attempt = next((a for a in notice.attempts if a.id == candidate.reference), None)
    if attempt and attempt.provider == provider.name:
        return attempt.id
    if not attempt or attempt.state != State.QUEUED:
        attempt = _append(notice, candidate, locked.now, reference_is_free=attempt is None)
    attempt.state = State.SENDING
    attempt.seen |= states.BIT[State.SENDING]
    attempt.provider, attempt.proof = provider.name, provider.abilities.proof
    # Lookups begin from this time, so in doubt it is the earliest at which it can have left.
    sent_about = report.provider_time if report.state == State.ACCEPTED or report.inferred else None
    attempt.sent_at = min(sent_about or recovery.search_from, locked.now)
    if notice.created_at < recovery.noticed_at:
        attempt.sent_at = max(attempt.sent_at, notice.created_at)
    attempt.lease_until = locked.now + timedelta(seconds=provider.lease_seconds)
    ladder.stop_checking(attempt)
    transitions.record_decision(notice, attempt.id, DecisionKind.RECOVERED, "restore", locked.now)
    for case in notice.open_cases:
        if case.cause in AFTER_A_RESTORE:
            transitions.resolve_case(notice, case, Resolution.ANSWERED_BY_EVIDENCE, locked.now)
    return attempt.id


def _append(notice: Notice, candidate: Candidate, now: datetime, *, reference_is_free: bool) -> Attempt:
    if (last := notice.attempts[-1]).state == State.QUEUED:
        transitions.cancel(notice, last, StopReason.LOST, now)
    attempt = transitions.queue(notice, candidate.channel, Why.RECOVERED, now, now)
    if reference_is_free:
        # Numbers may be skipped: those attempts were refused, or cannot be found.
        attempt.id, attempt.number = candidate.reference, max(candidate.number, attempt.number)
    return attempt


def candidates_named_by(events: Sequence[tuple[str, Event]]) -> dict[tuple[str, UUID | None], Candidate]:
    """The candidates that these inbound events refer to, by provider and reference.

    A notice that is still being searched for is left out, to keep its attempts in order.
    """
    references = [reference for _, event in events if (reference := parse_id(event.reference))]
    if not references:
        return {}
    searching = Candidate.objects.filter(notice_id=OuterRef("notice_id"), result=SearchResult.WAITING)
    found = Candidate.objects.filter(
        ~Exists(searching), reference__in=references, provider__in=provider_registry.providers()
    )
    return {(candidate.provider, candidate.reference): candidate for candidate in found.order_by("id")}


def record_from_event(locked: LockedNotices, candidate: Candidate, event: Event) -> MatchedAttempt | None:
    """Record the candidate as sent if the inbound event shows that the provider had it."""
    recovery, report = detection.latest(), event.report
    if not (recovery and candidate.notice_id in locked.notices and (report.external_id or report.state)):
        return None
    # It went through another provider, which may share an account or a mailbox with this one.
    if any(
        a.id == candidate.reference and a.provider not in (None, candidate.provider)
        for a in locked.notices[candidate.notice_id].attempts
    ):
        return None
    attempt_id = record_attempt(recovery, locked, candidate, report)
    candidate.save(update_fields=["result", "due_at"])
    return MatchedAttempt(attempt_id, candidate.notice_id, candidate.provider, None, 0)
