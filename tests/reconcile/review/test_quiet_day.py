"""The queue holds only what a person can act on. The ledger's own rules play out a day, notice by notice."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from uuid import UUID

from notifications.content.policy import Policy
from notifications.core.enums import Answer, EvidenceLevel, Source, State
from notifications.ledger.rules import policy, provider_reports
from notifications.ledger.rules.records import Notice
from notifications.ledger.sending.dispatch import mark_sending
from notifications.providers.base import Report

MORNING = datetime(2027, 3, 1, tzinfo=UTC)
PROMPTLY, NEVER = timedelta(seconds=5), timedelta(days=999)


def play(number, rules, channel, delivered_after, reply_lost):
    key, now = UUID(int=number), MORNING + timedelta(seconds=1.7 * number)
    notice = Notice(key, key, key, 1, 1, now, "", "", "en", "UTC", 1, now, email_hash=b"e", sms_hash=b"s")
    notice.policy, notice.channels = rules, (channel,)
    policy.begin(notice, now)
    [attempt] = notice.attempts
    mark_sending(notice, attempt, "provider", EvidenceLevel.DELIVERY, 40, now)
    accepted = Report(state=State.ACCEPTED, external_id="id")
    reply = Report(Answer.TIMED_OUT, State.SUBMISSION_UNKNOWN) if reply_lost else accepted
    provider_reports.apply(notice, attempt, Source.SEND_REPLY, [reply], now)
    policy.apply(notice, now)
    while now := min(filter(None, (attempt.due_at, attempt.alarm_at)), default=None):
        source = Source.POLL if attempt.external_id else Source.SEARCH
        arrived = attempt.external_id and now >= attempt.sent_at + delivered_after
        reports = [Report(state=State.DELIVERED) if arrived else accepted]
        if not provider_reports.apply(notice, attempt, source, reports, now):
            provider_reports.count_lookup(
                notice, attempt, provider_reports.Finding(key, attempt.id, source, reports, now), now
            )
        policy.apply(notice, now)
    return notice


def day(size, rules):
    """Half are texts. Deferrals last up to 48 hours, which outlasts the watch, and one reply in 1,000 is lost."""
    chance = random.Random(1)
    for number in range(size):
        channel = "sms" if number % 2 else "email"
        delay = timedelta(hours=chance.uniform(0.1, 48)) if chance.random() < 0.02 else PROMPTLY
        if channel == "sms" and chance.random() < 0.1:
            delay = NEVER
        yield play(number, rules, channel, delay, reply_lost=chance.random() < 0.001)


def test_an_ordinary_day_opens_fewer_than_ten_cases():
    statuses, cases = Counter(), 0
    for notice in day(50_000, Policy()):
        statuses[notice.status] += 1
        cases += len(notice.cases)
    print(dict(statuses), f"{cases} cases")
    assert cases < 10
    assert statuses.keys() == {"delivered", "accepted"}
    assert statuses["accepted"] > 2_500


def test_the_same_traffic_does_open_cases_under_a_policy_that_asks_for_them():
    assert sum(len(notice.cases) for notice in day(1_000, Policy(category="legal"))) > 30
