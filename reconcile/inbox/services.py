"""Applies stored events to their attempts, and keeps trying those whose attempt is not known yet."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.db import transaction

from notifications.core import clock, sql
from notifications.core.batches import run_batch_or_each
from notifications.core.enums import Source, State
from notifications.core.ids import parse_id
from notifications.ledger.findings import UNVERIFIED, apply_findings
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.models import Observation
from notifications.ledger.rules import ladder
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Event
from notifications.suppression import rules
from reconcile.inbox import opt_outs, selectors, storage
from reconcile.inbox.models import EventOutcome, InboundEvent, ReviewReason
from reconcile.inbox.storage import DueEvent
from reconcile.recovery import lost_attempts

BATCH = 500
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(seconds=1), timedelta(days=1)
_AFTER_A_FAULT, _LONGEST_FAULT = timedelta(minutes=1), timedelta(minutes=5)
_ROWS = "SELECT id, at, provider, source, fate FROM inbox_arrival"
_DUE = f"{_ROWS} WHERE due_at <= %s ORDER BY due_at LIMIT {BATCH} FOR UPDATE SKIP LOCKED"
_CHOSEN = f"{_ROWS} WHERE id = ANY(%s::uuid[]) AND due_at IS NOT NULL FOR UPDATE SKIP LOCKED"


@transaction.atomic
def apply_due() -> int:
    """Apply one batch of the events that are due, and return its size."""
    return _apply_each(sql.fetch_as(DueEvent, _DUE, [clock.now()]))


@transaction.atomic
def apply_now(ids: Collection[UUID]) -> None:
    _apply_each(sql.fetch_as(DueEvent, _CHOSEN, [list(ids)]))


def wake(external_ids: list[str]) -> None:
    """Make due the unmatched events with these provider ids, which have just been given to attempts."""
    if external_ids:
        sql.execute(
            "UPDATE inbox_arrival SET due_at = %s WHERE fate = 'unmatched' AND external_id = ANY(%s)",
            [clock.now(), external_ids],
        )


def _apply_each(rows: list[DueEvent]) -> int:
    if failed := run_batch_or_each(_apply, sorted(rows, key=lambda row: row.id))[1]:
        InboundEvent.objects.filter(id__in=[row.id for row in failed]).update(
            due_at=clock.now() + _AFTER_A_FAULT
        )
        _refer_opt_outs([row.id for row in failed if row.at < clock.now() - _LONGEST_FAULT])
    return len(rows)


def _refer_opt_outs(ids: list[UUID]) -> None:
    """Pass possible opt-outs that keep failing to a person, and stop retrying them."""
    for key, (event, _) in storage.read(ids).items():
        if opt_outs.may_be_opt_out(event):
            result = opt_outs.needs_review(
                ReviewReason.FAULT, opt_outs.channel_of(event), opt_outs.sender_of(event)
            )
            InboundEvent.objects.filter(id=key, fate=EventOutcome.WAITING).update(
                due_at=None, **result._asdict()
            )


def _apply(claimed: Sequence[DueEvent]) -> list[None]:
    stored = storage.read([row.id for row in claimed])
    # Copies, since a list that fails is tried again row by row.
    rows = [replace(row) for row in claimed if row.id in stored]
    damaged = [replace(row, fate=EventOutcome.UNREADABLE) for row in claimed if row.id not in stored]
    found = selectors.match_attempts([(row.provider, stored[row.id][0]) for row in rows])
    unmatched = [
        (row.provider, stored[row.id][0]) for row, attempt in zip(rows, found, strict=True) if not attempt
    ]
    candidates = lost_attempts.candidates_named_by(unmatched)
    locked = LockedNotices({each.notice_id for each in (*found, *candidates.values()) if each})
    findings, unverified, delivered = [], [], []
    for row, known in zip(rows, found, strict=True):
        event, trusted = stored[row.id]
        candidate = candidates.get((row.provider, parse_id(event.reference))) if candidates else None
        attempt = known or (lost_attempts.record_from_event(locked, candidate, event) if candidate else None)
        if attempt is None:
            _apply_unmatched(row, event, trusted, locked)
            continue
        finding = Finding(attempt.notice_id, attempt.id, Source(row.source), [event.report])
        if not trusted and event.report.reason and event.report.reason in rules.in_force().reasons:
            finding.reports = [replace(event.report, state=None, reason=None, code=UNVERIFIED)]
            unverified.append(attempt)
        elif not trusted and event.report.state == State.DELIVERED:
            delivered.append(attempt)
        findings.append(finding)
        row.fate, row.notice_id = EventOutcome.APPLIED, attempt.notice_id
    apply_findings(locked, findings)
    for attempt in unverified + _with_unverified_failure(delivered):
        ladder.look_again(locked.notices[attempt.notice_id].attempt(attempt.id), locked.now)
    locked.write()
    storage.delete_bodies([row.id for row in rows if row.notice_id])
    sql.update(
        InboundEvent,
        ["fate", "due_at", "notice_id", "review_reason", "channel", "recipient_key"],
        rows + damaged,
    )
    return []


def _with_unverified_failure(delivered: list[selectors.MatchedAttempt]) -> list[selectors.MatchedAttempt]:
    """Those with a failure still to confirm. A delivery would end their checks, though the bounce may be later."""
    notice_ids = [attempt.notice_id for attempt in delivered]
    failures = Observation.objects.filter(notice_id__in=notice_ids, code=UNVERIFIED)
    attempt_ids = set(failures.values_list("attempt_id", flat=True)) if delivered else ()
    return [attempt for attempt in delivered if attempt.id in attempt_ids]


def _apply_unmatched(row: DueEvent, event: Event, trusted: bool, locked: LockedNotices) -> None:
    names_a_message = bool(event.reference or event.report.external_id or event.report.state)
    result = opt_outs.Result(EventOutcome.IGNORED)
    # An opt-out counts whether or not we know the message that led to it. One that may be forged is left to
    # the provider's feed, which repeats every event that names a message.
    if (
        opt_outs.may_be_opt_out(event)
        and row.fate == EventOutcome.WAITING
        and (trusted or not names_a_message)
    ):
        result = opt_outs.honour(
            event, row.id, min(event.report.provider_time or row.at, row.at), trusted=trusted
        )
    if names_a_message and result.fate != EventOutcome.REVIEW:
        row.fate = EventOutcome.UNMATCHED
        row.due_at = locked.now + min(max((locked.now - row.at) / 4, _SHORTEST_WAIT), _LONGEST_WAIT)
    else:
        row.fate, row.review_reason, row.channel, row.recipient_key = result
