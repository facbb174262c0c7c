"""States and statuses change, so they are not sealed. They must follow from the rows that are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from uuid import UUID

import structlog
from django.db import Error, transaction

from notifications.evidence.checking.findings import Problem
from notifications.evidence.seals.kinds import KINDS
from notifications.foundation import sql
from notifications.foundation.terms import State
from notifications.ledger.book import read_notices
from notifications.ledger.rules import standing, states
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.rules.terms import Act, Cause

log = structlog.get_logger()

_OBSERVED = """
    SELECT attempt_id, state, reason, external_id FROM ledger_observation
    WHERE notice_id = ANY(%s::uuid[]) AND (state <> '' OR external_id <> '')
"""
_DECIDED = "SELECT notice_id, attempt_id, act, cause FROM ledger_decision WHERE notice_id = ANY(%s::uuid[])"
_EMPTIED = """
    SELECT key FROM unnest(%s::uuid[]) key
    WHERE (SELECT true FROM vault_locker WHERE id = key) IS NULL
    AND NOT EXISTS (SELECT FROM evidence_removal WHERE notice_id = key AND cause = 'erasure')
"""


@dataclass(slots=True)
class _Evidence:
    seen: int = 0
    reasons: set[str] = field(default_factory=set)
    external_ids: set[str] = field(default_factory=set)
    decisions: set[tuple[str, str]] = field(default_factory=set)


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
    evidence: dict[UUID, _Evidence] = defaultdict(_Evidence)
    acts: dict[UUID, Counter[str]] = defaultdict(Counter)
    for attempt_id, state, reason, external_id in sql.fetch(_OBSERVED, wanted):
        found = evidence[attempt_id]
        found.seen |= states.BIT.get(state, 0) | (states.BIT[State.ACCEPTED] if external_id else 0)
        found.reasons.add(reason)
        found.external_ids.add(external_id)
    for notice_id, attempt_id, act, cause in sql.fetch(_DECIDED, wanted):
        acts[notice_id][act] += 1
        evidence[attempt_id].decisions.add((act, cause))
    emptied = {key for (key,) in sql.fetch(_EMPTIED, wanted)}
    for notice in notices.values():
        for attempt in notice.attempts:
            if doubt := _doubt_attempt(attempt, evidence[attempt.id]):
                yield notice.id, Problem.of_row("unsupported", KINDS["attempt"], attempt.id, doubt)
        if doubt := _doubt_notice(notice, acts[notice.id]):
            yield notice.id, Problem.of_row("unsupported", KINDS["notice"], notice.id, doubt)
        if notice.id in emptied:
            doubt = "its encrypted data is gone, and no erasure is on record"
            yield notice.id, Problem.of_row("removed", KINDS["notice"], notice.id, doubt)


def _doubt_attempt(attempt: Attempt, evidence: _Evidence) -> str:
    if attempt.external_id and attempt.external_id not in evidence.external_ids:
        return "no evidence gives its provider id"
    if attempt.sent_at is None:
        was_cancelled = any(act == Act.CANCELLED for act, _ in evidence.decisions)
        supported = State.CANCELLED if was_cancelled else State.QUEUED
    else:
        seen = evidence.seen | states.BIT[State.SENDING]
        supported = states.highest(seen)
        # Evidence under a clashing id is recorded and not applied.
        if (Act.OPENED_CASE, Cause.ID_CLASH) in evidence.decisions and seen & states.BIT.get(
            attempt.state, 0
        ):
            return ""
    if attempt.state != supported:
        return f"its state is {attempt.state}, and the evidence supports {supported}"
    if attempt.state in states.FAILURES and attempt.reason not in {*evidence.reasons, "unknown"}:
        return "no evidence gives its reason"
    return ""


def _doubt_notice(notice: Notice, acts: Counter[str]) -> str:
    if not notice.attempts:
        return "it has no attempt"
    resolved = len(notice.cases) - len(notice.open_cases)
    if (len(notice.cases), resolved) != (acts[Act.OPENED_CASE], acts[Act.RESOLVED_CASE]):
        return "its review cases are not those that its decisions opened and resolved"
    if notice.stopped and not (acts[Act.STOPPED] or acts[Act.RESOLVED_CASE]):
        return "it is marked as stopped, and no decision stopped it"
    if notice.status != (supported := standing.status(notice)):
        return f"its status is {notice.status}, and its attempts and cases support {supported}"
    return ""
