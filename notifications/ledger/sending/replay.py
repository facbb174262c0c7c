"""The one exception to "submitted once": the same bytes again, under the provider's idempotency key."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from notifications.accounts.models import Instance
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import State
from notifications.ledger.attachments.storage import AttachmentReader
from notifications.ledger.eligibility import mark_blocked
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import clearance, transitions
from notifications.ledger.rules.enums import DecisionKind
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.sending import recovery_gate, upload_timeouts
from notifications.ledger.sending.dispatch import submission_of
from notifications.providers.base import Message, Provider, Report

RESTORED = "restored"


def in_window(provider: Provider[Any], sent_at: datetime, now: datetime) -> bool:
    """Whether the provider will still know the key when a request that starts now has ended."""
    window = provider.abilities.replay_window
    return window is not None and now + timedelta(seconds=provider.lease_seconds) <= sent_at + window


def prepare(provider: Provider[Any], attempts: Sequence[tuple[UUID, UUID]]) -> list[Message]:
    """Of these attempts, each with its notice's id, the messages of those that may be replayed now."""
    send_gate = recovery_gate.current()
    locked = LockedNotices({notice_id for _, notice_id in attempts})
    plaintexts = decrypt_records(locked.notices, contents=True)
    mark_blocked(
        locked.notices, {key: plaintext.metadata for key, plaintext in plaintexts.items()}, Instance.current()
    )
    cleared = []
    for attempt_id, notice_id in attempts:
        notice = locked.notices[notice_id]
        attempt = notice.attempt(attempt_id)
        content = notice_id in plaintexts and plaintexts[notice_id].contents.get(attempt.channel)
        if not (content and attempt.sent_at and in_window(provider, attempt.sent_at, locked.now)):
            continue
        if not _is_still_unknown(notice, attempt):
            continue
        notice.paused = locked.routing.provider_states[provider.name].paused or locked.routing.is_paused(
            notice.template_id, notice.mailing_id
        )
        # The first request may never have arrived, so whatever would stop a send stops a replay.
        cause = clearance.obstacle(notice, attempt.channel, clearance.Purpose.REPLAY, locked.now)
        if cause := cause or ("" if send_gate.may_replay(attempt.sent_at) else RESTORED):
            transitions.record_decision(notice, attempt.id, DecisionKind.DID_NOT_REPLAY, cause, locked.now)
        elif submission := submission_of(notice, attempt, content, AttachmentReader()):
            transitions.record_decision(notice, attempt.id, DecisionKind.REPLAYED, attempt.state, locked.now)
            upload_timeouts.allow_time([submission.message])
            if attempt.due_at:
                # Or it would be replayed again while it is leaving.
                attempt.due_at += timedelta(seconds=submission.message.upload_seconds)
            cleared.append(submission.message)
    locked.write()
    return cleared


def as_evidence(report: Report) -> Report:
    """A refused replay says nothing about the first request, so it changes no state and suppresses nobody."""
    return report if report.state == State.ACCEPTED else replace(report, state=None, reason=None)


def _is_still_unknown(notice: Notice, attempt: Attempt) -> bool:
    resolved = any(case.resolved_at and case.attempt_id == attempt.id for case in notice.cases)
    return attempt.state == State.SUBMISSION_UNKNOWN and attempt is notice.attempts[-1] and not resolved
