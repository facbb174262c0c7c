"""What had happened to a row's notice by a given moment, and to the notices that carried it on."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from notifications.console.words import REASONS
from notifications.foundation import sql
from notifications.foundation.terms import Channel, State
from notifications.ledger.accepting import requests
from notifications.ledger.revisions import reissuing
from notifications.ledger.rules import states
from notifications.ledger.rules.terms import Act, Resolution, Stop
from notifications.ledger.story import words


class Outcome(StrEnum):
    DELIVERED = "delivered"
    ACCEPTED = "accepted"
    ANOTHER_WAY = "reached another way"
    NOT_REACHED = "not reached"
    REJECTED = "rejected"


_TOLD = (Resolution.TOLD_BY_LETTER, Resolution.TOLD_BY_CALL, Resolution.ATTESTED_DELIVERED)
_WHAT = {Channel.EMAIL.value: "The email", Channel.SMS.value: "The text message"}
_NOTICES = (
    "SELECT id, follows_id, replaces_id, locale FROM ledger_notice WHERE {} AND created_at <= %s ORDER BY id"
)
_ATTEMPTS = """
    SELECT id, notice_id, channel, sent_at, seen FROM ledger_attempt
    WHERE notice_id = ANY(%s::uuid[]) AND sent_at <= %s ORDER BY notice_id, number
"""
_EVIDENCE = """
    SELECT attempt_id, state, reason, at FROM ledger_observation
    WHERE notice_id = ANY(%s::uuid[]) AND at <= %s AND state <> '' ORDER BY id
"""
_DECISIONS = """
    SELECT notice_id, at, act, cause, detail, actor_name FROM ledger_decision
    WHERE notice_id = ANY(%s::uuid[]) AND at <= %s
        AND act IN ('cancelled', 'stopped', 'opened_case', 'resolved_case', 'sent_copy') ORDER BY id
"""


@dataclass(slots=True)
class Story:
    """A notice, with those that carried it on: copies, corrected addresses, and reissues after a withdrawal."""

    latest_id: UUID
    locale: str
    events: list[tuple[datetime, str, str]] = field(default_factory=list)
    reached: set[Outcome] = field(default_factory=set)
    corrected: set[str] = field(default_factory=set)
    denied_at: dict[UUID, datetime] = field(default_factory=dict)


def stories_of(first_ids: list[UUID], as_of: datetime, *, may_be_reissued: bool) -> dict[UUID, Story]:
    """By the id of each notice in one."""
    stories: dict[UUID, Story] = {}
    found = sql.fetch(_NOTICES.format("id = ANY(%s::uuid[])"), [first_ids, as_of])
    while found:
        for notice_id, follows_id, replaces_id, locale in found:
            story = stories[notice_id] = stories.get(follows_id or replaces_id) or Story(notice_id, locale)
            story.latest_id = max(story.latest_id, notice_id)
            if str(follows_id) in story.corrected:
                story.corrected.add(str(notice_id))
        ids = [row[0] for row in found]
        _add_decisions(stories, ids, as_of)
        found = sql.fetch(_NOTICES.format("follows_id = ANY(%s::uuid[])"), [ids, as_of])
        if may_be_reissued:
            keys = [requests.idempotency_hash(reissuing.idempotency_key(notice_id)) for notice_id in ids]
            found += sql.fetch(
                _NOTICES.format("key_hash = ANY(%s::uuid[]) AND replaces_id = ANY(%s::uuid[])"),
                [keys, ids, as_of],
            )
    _add_attempts(stories, as_of)
    return stories


def _add_decisions(stories: dict[UUID, Story], ids: list[UUID], as_of: datetime) -> None:
    for notice_id, at, act, cause, detail, who in sql.fetch(_DECISIONS, [ids, as_of]):
        story = stories[notice_id]
        if act == Act.RESOLVED_CASE:
            sentence = words.RESOLUTIONS[cause].format(who=who, **detail)
            if cause in _TOLD:
                story.reached.add(Outcome.ANOTHER_WAY)
            elif cause == Resolution.ADDRESS_CORRECTED:
                story.corrected.add(detail["linked_notice"])
            elif cause == Resolution.ATTESTED_NOT_DELIVERED:
                story.denied_at[notice_id] = at
        elif act == Act.OPENED_CASE:
            sentence = "A review case was opened."
        elif act == Act.CANCELLED and cause == Stop.LOST:
            sentence = "A restore has lost whether it was sent."
        elif act == Act.CANCELLED:
            sentence = f"It was not sent, because {words.STOPS[cause]}."
        elif act == Act.SENT_COPY:
            sentence = f"{who} sent a copy."
        elif not who:
            continue
        else:
            sentence = f"{who} {'erased the recipient' if detail.get('erased') else 'stopped the notice'}."
        story.events.append((at, sentence, who))


def _add_attempts(stories: dict[UUID, Story], as_of: datetime) -> None:
    evidence = defaultdict(list)
    for attempt_id, *observation in sql.fetch(_EVIDENCE, [list(stories), as_of]):
        evidence[attempt_id].append(observation)
    for attempt_id, notice_id, channel, sent_at, seen_by_now in sql.fetch(_ATTEMPTS, [list(stories), as_of]):
        story, seen, reason, since = stories[notice_id], states.BIT[State.SENDING], "", sent_at
        for state, new_reason, at in evidence[attempt_id]:
            # Evidence under another provider id was recorded and not applied.
            if states.BIT[state] & seen_by_now:
                since = at if states.BIT[state] > seen else since
                seen, reason = states.merge(seen, reason, state, new_reason)
        state, what = states.highest(seen), _WHAT[channel]
        is_denied = sent_at < story.denied_at.get(notice_id, sent_at)
        if states.in_conflict(seen, channel):
            sentence = f"{what} was reported both as delivered and as failed."
        elif state == State.DELIVERED:
            sentence = f"{what} was delivered, by the provider's report."
            story.reached.add(Outcome.ANOTHER_WAY if str(notice_id) in story.corrected else Outcome.DELIVERED)
        elif state == State.ACCEPTED:
            sentence = f"{what} was accepted by the provider, with no report of delivery."
            story.reached |= set() if is_denied else {Outcome.ACCEPTED}
        elif state in states.FAILURES:
            sentence = f"{what} did not arrive: {REASONS[reason]}."
        else:
            sentence = f"{what} was submitted, and the provider has not confirmed it. It may have arrived."
        story.events.append((since, sentence, ""))
