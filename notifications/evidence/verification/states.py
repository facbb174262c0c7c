"""Derives each notice's and attempt's state again from the sealed rows. States change, so they are not sealed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

import structlog
from django.db import Error, transaction

from notifications.core import clock, sql
from notifications.core.enums import Channel, Source, State
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.verification.problems import Problem
from notifications.ledger.intake import replacement
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import ladder, states, status
from notifications.ledger.rules.enums import Cause, DecisionKind, StopReason
from notifications.ledger.rules.records import Attempt, Notice

log = structlog.get_logger()

_SUBMITTED = states.BIT[State.QUEUED] | states.BIT[State.SENDING]
# A sender that cannot handle a notice puts it off for less than this, and records no decision.
_LONGEST_POSTPONEMENT = timedelta(minutes=5)
_OBSERVED = """
    SELECT attempt_id, source, state, reason, external_id FROM ledger_observation
    WHERE notice_id = ANY(%s::uuid[]) AND (state <> '' OR external_id <> '')
"""
_DECIDED = """
    SELECT notice_id, attempt_id, act, cause, at, actor_name, detail ->> 'due_at' FROM ledger_decision
    WHERE notice_id = ANY(%s::uuid[]) AND (
        act IN ('cancelled', 'stopped', 'opened_case', 'resolved_case', 'held', 'released', 'recovered')
        OR detail ? 'due_at'
    ) ORDER BY id
"""
_DUTIES = "SELECT id, duty_id, mailing_id FROM ledger_notice WHERE id = ANY(%s::uuid[])"
_EMPTIED = """
    SELECT key FROM unnest(%s::uuid[]) key
    WHERE (SELECT true FROM vault_locker WHERE id = key) IS NULL
    AND NOT EXISTS (SELECT FROM evidence_removal WHERE notice_id = key AND cause = 'erasure')
