"""What had become of each row at a given moment, from the evidence and the decisions on record by then."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from notifications.audit.models import AuditEvent
from notifications.console.words import REASONS
from notifications.foundation import sql
from notifications.foundation.ids import first_id_at
from notifications.foundation.terms import Channel, State
from notifications.ledger.accepting import requests
from notifications.ledger.rules import states
from notifications.ledger.rules.terms import Act, Resolution, Stop
from notifications.ledger.story import words
from notifications.mailings.models import ERASED, Letter, Mailing, Row, Upload
from notifications.mailings.uploads import checking
from notifications.vault.lockers import open_lockers


class Outcome(StrEnum):
    DELIVERED = "delivered"
    ACCEPTED = "accepted"
    ANOTHER_WAY = "reached another way"
    NOT_REACHED = "not reached"
    REJECTED = "rejected"


UNREACHED = (Outcome.NOT_REACHED, Outcome.REJECTED)
_BATCH = 2000
_TOLD = (Resolution.TOLD_BY_LETTER, Resolution.TOLD_BY_CALL, Resolution.ATTESTED_DELIVERED)
_WHAT = {Channel.EMAIL.value: "The email", Channel.SMS.value: "The text message"}
_ROWS = """
    SELECT id, upload_id, number, key, standing, "column", problem, locale, notice_id FROM mailings_row
    WHERE {} ORDER BY id LIMIT %s
"""
_NOTICES = (
    "SELECT id, follows_id, replaces_id, locale FROM ledger_notice WHERE {} AND created_at <= %s ORDER BY id"
)
_ATTEMPTS = """
    SELECT id, notice_id, channel, sent_at, seen FROM ledger_attempt
    WHERE notice_id = ANY(%b::uuid[]) AND sent_at <= %s ORDER BY notice_id, number
"""
_EVIDENCE = """
    SELECT attempt_id, state, reason, at FROM ledger_observation
    WHERE notice_id = ANY(%b::uuid[]) AND at <= %s AND state <> '' ORDER BY id
"""
_DECISIONS = """
    SELECT notice_id, at, act, cause, detail, actor_name FROM ledger_decision
    WHERE notice_id = ANY(%b::uuid[]) AND at <= %s
        AND act IN ('cancelled', 'stopped', 'opened_case', 'resolved_case', 'sent_copy') ORDER BY id
