"""How each provider's latest sends have fared, for the Providers page, the check-up and the alerts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile

from notifications.core import sql
from notifications.core.enums import Answer, Reason, State
from notifications.core.labels import REASONS
from notifications.ledger import provider_registry
from notifications.ledger.routing.models import ProviderControl
from notifications.ledger.rules import health
from notifications.ledger.timeline.labels import NO_ANSWERS
from notifications.providers.base import Report
from notifications.providers.mail import ADDS_FOOTER

_MOST_SENDS = 100
_FEWEST_IN_A_ROW = 3
_FEWEST_TURNED_DOWN = 5
# The end of a burst is often throttled, which is no trouble.
_THROTTLED_FOR = timedelta(minutes=2)
_FAILED = (State.TRANSIENT_FAILURE, State.PERMANENT_FAILURE)
# Found by the newest evidence of any provider, so that the cost stays the same as the ledger grows.
_LATEST = """
    SELECT attempt.provider, attempt.sent_at, attempt.state, attempt.reason, latest.answer, latest.code FROM (
        SELECT DISTINCT ON (attempt_id) * FROM (
            SELECT id, attempt_id, state, answer, code FROM ledger_observation ORDER BY id DESC LIMIT 2000
        ) recent WHERE state <> '' ORDER BY attempt_id, id DESC
    ) latest JOIN ledger_attempt attempt ON attempt.id = latest.attempt_id
    WHERE attempt.sent_at IS NOT NULL ORDER BY attempt.sent_at DESC, latest.id DESC
"""


@dataclass(frozen=True)
class RecentSends:
    count: int = 0
    # For a dead address, an opt-out or a full mailbox.
    turned_down: int = 0
    # For any other reason.
    failed: int = 0
    unknown: int = 0
    # How many of the very latest failed, if that shows that the next will too.
    failed_in_a_row: int = 0
    cause: str = ""
    # Among the failed. They are trouble only as a run that lasts.
    throttled: int = 0

    @property
    def faults(self) -> int:
        return self.failed + self.unknown

    @property
    def trouble(self) -> str:
        """Empty if there is none."""
        if self.failed_in_a_row:
            sends = f"{self.failed_in_a_row:,} sends" if self.failed_in_a_row > 1 else "send"
            return f"Its last {sends} failed{self.cause}."
        unthrottled = self.faults - self.throttled
        if unthrottled * 2 > self.count:
            return f"{self.faults} of its last {self.count} sends failed or are not confirmed{self.cause}."
        if self.count >= _FEWEST_TURNED_DOWN and unthrottled + self.turned_down == self.count:
            return f"None of its last {self.count} sends got through. It blames the addresses, so check some."
        return ""


@dataclass(frozen=True)
class _Send:
    at: datetime
    outcome: Report

    @property
    def is_fault(self) -> bool:
        return not health.is_healthy(self.outcome)

    @property
    def is_failure(self) -> bool:
        return self.is_fault and self.outcome.state in _FAILED


def recent() -> dict[str, RecentSends]:
    sends: dict[str, list[_Send]] = defaultdict(list)
    for provider, at, state, reason, answer, code in sql.fetch(_LATEST):
        if code not in health.LOCAL_CODES and len(sends[provider]) < _MOST_SENDS:
            outcome = Report(Answer(answer), State(state), Reason(reason) if reason else None, code=code)
            sends[provider].append(_Send(at, outcome))
    runs = dict(ProviderControl.objects.values_list("provider", "failures_in_a_row"))
    return {
        name: _sum_up(sends[name]) if sends[name] else _out_of_view(runs.get(name, 0))
        for name in provider_registry.providers()
    }


def _out_of_view(failed_replies: int) -> RecentSends:
    """For a quiet provider, which has no send among the newest observations."""
    in_a_row = failed_replies if failed_replies >= _FEWEST_IN_A_ROW else 0
    return RecentSends(in_a_row, failed=in_a_row, failed_in_a_row=in_a_row)


def _sum_up(newest_first: list[_Send]) -> RecentSends:
    faults = [send for send in newest_first if send.is_fault]
    failed = sum(send.is_failure for send in faults)
    run = list(takewhile(lambda send: send.is_failure, newest_first))
    if not (run and _is_lasting(run, most_failed=failed * 2 > len(newest_first))):
        run = []
    return RecentSends(
        count=len(newest_first),
        turned_down=sum(send.outcome.state in _FAILED for send in newest_first) - failed,
        failed=failed,
        unknown=len(faults) - failed,
        failed_in_a_row=len(run),
        throttled=sum(send.outcome.answer == Answer.THROTTLED for send in faults),
        cause=_commonest_cause([send.outcome for send in run or faults]),
    )


def _is_lasting(run: list[_Send], *, most_failed: bool) -> bool:
    if run[0].outcome.reason == Reason.SENDER_FAULT and most_failed:
        return True
    is_long = len(run) == _MOST_SENDS or run[0].at - run[-1].at >= _THROTTLED_FOR
    return sum(is_long or send.outcome.answer != Answer.THROTTLED for send in run) >= _FEWEST_IN_A_ROW


def _cause(fault: Report) -> str:
    if fault.code == ADDS_FOOTER:
        return "it would add a footer to the approved wording"
    if fault.answer in NO_ANSWERS:
        return f"it {NO_ANSWERS[fault.answer]}"
    return REASONS[fault.reason or Reason.UNKNOWN]


def _commonest_cause(faults: list[Report]) -> str:
    causes = Counter(map(_cause, faults))
    return "".join(
        f"{', mostly because' if len(causes) > 1 else ':'} {cause}" for cause, _ in causes.most_common(1)
    )