"""


class _Observation(NamedTuple):
    source: str
    state: str
    reason: str
    external_id: str


class _Decision(NamedTuple):
    attempt_id: UUID | None
    act: str
    cause: str
    at: datetime
    by: str
    due_at: str | None


def problems(notice_ids: Collection[UUID]) -> list[Problem]:
    try:
        suspects = {notice_id for notice_id, _ in _examine(notice_ids, lock=False)}
        if not suspects:
            return []
        # Evidence may have arrived between two reads, so look again under the notices' locks.
        with transaction.atomic():
            return [problem for _, problem in _examine(suspects, lock=True)]
    except Error:
        raise
    except Exception:  # A damaged revision or row can break the ledger's own reading in any way.
        log.exception("notices_unreadable")
        subject = f"notices {min(notice_ids)} to {max(notice_ids)}"
        return [Problem("broken", subject, "they or their revisions cannot be read, so no state was checked")]


def _examine(notice_ids: Collection[UUID], *, lock: bool) -> Iterator[tuple[UUID, Problem]]:
    notices, wanted = read_notices(notice_ids, lock=lock), [list(notice_ids)]
    observed: dict[UUID, list[_Observation]] = defaultdict(list)
    decided: dict[UUID, list[_Decision]] = defaultdict(list)
    for attempt_id, *observation in sql.fetch(_OBSERVED, wanted):
        observed[attempt_id].append(_Observation(*observation))
    for notice_id, *decision in sql.fetch(_DECIDED, wanted):
        decided[notice_id].append(_Decision(*decision))
    emptied = {key for (key,) in sql.fetch(_EMPTIED, wanted)}
    follows = {notice.id: earlier for notice in notices.values() if (earlier := _earlier_in_duty(notice))}
    found = sql.fetch(_DUTIES, [list(follows.values())]) if follows else []
    links, now = {key: (duty_id, mailing_id) for key, duty_id, mailing_id in found}, clock.now()
    for notice in notices.values():
        for attempt in notice.attempts:
            own = [each for each in decided[notice.id] if each.attempt_id == attempt.id]
            fault = _attempt_fault(attempt, observed[attempt.id], {(each.act, each.cause) for each in own})
            if fault := fault or _due_time_fault(notice, attempt, own, now) or _queue_fault(notice, attempt):
                yield notice.id, Problem.of_row("unsupported", KINDS["attempt"], attempt.id, fault)
        fault = _notice_fault(notice, decided[notice.id])
        if fault := fault or _duty_fault(notice, follows.get(notice.id), links):
            yield notice.id, Problem.of_row("unsupported", KINDS["notice"], notice.id, fault)
        if notice.id in emptied:
            fault = "its encrypted data is gone, and no erasure is on record"
            yield notice.id, Problem.of_row("removed", KINDS["notice"], notice.id, fault)


def was_applied(attempt: Attempt, source: str, external_id: str) -> bool:
    """Evidence under a clashing provider id is only recorded, unless it answers our own request."""
    return external_id in ("", attempt.external_id) or source == Source.SEND_REPLY


def _supported(attempt: Attempt, observed: list[_Observation]) -> tuple[int, str]:
    """The states that a submitted attempt has been through, as bits, and its reason."""
    seen, reason = _SUBMITTED, ""
    for each in observed:
        if not was_applied(attempt, each.source, each.external_id):
            continue
        # Of a reply under a clashing id, only the state counts.
        clashes = each.external_id not in ("", attempt.external_id)
        if not clashes and (each.external_id or each.source == Source.MAIL):
            seen, reason = states.merge(seen, reason, State.ACCEPTED, None)
        if each.state in states.BIT:
            seen, reason = states.merge(seen, reason, each.state, None if clashes else each.reason)
    return seen, reason


def _attempt_fault(attempt: Attempt, observed: list[_Observation], decisions: set[tuple[str, str]]) -> str:
    given_ids = {each.external_id for each in observed if each.external_id}
    if attempt.external_id and attempt.external_id not in given_ids:
        return "no evidence gives its provider id"
    if attempt.sent_at is None:
        causes = [cause for act, cause in decisions if act == DecisionKind.CANCELLED]
        state, reason = (State.CANCELLED, causes[0]) if causes else (State.QUEUED, "")
        seen = states.BIT[State.QUEUED]
    elif given_ids - {attempt.external_id} and (DecisionKind.OPENED_CASE, Cause.ID_CLASH) not in decisions:
        return "its evidence gives a provider id that it lacks"
    else:
        seen, reason = _supported(attempt, observed)
        state = states.highest(seen)
    if attempt.state != state:
        return f"its state is {attempt.state}, and the evidence supports {state}"
    if attempt.reason != reason:
        return "no evidence gives its reason"
    if attempt.seen != seen:
        return "the states that it has been through are not those of its evidence"
    return ""


def _due_time_fault(notice: Notice, attempt: Attempt, decided: list[_Decision], now: datetime) -> str:
    # A later attempt's time is the policy's decision, and 0.1.0 sent some fallbacks at once.
    is_early = attempt.number == 1 and attempt.sent_at and attempt.sent_at < notice.send_at
    if is_early and all(each.act != DecisionKind.RECOVERED for each in decided):
        return "it was sent before the time that was asked for"
    if attempt.state != State.QUEUED:
        return _next_check_fault(notice, attempt, now)
    due, is_held = max(notice.send_at, attempt.created_at), False
    for each in decided:
        if each.due_at:
            due, is_held = datetime.fromisoformat(each.due_at), False
        elif each.act == DecisionKind.RELEASED:
            due, is_held = max(notice.send_at, each.at), False
        elif each.act == DecisionKind.HELD:
            is_held = True
    if attempt.due_at is None:
        return "" if is_held else "it is queued, and its due time is gone"
    if is_held:
        return "it has a due time, and no decision released it"
    if not due <= attempt.due_at <= max(due, now + _LONGEST_POSTPONEMENT):
        return "its due time is not the one that was asked for or decided"
    return ""


def _queue_fault(notice: Notice, attempt: Attempt) -> str:
    if attempt.mailing_id != notice.mailing_id:
        return "its mailing is not that of its notice"
    if attempt.awaits_pace and not (notice.mailing_id and notice.replaces_id):
        return "it waits for a mailing's pace, and is no reissue in a mailing"
    return ""


def _next_check_fault(notice: Notice, attempt: Attempt, now: datetime) -> str:
    if attempt.due_at is None:
        is_forgotten = attempt.owed_at and not ladder.is_overdue(attempt, now)
        return "a check is owed, and its due time is gone" if is_forgotten else ""
    longest = max(notice.policy.poll_after + notice.policy.watch_after) + ladder.OVERDUE_AFTER
    return "its next check is further off than its policy allows" if attempt.due_at > now + longest else ""


def _notice_fault(notice: Notice, decided: list[_Decision]) -> str:
    if not notice.attempts:
        return "it has no attempt"
    tried = {attempt.channel for attempt in notice.attempts}
    if (notice.tried_email, notice.tried_sms) != (Channel.EMAIL in tried, Channel.SMS in tried):
        return "the channels that it is listed under are not those of its attempts"
    opened = [(d.attempt_id, d.cause, d.at) for d in decided if d.act == DecisionKind.OPENED_CASE]
    resolved = [(d.attempt_id, d.cause, d.at, d.by) for d in decided if d.act == DecisionKind.RESOLVED_CASE]
    shown = [
        *((c.attempt_id, c.cause, c.opened_at) for c in notice.cases),
        *((c.attempt_id, c.resolution, c.resolved_at, c.resolved_by) for c in notice.cases if c.resolved_at),
    ]
    half_resolved = any(case.resolution or case.resolved_by for case in notice.open_cases)
    if half_resolved or ((shown or decided) and Counter(shown) != Counter([*opened, *resolved])):
        return "its review cases are not those that its decisions opened and resolved"
    stops = {"", *(d.cause for d in decided if d.act == DecisionKind.STOPPED)}
    # A person who resolves a case may close its notice with that.
    if notice.stopped not in stops and not (
        notice.stopped == StopReason.CLOSED and any(by for *_, by in resolved)
    ):
        return "it is marked as stopped, and no decision stopped it"
    if not notice.stopped and len(stops) > 1:
        return "a decision stopped it, and it is not marked as stopped"
    if notice.status != (supported := status.status(notice)):
        return f"its status is {notice.status}, and its attempts and cases support {supported}"
    return ""


def _earlier_in_duty(notice: Notice) -> UUID | None:
    return notice.follows_id or (notice.replaces_id if replacement.is_reissue(notice) else None)


def _duty_fault(
    notice: Notice, earlier: UUID | None, links: dict[UUID, tuple[UUID | None, UUID | None]]
) -> str:
    if earlier:
        # The earlier notice may have been purged.
        own = notice.duty_id, notice.mailing_id
        is_sound = notice.duty_id is not None and own == links.get(earlier, own)
    else:
        is_sound = notice.duty_id in (None, notice.id)
    return (
        ""
        if is_sound
        else "its duty or its mailing does not follow from what it copies, corrects or reissues"
    )