"""


@dataclass(slots=True)
class Line:
    row_id: UUID
    upload_id: UUID
    number: int
    key: UUID | None
    standing: str
    column: str
    problem: str
    locale: str
    notice_id: UUID | None

    outcome: Outcome = Outcome.NOT_REACHED
    # The notice on which a person would act: the newest of those that carry this row.
    latest_id: UUID | None = None
    recipient: dict[str, Any] = field(default_factory=dict)
    sentences: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Story:
    """A notice, with those that carried it on: copies, corrected addresses, and reissues after a withdrawal."""

    latest_id: UUID
    locale: str
    events: list[tuple[datetime, str, str]] = field(default_factory=list)
    reached: set[Outcome] = field(default_factory=set)
    corrected: set[str] = field(default_factory=set)
    denied_at: dict[UUID, datetime] = field(default_factory=dict)


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC).isoformat(' ', 'minutes')[:16]} UTC"


def _stories(first_ids: list[UUID], as_of: datetime, *, may_be_reissued: bool) -> dict[UUID, _Story]:
    """By the id of each notice in one."""
    stories: dict[UUID, _Story] = {}
    found = sql.fetch(_NOTICES.format("id = ANY(%b::uuid[])"), [first_ids, as_of])
    while found:
        for notice_id, follows_id, replaces_id, locale in found:
            story = stories[notice_id] = stories.get(follows_id or replaces_id) or _Story(notice_id, locale)
            story.latest_id = max(story.latest_id, notice_id)
            if str(follows_id) in story.corrected:
                story.corrected.add(str(notice_id))
        ids = [row[0] for row in found]
        _add_decisions(stories, ids, as_of)
        found = sql.fetch(_NOTICES.format("follows_id = ANY(%b::uuid[])"), [ids, as_of])
        if may_be_reissued:
            keys = [requests.idempotency_hash(f"reissue:{notice_id}") for notice_id in ids]
            found += sql.fetch(
                _NOTICES.format("key_hash = ANY(%b::uuid[]) AND replaces_id = ANY(%b::uuid[])"),
                [keys, ids, as_of],
            )
    _add_attempts(stories, as_of)
    return stories


def _add_decisions(stories: dict[UUID, _Story], ids: list[UUID], as_of: datetime) -> None:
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


def _add_attempts(stories: dict[UUID, _Story], as_of: datetime) -> None:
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


class Teller:
    def __init__(self, mailing: Mailing, as_of: datetime) -> None:
        self._as_of = as_of
        self.files = {file.id: file for file in mailing.files.filter(confirmation__at__lte=as_of)}
        self._may_be_reissued = any(f.revision and f.revision.is_withdrawn for f in self.files.values())
        self._cancelled = AuditEvent.objects.filter(
            object_id=str(mailing.id), action="mailing.cancelled", at__lte=as_of
        ).first()

    def of_file(self, upload: Upload) -> Iterator[list[Line]]:
        after, query = UUID(int=0), _ROWS.format("upload_id = %s AND id > %s")
        while lines := sql.fetch_as(Line, query, [upload.id, after, _BATCH]):
            yield self._tell(lines)
            after = lines[-1].row_id

    def of_rows(self, ids: Sequence[UUID]) -> list[Line]:
        lines = sql.fetch_as(Line, _ROWS.format("id = ANY(%b::uuid[])"), [list(ids), len(ids)])
        return self._tell([line for line in lines if line.upload_id in self.files])

    @sql.one_snapshot()
    def _tell(self, lines: list[Line]) -> list[Line]:
        elsewhere = checking.notices_for([line.key for line in lines if not line.notice_id])
        senders = {}
        for line in lines:
            # Another row of the same file has the notice of a duplicate, which stays rejected.
            if (
                line.key in elsewhere
                and not line.notice_id
                and not line.problem.startswith(checking.DUPLICATE)
            ):
                notice_id, upload_id = elsewhere[line.key]
                if upload_id != line.upload_id and upload_id in self.files:
                    line.notice_id, senders[line.row_id] = notice_id, self.files[upload_id]
        notice_ids = [line.notice_id for line in lines if line.notice_id]
        stories = _stories(notice_ids, self._as_of, may_be_reissued=self._may_be_reissued)
        unsent = [line.row_id for line in lines if line.row_id in senders or line.notice_id not in stories]
        letters = {
            each.row_id: each for each in Letter.objects.filter(row_id__in=unsent, at__lte=self._as_of)
        }
        opened = open_lockers(notice_ids + unsent)
        for line in lines:
            if locker := opened.get(line.notice_id or line.row_id):
                to = locker.label.get("to", {})
                line.recipient = {"email": to.get("email"), "phone": to.get("sms")} | locker.label
            if line.standing == Row.Standing.REJECTED:
                line.outcome = Outcome.REJECTED
                line.sentences.append(f"Rejected. {line.column}: {line.problem}".replace(". : ", ". ", 1))
            if line.notice_id and line.notice_id in stories:
                self._add_story(line, stories[line.notice_id], senders.get(line.row_id))
            else:
                self._add_silence(line)
            if letter := letters.get(line.row_id):
                _add_letter(line, letter)
            line.people = list(dict.fromkeys(filter(None, line.people)))
        return lines

    def _add_story(self, line: Line, story: _Story, other_file: Upload | None) -> None:
        confirmation = (other_file or self.files[line.upload_id]).confirmation
        if other_file:
            line.sentences.append(f"This recipient was sent to from file {confirmation.number}.")
        line.people += [confirmation.preparer_name, confirmation.name]
        best_first = (Outcome.DELIVERED, Outcome.ANOTHER_WAY, Outcome.ACCEPTED)
        line.outcome = next((each for each in best_first if each in story.reached), Outcome.NOT_REACHED)
        line.latest_id, line.locale = story.latest_id, story.locale
        # Evidence comes before the decision that it caused in the same moment.
        events = sorted(story.events, key=lambda event: (event[0], not event[1].startswith("The ")))
        line.sentences += dict.fromkeys(f"{_time(at)}: {sentence}" for at, sentence, _ in events)
        line.people += [who for _, _, who in events]
        if not events:
            line.sentences.append("It was queued, and had not been handed to a provider yet.")

    def _add_silence(self, line: Line) -> None:
        is_purged = line.notice_id and line.notice_id < first_id_at(self._as_of)
        line.notice_id = None
        if line.standing == Row.Standing.REJECTED:
            return
        latest = list(self.files.values())[-1]
        if is_purged:
            line.sentences.append("Retention has removed the record of its notice, so nothing can be shown.")
        elif line.problem == ERASED:
            line.sentences.append(ERASED)
        elif self._cancelled:
            who = self._cancelled.actor_name
            line.sentences.append(
                f"{_time(self._cancelled.at)}: {who} cancelled the mailing before it was sent."
            )
            line.people.append(who)
        elif latest.revision_id != self.files[line.upload_id].revision_id:
            line.sentences.append(
                f"It was not sent: the wording changed, and file {latest.confirmation.number} took over."
            )
        else:
            line.sentences.append("It had not been queued yet.")


def _add_letter(line: Line, letter: Letter) -> None:
    sentence = words.RESOLUTIONS[Resolution.TOLD_BY_LETTER].format(who=letter.name, on=letter.sent_on)
    line.sentences.append(f"{_time(letter.at)}: {sentence}")
    line.people.append(letter.name)
    if line.outcome != Outcome.DELIVERED:
        line.outcome = Outcome.ANOTHER_WAY
