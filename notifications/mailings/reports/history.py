"""Works out what had happened to a row's notice by a given moment, with its copies, corrections and
reissues.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from notifications.core import sql
from notifications.core.enums import Channel, State
from notifications.core.labels import REASONS
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.models import Decision
from notifications.ledger.rules import duties, states
from notifications.ledger.rules.enums import DecisionKind, Resolution, StopReason, Told
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.timeline import labels


class Outcome(StrEnum):
    DELIVERED = "delivered"
    ACCEPTED = "accepted"
    ANOTHER_WAY = "reached another way"
    NOT_REACHED = "not reached"
    REJECTED = "rejected"
    DROPPED = "dropped"


_OUTCOMES = {
    Told.DELIVERED: Outcome.DELIVERED,
    Told.ATTESTED: Outcome.ANOTHER_WAY,
    Told.ACCEPTED: Outcome.ACCEPTED,
}
_WHAT = {Channel.EMAIL.value: "The email", Channel.SMS.value: "The text message"}
_DECISIONS_SHOWN = (
    DecisionKind.CANCELLED,
    DecisionKind.STOPPED,
    DecisionKind.OPENED_CASE,
    DecisionKind.RESOLVED_CASE,
    DecisionKind.SENT_COPY,
)
_CONTACTS = (Resolution.TOLD_BY_LETTER, Resolution.TOLD_BY_CALL)
_EVIDENCE = """
    SELECT attempt_id, state, reason, at FROM ledger_observation
    WHERE notice_id = ANY(%s::uuid[]) AND at <= %s AND state <> '' ORDER BY id
"""


@dataclass(slots=True)
class NoticeHistory:
    """What happened to a notice and to the other notices of its duty."""

    first: Notice
    # These three are as of now, whatever the moment that was asked for.
    is_queued: bool
    is_under_way: bool
    in_review: bool
    outcome: Outcome = Outcome.NOT_REACHED
    # Each is a time, a sentence and the name of the person who acted, if one did.
    events: list[tuple[datetime, str, str]] = field(default_factory=list)

    @property
    def latest_id(self) -> UUID:
        """The notice on which a person would act."""
        return duties.main_notice(self.first).id

    @property
    def notice_ids(self) -> list[UUID]:
        return [each.id for each in duties.members(self.first)]

    @property
    def by_letter_or_call(self) -> bool:
        return any(case.resolution in _CONTACTS for each in duties.members(self.first) for case in each.cases)

    def went_elsewhere(self, email_key: UUID | None, sms_key: UUID | None) -> bool:
        """Whether something may have arrived, and all of that went to other addresses than these."""
        keys = {Channel.EMAIL.value: email_key, Channel.SMS.value: sms_key}
        answers = [
            keys[attempt.channel]
            not in (None, notice.recipient_key(attempt.channel), self.first.recipient_key(attempt.channel))
            for notice in duties.members(self.first)
            for attempt in notice.attempts
            if duties.told_by(notice, attempt) != Told.NO
        ]
        return bool(answers) and all(answers)


def read_histories(first_ids: list[UUID], as_of: datetime) -> dict[UUID, NoticeHistory]:
    """The history of each of these notices, under the id of every notice that it covers."""
    firsts = [notice for notice in read_notices(first_ids).values() if notice.created_at <= as_of]
    histories: dict[UUID, NoticeHistory] = {}
    for first in firsts:
        is_queued = any(attempt.live for each in duties.members(first) for attempt in each.attempts)
        history = NoticeHistory(first, is_queued, duties.is_under_way(first), bool(duties.open_cases(first)))
        if first.duty:
            first.duty.notices = [each for each in first.duty.notices if each.created_at <= as_of]
        histories |= dict.fromkeys(history.notice_ids, history)
    _add_decisions(histories, as_of)
    evidence = defaultdict(list)
    for attempt_id, *observation in sql.fetch(_EVIDENCE, [list(histories), as_of]):
        evidence[attempt_id].append(observation)
    for first in firsts:
        history = histories[first.id]
        for notice in duties.members(first):
            notice.cases = [case for case in notice.cases if case.resolved_at and case.resolved_at <= as_of]
            notice.attempts = [each for each in notice.attempts if each.sent_at and each.sent_at <= as_of]
            for attempt in notice.attempts:
                since = _rewind(attempt, evidence[attempt.id])
                history.events.append((since, _sentence(notice, attempt), ""))
        history.outcome = _outcome(first)
    return histories


def _outcome(first: Notice) -> Outcome:
    outcome = _OUTCOMES.get(duties.told(first), Outcome.NOT_REACHED)
    if (
        outcome == Outcome.DELIVERED
        and first.duty
        and not any(
            duties.told_by(notice, attempt) == Told.DELIVERED
            and notice.recipient_key(attempt.channel) == first.recipient_key(attempt.channel)
            for notice in first.duty.notices
            for attempt in notice.attempts
        )
    ):
        # It arrived, though not at the address that the file gave.
        return Outcome.ANOTHER_WAY
    return outcome


def _add_decisions(histories: dict[UUID, NoticeHistory], as_of: datetime) -> None:
    decisions = Decision.objects.filter(
        notice__in=sql.among(histories), at__lte=as_of, act__in=_DECISIONS_SHOWN
    )
    columns = ("notice_id", "at", "act", "cause", "detail", "actor_name")
    for notice_id, at, act, cause, detail, who in decisions.order_by("id").values_list(*columns):
        history = histories[notice_id]
        if act == DecisionKind.RESOLVED_CASE:
            sentence = labels.RESOLUTIONS[cause].format(who=who, **detail)
        elif act == DecisionKind.OPENED_CASE:
            sentence = "A review case was opened."
        elif act == DecisionKind.CANCELLED and cause == StopReason.LOST:
            sentence = "A restore has lost whether it was sent."
        elif act == DecisionKind.CANCELLED:
            sentence = f"It was not sent, because {labels.STOPS[cause]}."
        elif act == DecisionKind.SENT_COPY:
            sentence = f"{who} sent a copy."
        elif not who:
            continue
        else:
            sentence = f"{who} {'erased the recipient' if detail.get('erased') else 'stopped the notice'}."
        history.events.append((at, sentence, who))


def _rewind(attempt: Attempt, evidence: list[list[Any]]) -> datetime:
    """Set the attempt's state to what this evidence supports, and return when it reached that state."""
    assert attempt.sent_at
    seen, reason, since = states.BIT[State.SENDING], "", attempt.sent_at
    for state, new_reason, at in evidence:
        # Evidence under another provider id was recorded and not applied.
        if states.BIT[state] & attempt.seen:
            since = at if states.BIT[state] > seen else since
            seen, reason = states.merge(seen, reason, state, new_reason)
    attempt.seen, attempt.state, attempt.reason = seen, states.highest(seen), reason
    return since


def _sentence(notice: Notice, attempt: Attempt) -> str:
    what = _WHAT[attempt.channel]
    if not notice.is_complete_on(attempt.channel):
        what += ", which lacks the attachments,"
    if attempt.in_conflict:
        return f"{what} was reported both as delivered and as failed."
    if attempt.state == State.DELIVERED:
        return f"{what} was delivered, by the provider's report."
    if attempt.state == State.ACCEPTED:
        return f"{what} was accepted by the provider, with no report of delivery."
    if attempt.state in states.FAILURES:
        return f"{what} did not arrive: {REASONS[attempt.reason]}."
    return f"{what} was submitted, and the provider has not confirmed it. It may have arrived."
