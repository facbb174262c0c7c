"""Suppresses a recipient after a hard bounce, a complaint or an opt-out. It changes no state, and is safe to repeat."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from notifications.core.audit.services import SYSTEM
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Reason, State
from notifications.ledger import models
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import transitions
from notifications.ledger.rules.enums import DecisionKind
from notifications.ledger.rules.records import Attempt, Notice, Observation
from notifications.suppression import rules
from notifications.suppression import services as suppressions
from notifications.suppression.models import Kind, Suppression
from notifications.suppression.services import RECIPIENT_REQUESTS, Ground, Outcome

WEAK_CODE = "weak_code"
SUPPRESSION = "suppression"


def suppress_where_due(locked: LockedNotices, observations: Sequence[Observation]) -> None:
    """Suppress for each final failure whose reason the approved rules name, and record each decision."""
    final = [o for o in observations if o.reason and _is_final(o)]
    reasons = rules.in_force().reasons if final else ()
    relevant = [o for o in final if o.reason in reasons]
    plaintexts = decrypt_records({observation.notice_id for observation in relevant})
    considered, grounds = [], []
    shown: dict[UUID, tuple[Notice, str]] = {}
    weak_failures: dict[object, set[object]] = {}
    for observation in relevant:
        notice = locked.notices[observation.notice_id]
        attempt = notice.attempt(observation.attempt_id)
        if observation.weak:
            failed = weak_failures.setdefault(notice.recipient_key(attempt.channel), set())
            failed.add(notice.id)
            if len(failed) < 2 and not _failed_on_another_notice(notice, attempt, observation.reason):
                transitions.record_decision(
                    notice, attempt.id, DecisionKind.DID_NOT_SUPPRESS, WEAK_CODE, locked.now
                )
                continue
        provider_state = locked.routing.provider_states.get(attempt.provider or "")
        # What the recipient asked for applies in observation mode too.
        if provider_state and provider_state.observing and observation.reason not in RECIPIENT_REQUESTS:
            shown[attempt.id] = notice, observation.reason
            continue
        considered.append((notice, attempt, observation))
        grounds.append(
            Ground(
                address=plaintexts[notice.id].metadata["to"][attempt.channel]
                if notice.id in plaintexts
                else "",
                key=notice.recipient_key(attempt.channel),
                channel=attempt.channel,
                reason=observation.reason,
                as_of=_as_of(attempt, observation),
                scope=suppressions.usual_scope(attempt.channel, observation.reason),
                kind=Kind.NOTICE,
                origin=notice.id,
                notice_id=notice.id,
                observation_id=observation.id,
            )
        )
    _only_show(shown, locked.now)
    outcomes = suppressions.suppress(grounds, by=SYSTEM)
    for (notice, attempt, observation), item, outcome in zip(considered, grounds, outcomes, strict=True):
        if outcome == Outcome.ADDED:
            transitions.record_decision(
                notice, attempt.id, DecisionKind.SUPPRESSED, observation.reason, locked.now, scope=item.scope
            )
        elif outcome == Outcome.LIFTED_SINCE:
            transitions.record_decision(
                notice, attempt.id, DecisionKind.DID_NOT_SUPPRESS, outcome, locked.now
            )


def _only_show(shown: dict[UUID, tuple[Notice, str]], now: datetime) -> None:
    """Record, once for each attempt, the suppression that observation mode prevented."""
    if not shown:
        return
    earlier = models.Decision.objects.filter(notice_id__in=[notice.id for notice, _ in shown.values()])
    known = set(earlier.filter(cause=SUPPRESSION).values_list("attempt_id", flat=True))
    for attempt_id, (notice, reason) in shown.items():
        if attempt_id not in known:
            attempt = notice.attempt(attempt_id)
            detail = {"provider": attempt.provider, "channel": attempt.channel, "because": reason}
            transitions.record_decision(
                notice, attempt_id, DecisionKind.ONLY_SHOWN, SUPPRESSION, now, **detail, observing=True
            )


def _is_final(observation: Observation) -> bool:
    """A deferral may name an unknown mailbox too, and only a final failure shows one."""
    if observation.reason in RECIPIENT_REQUESTS:
        return True
    gave_up = (observation.reason, observation.state) == (Reason.MAILBOX_FULL, State.TRANSIENT_FAILURE)
    return gave_up or observation.state == State.PERMANENT_FAILURE


def _as_of(attempt: Attempt, observation: Observation) -> datetime:
    """A failure shows how things stood at the send; a complaint or an unsubscribe has its own time."""
    if observation.state:
        return attempt.sent_at or attempt.created_at
    return observation.provider_time or observation.at


def _failed_on_another_notice(notice: Notice, attempt: Attempt, reason: str) -> bool:
    """Failures from before a lift, or before a later delivery, no longer count."""
    key = notice.recipient_key(attempt.channel)
    assert key
    lifted = Suppression.objects.filter(recipient_key=key, lifted_at__gt=OuterRef("sent_at"), undone=False)
    others = models.Attempt.objects.filter(
        Q(state=State.DELIVERED) | Q(state=State.PERMANENT_FAILURE, reason=reason),
        ~Exists(lifted),
        channel=attempt.channel,
        **{f"notice__{attempt.channel}_key": key},
    ).exclude(notice_id=notice.id)
    return others.order_by("-sent_at").values_list("state", flat=True).first() == State.PERMANENT_FAILURE
