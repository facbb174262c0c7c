"""Claims queued attempts and commits `sending`, before `sender` calls the provider."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.core import clock, sql
from notifications.core.batches import run_batch_or_each
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Answer, Channel, Reason, Source, State
from notifications.ledger import unsubscribe_links
from notifications.ledger.attachments.memory_budget import MemoryAllowance
from notifications.ledger.attachments.storage import AttachmentReader
from notifications.ledger.eligibility import mark_blocked
from notifications.ledger.findings import apply_findings
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.routing import pauses, queues, snapshot
from notifications.ledger.rules import clearance, ladder, policy, recheck, states, status, transitions
from notifications.ledger.rules.enums import DecisionKind
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.sending import recovery_gate, upload_timeouts
from notifications.providers.base import LATE_REPLY_SECONDS, LONGEST_LEASE_SECONDS, Message, Provider, Report

_POSTPONEMENT = timedelta(minutes=1)


@dataclass(slots=True)
class ClaimedAttempt:
    notice_id: UUID
    attempt_id: UUID
    message: Message
    notice: Notice


@transaction.atomic
def claim(
    provider: Provider[Any],
    limit: int,
    load: queues.Workload | None = None,
    room: MemoryAllowance | None = None,
) -> list[ClaimedAttempt]:
    """Mark up to `limit` due attempts as sending. Claim no more than can be submitted at once."""
    if (send_gate := recovery_gate.current()).shut:
        return []
    load = load or queues.workload_for(provider, snapshot.read(), queues.waiting())
    probed = pauses.take_probe(provider.name) if load.is_probe else None
    if load.is_probe and not probed:
        return []
    now = clock.now()
    notice_ids = send_gate.admit(queues.lock_due(provider, load, 1 if probed else limit, now))
    submissions, failed = run_batch_or_each(
        partial(_start, provider, load, room or MemoryAllowance()), notice_ids
    )
    if submissions:
        send_gate.passed([(each.attempt_id, each.notice) for each in submissions], now)
    if probed and submissions:
        pauses.note_probe(probed)
    postpone("due_at", failed)
    return submissions


def postpone(column: str, notice_ids: list[UUID]) -> None:
    """Move notices that cannot be handled out of the way of the others."""
    if notice_ids:
        sql.execute(
            f"UPDATE ledger_attempt SET {column} = %s WHERE notice_id = ANY(%s) AND {column} IS NOT NULL",
            [clock.now() + _POSTPONEMENT, notice_ids],
        )


def _start(
    provider: Provider[Any], load: queues.Workload, room: MemoryAllowance, notice_ids: Sequence[UUID]
) -> list[ClaimedAttempt]:
    locked = LockedNotices(notice_ids)
    plaintexts = decrypt_records(notice_ids, contents=True)
    mark_blocked(
        locked.notices,
        {notice_id: plaintext.metadata for notice_id, plaintext in plaintexts.items()},
        Instance.current(),
    )
    sendable = _sendable(
        locked, provider_paused=not load.is_probe and locked.routing.provider_states[provider.name].paused
    )
    # Cancels what must never go, and puts off what is too early.
    locked.apply_policy(skip=sendable)
    submissions, unreadable, reader = [], [], AttachmentReader()
    proof, lease = provider.abilities.proof, provider.lease_seconds
    choices = {
        (queue.channel, queue.revision_id, queue.steer): choice for queue, choice in load.queues.items()
    }
    # The most urgent first, in case there is not room for every attachment.
    for notice in filter(None, map(sendable.get, notice_ids)):
        attempt = notice.attempts[-1]
        is_due = attempt.state == State.QUEUED and attempt.due_at and attempt.due_at <= locked.now
        if not (is_due and (choice := choices.get((attempt.channel, attempt.revision_id, attempt.steer)))):
            continue
        if recheck.wait_for_check(notice, attempt, locked.now):
            continue
        content = (plaintext := plaintexts.get(notice.id)) and plaintext.contents.get(attempt.channel)
        if (
            content
            and ("attachments" in content or "images" in content)
            and not room.admits(attempt.id, content)
        ):
            continue
        if choice.reason:
            transitions.record_decision(
                notice,
                attempt.id,
                DecisionKind.CHOSE_PROVIDER,
                choice.reason,
                locked.now,
                instead_of=choice.instead_of,
            )
        if load.is_probe:
            transitions.record_decision(
                notice, attempt.id, DecisionKind.PROBED, "provider_paused", locked.now
            )
        mark_sending(notice, attempt, provider.name, proof, lease, locked.now)
        if content and (submission := submission_of(notice, attempt, content, reader)):
            submissions.append(submission)
        else:
            lost = Report(
                Answer.ERROR, State.PERMANENT_FAILURE, Reason.SENDER_FAULT, code="content_unreadable"
            )
            unreadable.append(Finding(notice.id, attempt.id, Source.SYSTEM, [lost]))
    upload_timeouts.allow_time([each.message for each in submissions], provider.batch_size, room.in_flight)
    for each in submissions:
        if each.message.upload_seconds:
            attempt = each.notice.attempt(each.attempt_id)
            attempt.lease_until = locked.now + timedelta(seconds=lease + each.message.upload_seconds)
            status.set_alarm(each.notice, attempt, locked.now)
    if unreadable:
        apply_findings(locked, unreadable)
    locked.write()
    return submissions


def _sendable(locked: LockedNotices, *, provider_paused: bool) -> dict[UUID, Notice]:
    """The notices that may be sent now. Call `mark_blocked` first."""
    sendable = {}
    for key, notice in locked.notices.items():
        notice.paused = provider_paused or locked.routing.is_paused(notice.template_id, notice.mailing_id)
        if not clearance.obstacle(notice, notice.attempts[-1].channel, clearance.Purpose.QUEUED, locked.now):
            sendable[key] = notice
    return sendable


def submission_of(
    notice: Notice, attempt: Attempt, content: dict[str, Any], reader: AttachmentReader
) -> ClaimedAttempt | None:
    """Nothing if an attachment or an image cannot be read: an email never goes without one."""
    if "attachments" in content:
        if not (files := reader.read(notice.id, notice.template_id, content["attachments"])):
            return None
        content = {**content, "attachments": files}
    if "images" in content:
        if not (images := reader.read_images(content["images"])):
            return None
        content = {**content, "images": images}
    message = Message(attempt.id.hex, expires_at=notice.expires_at, **content)
    if attempt.channel == Channel.EMAIL and notice.policy.category == "optional":
        message.unsubscribe_url = unsubscribe_links.url_for(attempt.id)
    return ClaimedAttempt(notice.id, attempt.id, message, notice)


def mark_sending(
    notice: Notice, attempt: Attempt, provider: str, proof: str, lease: float, now: datetime
) -> None:
    attempt.state = State.SENDING
    attempt.seen |= states.BIT[State.SENDING]
    attempt.provider, attempt.proof = provider, proof
    attempt.sent_at, attempt.lease_until = now, now + timedelta(seconds=lease)
    attempt.decided, attempt.step = "", 0
    ladder.stop_checking(attempt)
    policy.apply(notice, now)


def sending_since_before(provider: Provider[Any], moment: datetime) -> int:
    """How many of the provider's attempts were claimed before this moment and still await their reply."""
    count: int = sql.fetch(
        "SELECT count(*) FROM ledger_attempt"
        " WHERE state = 'sending' AND provider = %s AND sent_at <= %s AND lease_until > %s AND alarm_at <= %s",
        [
            provider.name,
            moment,
            clock.now() + timedelta(seconds=LATE_REPLY_SECONDS),
            moment + timedelta(seconds=LONGEST_LEASE_SECONDS),
        ],
    )[0][0]
    return count
