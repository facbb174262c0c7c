"""A resend waits for a check, and a long wait reaches a person once."""

import pytest

from notifications.content.models import Template
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Source, State
from notifications.ledger.findings import record_findings
from notifications.ledger.models import Attempt, Case
from notifications.ledger.routing import pauses
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import alarms
from notifications.mailings import services
from notifications.providers.base import Report
from tests.ledger.support import SHORT, notice_page, post_many
from tests.mailings.support import confirmed, feed, seller, table
from tests.reconcile.review.support import SEND, act, stuck


def subject(what):
    return "mail" if what == "provider" else Template.objects.get(key="security-alert")


def resend_during_a_pause(world, what, fault):
    [case] = stuck(world, fault)
    pauses.pause(subject(what), reason="Incident", by=SYSTEM)
    act(world.browser("operator"), case, "not-delivered-send", **SEND)
    world.wait(seconds=20)
    pauses.resume(subject(what), reason="Over", by=SYSTEM)
    world.send()
    assert world.states(case.notice_id) == ["submission_unknown", "queued"]
    return case.notice_id


@pytest.mark.parametrize("what", ["provider", "template"])
def test_a_resend_that_was_delayed_is_dropped_if_the_first_turns_up(world, what):
    notice = resend_during_a_pause(world, what, "took-and-dropped")
    assert "waits for a check of what was sent before" in notice_page(world, notice)
    world.work(2, seconds=1)
    assert (len(world.sandbox.received()), world.status(notice)) == (1, "delivered")


def test_it_leaves_as_soon_as_the_check_finds_nothing(world):
    resend_during_a_pause(world, "provider", "dropped-first")
    world.work(1, seconds=1)
    assert len(world.sandbox.received()) == 1


def test_checks_that_fail_delay_it_for_minutes_only_and_the_timeline_stays_true(world):
    notice = resend_during_a_pause(world, "provider", "took-and-dropped")
    world.sandbox.inject("error-500", on="search", times=None)
    world.work(1, seconds=30)
    assert len(world.sandbox.received()) == 1
    world.work(3, minutes=6)
    assert len(world.sandbox.received()) == 2
    first = Attempt.objects.get(notice_id=notice, number=1)
    found = Report(state=State.ACCEPTED, external_id="p-1")
    record_findings([Finding(notice, first.id, Source.SEARCH, [found])])
    assert "It had already been sent again" in notice_page(world, notice)


def test_a_fallback_by_policy_checks_first_too(world):
    world.release("terms", on_unknown="fallback", **SHORT)
    world.sandbox.inject("took-and-dropped")
    world.sandbox.inject("empty", on="search")
    world.post(phone="+12025550100", template="terms")
    world.send()
    world.wait(seconds=2)
    world.poll()
    world.wait(hours=3)
    world.work(2, seconds=1)
    assert len(world.sandbox.received()) == 1


def test_a_stop_of_three_days_opens_no_case(world):
    post_many(world, 3)
    world.send()
    post_many(world, 3, "later")
    world.wait(days=3)
    world.sandbox.inject("error-500", on="lookup", times=2)
    world.poll()
    world.work(3, minutes=6)
    assert (len(world.sandbox.received()), Case.objects.count()) == (6, 0)


@pytest.mark.parametrize("what", ["provider", "template"])
def test_a_long_pause_opens_no_case_and_what_is_stuck_after_it_does(world, what):
    pauses.pause(subject(what), reason="Incident", by=SYSTEM)
    notices = post_many(world, 3)
    world.work(4, hours=13)
    pauses.resume(subject(what), reason="Over", by=SYSTEM)
    for hours, cases in ((0, 0), (25, 0), (1, 3)):
        world.wait(hours=hours)
        world.poll()
        assert Case.objects.count() == cases
    world.work(1, minutes=1)
    assert {world.status(notice) for notice in notices} == {"delivered"}


@pytest.mark.parametrize(("fault", "cases"), [("delivered", 0), ("no-receipt", 1)])
def test_after_a_stop_a_deadline_is_judged_once_the_provider_has_been_asked(world, fault, cases):
    world.release("timed", deliver_within="1 h")
    world.post(f"{fault}@example.com", template="timed")
    world.send()
    world.wait(hours=5)
    alarms.answer_alarms()
    assert Case.objects.count() == 0
    world.poll()
    assert Case.objects.count() == cases


def test_a_paused_mailing_opens_no_case(world):
    mailing = confirmed(world, table(seller(1), seller(2)))
    feed()
    services.pause(mailing.id, reason="Wait", by=SYSTEM)
    world.work(3, hours=25)
    assert (Attempt.objects.filter(state=State.QUEUED).count(), Case.objects.count()) == (2, 0)
