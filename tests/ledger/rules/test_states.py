"""Any order and repetition of evidence gives one state."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notifications.content.policy import Policy, QuietHours
from notifications.core.enums import Reason, Source, State
from notifications.ledger.rules import policy, provider_reports, states
from notifications.ledger.rules.records import Notice
from notifications.ledger.sending.dispatch import mark_sending
from notifications.providers.base import Report

NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)
reports = st.builds(
    Report,
    state=st.sampled_from([None, *states.ORDER[2:]]),
    reason=st.sampled_from([None, *Reason]),
    external_id=st.sampled_from(["", "p-1"]),
)


def sent_notice(channel):
    notice = Notice(uuid4(), uuid4(), uuid4(), 1, 1, NOW, "key", "Key", "en", "UTC", 1, NOW)
    notice.email_hash = notice.sms_hash = b"hash"
    notice.policy, notice.channels = Policy(), (channel,)
    policy.begin(notice, NOW)
    mark_sending(notice, notice.attempts[0], "provider", "delivery", 40, NOW)
    return notice


def outcome(channel, sequence):
    notice = sent_notice(channel)
    attempt, ranks = notice.attempts[0], []
    for report in sequence:
        provider_reports.apply(notice, attempt, Source.WEBHOOK, [report], NOW)
        policy.apply(notice, NOW)
        ranks.append(states.ORDER.index(attempt.state))
        assert sum(each.live for each in notice.attempts) <= 1
    assert ranks == sorted(ranks)
    conflict = any(case.cause == "conflicting_evidence" for case in notice.open_cases)
    return attempt.state, attempt.reason, attempt.external_id, conflict


@given(st.sampled_from(["email", "sms"]), st.lists(reports, min_size=1, max_size=7), st.data())
def test_order_and_repetition_do_not_matter(channel, sequence, data):
    repeats = data.draw(st.lists(st.sampled_from(sequence), max_size=5))
    shuffled = data.draw(st.permutations(sequence + repeats))
    assert outcome(channel, shuffled) == outcome(channel, sequence)


@pytest.mark.parametrize(
    ("channel", "failure", "state", "conflict"),
    [
        ("email", State.PERMANENT_FAILURE, State.PERMANENT_FAILURE, False),
        ("email", State.TRANSIENT_FAILURE, State.DELIVERED, True),
        ("sms", State.PERMANENT_FAILURE, State.PERMANENT_FAILURE, True),
        ("sms", State.TRANSIENT_FAILURE, State.DELIVERED, True),
    ],
)
def test_only_a_hard_bounce_may_follow_delivery(channel, failure, state, conflict):
    result = outcome(channel, [Report(state=State.DELIVERED), Report(state=failure)])
    assert (result[0], result[3]) == (state, conflict)


@pytest.mark.parametrize(
    ("zone", "end", "moment", "allowed"),
    [
        ("Europe/Berlin", "08:00", "2027-03-26T22:00Z", "2027-03-27T07:00Z"),
        ("Europe/Berlin", "08:00", "2027-03-27T22:00Z", "2027-03-28T06:00Z"),
        ("Europe/Berlin", "08:00", "2027-03-28T03:00Z", "2027-03-28T06:00Z"),
        ("Europe/Berlin", "08:00", "2027-03-28T12:00Z", "2027-03-28T12:00Z"),
        ("Europe/Berlin", "08:00", "2027-10-30T22:00Z", "2027-10-31T07:00Z"),
        # An end in the hour that is skipped, and in each pass of the hour that repeats.
        ("America/New_York", "02:30", "2027-03-14T06:00Z", "2027-03-14T07:30Z"),
        ("America/New_York", "01:30", "2027-11-07T05:10Z", "2027-11-07T05:30Z"),
        ("America/New_York", "01:30", "2027-11-07T06:10Z", "2027-11-07T06:30Z"),
    ],
)
def test_quiet_hours_follow_the_recipients_clock_changes(zone, end, moment, allowed):
    first = QuietHours(start="21:00", end=end).first_allowed(datetime.fromisoformat(moment), zone)
    assert first == datetime.fromisoformat(allowed)
