"""Works out what one transaction changes in the tallies."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID

from notifications.core import sql
from notifications.core.enums import Answer, EvidenceLevel, Source, State
from notifications.ledger.rules.enums import Situation
from notifications.ledger.rules.records import Attempt, Notice, Observation
from notifications.ledger.rules.states import BIT
from notifications.ledger.stats import tallies, unknowns
from notifications.ledger.stats.enums import DELIVERY_BANDS, LATENCY_BANDS, Measure, UnknownOutcome, band
from notifications.ledger.stats.models import Mark

_DELIVERED = BIT[State.DELIVERED]
_OUTCOME = attrgetter("channel", "state")
_UNKNOWN_MARKS = (
    "FROM tallies_mark WHERE measure = 'unknown' AND key = ANY(%s) AND notice_id = ANY(%s::uuid[])"
)
_UNKNOWN_KEYS = [each.value for each in UnknownOutcome]


class _Mark(NamedTuple):
    measure: str
    key: str
    notice_id: UUID


# An attempt as it was read: its state, the states that it had seen, and what had been decided.
_AsRead = tuple[str, int, str]
_NEW: _AsRead = ("", 0, "")


class Changes:
    """Subtracts locked notices from the counts as they were read, and adds them again as they are written."""

    def __init__(self, notices: Collection[Notice]) -> None:
        self._counts: dict[tallies.Line, int] = defaultdict(int)
        self._seconds: dict[tallies.Line, float] = defaultdict(float)
        self._marks: list[_Mark] = []
        self._as_read = {a.id.int: (a.state, a.seen, a.decided) for n in notices for a in n.attempts}
        self._count_status(notices, -1)

    def write(self, notices: dict[UUID, Notice], observations: Sequence[Observation], now: datetime) -> None:
        start = tallies.start_of(now)
        heard: dict[UUID, list[Observation]] = defaultdict(list)
        for observation in observations:
            heard[observation.notice_id].append(observation)
        once_unknown = []
        self._count_status(notices.values(), 1)
        for notice in notices.values():
            seen = seen_before = 0
            for attempt in notice.attempts:
                as_read = self._as_read.get(attempt.id.int, _NEW)
                self._count_transitions(attempt, as_read, start)
                seen, seen_before = seen | attempt.seen, seen_before | as_read[1]
            for observation in heard.get(notice.id, ()) if heard else ():
                self._count_evidence(notice.attempt(observation.attempt_id), observation, start)
            if seen & ~seen_before & _DELIVERED:
                self._count_delivery(notice, heard[notice.id], now)
            if seen & unknowns.UNKNOWN:
                once_unknown.append(notice)
        if once_unknown:
            self._count_unknowns(once_unknown, heard)
        sql.insert(Mark, self._marks)
        tallies.append(self._counts, self._seconds)

    def _count_status(self, notices: Collection[Notice], sign: int) -> None:
        # Notices that came together are mostly in the same state, so each combination is counted once.
        alike = Counter(
            (n.created_at, n.template_id, n.status, tuple(map(_OUTCOME, n.attempts))) for n in notices
        )
        for (created_at, template, status, outcomes), number in alike.items():
            start = tallies.start_of(created_at)
            self._counts[Measure.STATUS, start, template, "", "", status] += sign * number
            for channel, state in dict(outcomes).items():
                self._counts[Measure.OUTCOME, start, template, channel, "", state] += sign * number
        for case in (case for notice in notices for case in notice.cases if case.resolved_at is None):
            self._counts[Measure.OPEN_CASE, 0, 0, "", case.provider, case.cause] += sign

    def _count_transitions(self, attempt: Attempt, as_read: _AsRead, start: int) -> None:
        provider = attempt.provider or ""
        state_before, seen_before, decided_before = as_read
        if attempt.state != state_before:
            for state in _entered(seen_before, attempt.seen, attempt.state):
                self._counts[Measure.TRANSITION, start, 0, attempt.channel, provider, state] += 1
        if attempt.decided != decided_before and _ran_out_of_checks(attempt):
            self._counts[Measure.EXHAUSTED, 0, 0, attempt.channel, provider, attempt.decided] += 1

    def _count_evidence(self, attempt: Attempt, observation: Observation, start: int) -> None:
        if observation.source == Source.SYSTEM or not (attempt.provider and attempt.sent_at):
            return
        key = f"{observation.source}:{observation.answer}"
        self._counts[Measure.EVIDENCE, start, 0, "", attempt.provider, key] += 1
        # A timeout is no reply. If one comes late, it is timed then.
        if observation.source == Source.SEND_REPLY and observation.answer != Answer.TIMED_OUT:
            seconds = (observation.at - attempt.sent_at).total_seconds()
            self._time((Measure.LATENCY, 0, 0, "", attempt.provider, band(seconds, LATENCY_BANDS)), seconds)

    def _count_delivery(self, notice: Notice, observations: Sequence[Observation], now: datetime) -> None:
        # The provider's own time, since ours depends on when we asked.
        times = [min(o.provider_time or o.at, o.at) for o in observations if o.state == State.DELIVERED]
        seconds = max((min(times, default=now) - max(notice.send_at, notice.created_at)).total_seconds(), 0)
        key = band(seconds, DELIVERY_BANDS)
        self._time(_line(Measure.DELIVERY_TIME, notice, key), seconds)
        self._marks.append(_Mark(Measure.DELIVERY_TIME, key, notice.id))

    def _time(self, line: tallies.Line, seconds: float) -> None:
        self._counts[line] += 1
        self._seconds[line] += seconds

    def _count_unknowns(self, notices: list[Notice], heard: dict[UUID, list[Observation]]) -> None:
        earlier = dict(
            sql.fetch(f"SELECT notice_id, key {_UNKNOWN_MARKS}", [_UNKNOWN_KEYS, [n.id for n in notices]])
        )
        outdated = []
        for notice in notices:
            seen_before = {a.number: self._as_read.get(a.id.int, _NEW)[1] for a in notice.attempts}
            old, new = earlier.get(notice.id), unknowns.outcome(notice, seen_before, heard[notice.id])
            if new is None or new == old:
                continue
            if old:
                self._counts[_line(Measure.UNKNOWN, notice, old)] -= 1
                outdated.append(notice.id)
            self._counts[_line(Measure.UNKNOWN, notice, new)] += 1
            self._marks.append(_Mark(Measure.UNKNOWN, new, notice.id))
        if outdated:
            sql.execute(f"DELETE {_UNKNOWN_MARKS}", [_UNKNOWN_KEYS, outdated])


@cache
def _entered(seen_before: int, seen: int, state: str) -> list[str]:
    """One transaction can take an attempt through several states."""
    risen = [each for each, bit in BIT.items() if bit > seen_before and bit & seen]
    return [*risen, state] if state == State.CANCELLED else risen


def _line(measure: Measure, notice: Notice, key: str) -> tallies.Line:
    return measure, tallies.start_of(notice.created_at), notice.template_id, "", "", key


def _ran_out_of_checks(attempt: Attempt) -> bool:
    if attempt.decided == Situation.UNCONFIRMED:
        return attempt.proof == EvidenceLevel.DELIVERY
    return attempt.decided == Situation.UNKNOWN
