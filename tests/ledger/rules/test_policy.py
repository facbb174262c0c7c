"""The delivery policy, played out against the sandbox."""

from datetime import timedelta

import pytest

from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Reason, Source, State
from notifications.ledger.findings import record_findings
from notifications.ledger.models import Attempt, Decision
from notifications.ledger.routing import pauses
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Report
from notifications.sandbox.faults import NUMBERS
from notifications.suppression.models import Suppression
from tests.ledger.support import SHORT, notice_page, report_on
from tests.world import EMAIL, PHONE


@pytest.mark.parametrize(
    ("choice", "states", "status"),
    [
        ("review", ["submission_unknown"], "review_required"),
        ("resend", ["submission_unknown", "delivered"], "delivered"),
        ("fallback", ["submission_unknown", "delivered"], "delivered"),
        ("give_up", ["submission_unknown"], "closed"),
    ],
)
def test_on_unknown(world, choice, states, status):
    world.release("terms", on_unknown=choice, **SHORT)
    world.sandbox.inject("dropped-first")
    notice = world.post(EMAIL, PHONE, "terms")
    world.work(4, seconds=2)
    assert (world.states(notice), world.status(notice)) == (states, status)
    assert len(world.sandbox.received(PHONE)) == (choice == "fallback")
    assert "Timeline" in notice_page(world, notice)


def test_a_resend_happens_once(world):
    world.release("terms", on_unknown="resend", **SHORT)
    notice = world.post("dropped-first@example.com", template="terms")
    world.work(6, seconds=2)
    assert (world.sandbox.requests("send"), world.causes(notice)) == (2, ["submission_unknown"])


@pytest.mark.parametrize(
    ("policy", "status"),
    [
        ({}, "accepted"),
        ({"category": "legal"}, "review_required"),
        ({"on_unconfirmed": "fallback"}, "delivered"),
    ],
)
def test_on_unconfirmed(world, policy, status):
    world.release("terms", **policy, **SHORT)
    notice = world.post("no-receipt@example.com", PHONE, "terms")
    world.work(3, seconds=2)
    assert world.status(notice) == status


@pytest.mark.parametrize(
    ("policy", "phone", "status", "said"),
    [
        ({}, PHONE, "delivered", "failed for good"),
        ({}, None, "failed", "there is no other channel"),
        ({"on_failure": "stop"}, PHONE, "failed", "the policy says to stop"),
        ({"category": "legal"}, None, "review_required", "has not been told"),
    ],
)
def test_on_failure(world, policy, phone, status, said):
    world.release("terms", **policy, **SHORT)
    notice = world.post("hard-bounce@example.com", phone, "terms")
    world.work(3, seconds=2)
    assert world.status(notice) == status
    assert said in notice_page(world, notice)


def test_a_fallback_queued_just_as_the_first_channel_is_delivered_is_superseded(world):
    world.release("terms", on_unconfirmed="fallback", **SHORT)
    notice = world.post("no-receipt@example.com", PHONE, "terms")
    world.send()
    world.wait(seconds=2)
    world.poll()
    assert world.states(notice) == ["accepted", "queued"]
    report_on(notice, state=State.DELIVERED)
    world.send()
    assert (world.states(notice), world.get(notice)["attempts"][1]["reason"]) == (
        ["delivered", "cancelled"],
        "superseded",
    )
    assert world.sandbox.received(PHONE) == []


def test_a_resend_is_called_off_when_the_unknown_turns_up_first(world):
    world.release("terms", on_unknown="resend", **SHORT)
    notice = world.post("took-and-dropped+late-index@example.com", template="terms")
    world.send()
    world.wait(seconds=2)
    world.poll()
    report_on(notice, state=State.ACCEPTED, external_id=world.sandbox.received()[0].id)
    world.work(2, seconds=2)
    assert (world.states(notice), len(world.sandbox.received())) == (["delivered", "cancelled"], 1)


def test_conflicting_evidence_opens_a_case_and_stops_the_fallback(world):
    world.release("terms", channels=["sms", "email"])
    notice = world.post(EMAIL, PHONE, "terms")
    world.send()
    report_on(notice, state=State.PERMANENT_FAILURE, reason=Reason.POLICY_BLOCK)
    report_on(notice, state=State.DELIVERED)
    world.work(2, hours=1)
    assert (world.causes(notice), world.sandbox.received(EMAIL)) == (["conflicting_evidence"], [])


def test_one_provider_id_for_two_attempts_opens_a_case(world):
    world.post()
    second = world.post("dropped-first@example.com")
    world.send()
    report_on(second, state=State.DELIVERED, external_id=world.sandbox.received()[0].id)
    assert (world.causes(second), world.states(second)) == (["id_clash"], ["submission_unknown"])


def test_a_second_provider_id_for_one_attempt_opens_a_case(world):
    notice = world.post()
    world.send()
    report_on(notice, state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT, external_id="another")
    assert (world.causes(notice), world.states(notice)) == (["id_clash"], ["accepted"])
    assert not Suppression.objects.exists()


def test_a_notice_that_expired_during_downtime_is_not_sent(world):
    notice = world.post(None, PHONE, "login-code", data={"code": "123456"})
    world.wait(days=4)
    world.send()
    assert (world.status(notice), world.sandbox.requests("send")) == ("expired", 0)


@pytest.mark.parametrize("begin_in", [-1, 1], ids=["at intake", "while no worker ran"])
def test_quiet_hours_defer_and_never_drop(world, begin_in):
    start, end = (f"{clock.now() + timedelta(hours=hours):%H:%M}" for hours in (begin_in, 3))
    world.release("terms", quiet_hours={"start": start, "end": end})
    notice = world.post(template="terms")
    world.wait(hours=2)
    world.send()
    assert world.states(notice) == ["queued"]
    assert "quiet hours end" in notice_page(world, notice)
    world.work(hours=1)
    assert world.states(notice) == ["accepted"]


def test_a_missed_deadline_opens_a_case_that_delivery_closes(world):
    world.release("terms", deliver_within="5 min")
    notice = world.post("no-receipt@example.com", template="terms")
    world.work(minutes=6)
    assert world.causes(notice) == ["deadline_missed"]
    report_on(notice, state=State.DELIVERED)
    assert world.status(notice) == "delivered"


def test_a_replaced_notice_is_never_sent(world):
    old = world.post(send_at=world.later(hours=1), data={"name": "Old"})
    world.post(send_at=world.later(hours=2), data={"name": "New"}, replaces=str(old))
    world.work(3, hours=1)
    assert world.status(old) == "cancelled"
    assert ["New" in mail.subject for mail in world.sandbox.received()] == [True]
    assert "replaced this notice" in notice_page(world, old)


def test_cancelling_says_whether_it_was_in_time_and_stops_the_fallback(world):
    sent = world.post("hard-bounce@example.com", PHONE)
    world.send()
    waiting = world.post()
    assert [world.call(f"notices/{n}/cancel").json()["in_time"] for n in (waiting, sent, waiting)] == [
        True,
        False,
        True,
    ]
    world.work(2, seconds=5)
    assert (world.status(waiting), world.sandbox.requests("send")) == ("cancelled", 1)
    assert Decision.objects.filter(notice_id=sent, act="cancelled", cause="by_request").exists()


def test_a_doubt_reaches_a_person_when_its_fallback_comes_to_nothing(world):
    world.release("terms", on_unknown="fallback", **SHORT)
    notice = world.post("dropped-first@example.com", NUMBERS["invalid-recipient"], "terms")
    world.work(2, seconds=2)
    assert world.states(notice) == ["submission_unknown", "permanent_failure"]
    assert world.causes(notice) == ["submission_unknown"]


def test_a_notice_never_taken_reaches_a_person_although_its_fallback_met_a_dead_number(world):
    world.release("terms", retry_after=[])
    notice = world.post("throttled@example.com", NUMBERS["invalid-recipient"], "terms")
    world.work(seconds=2)
    assert (len(world.states(notice)), world.causes(notice)) == (2, ["never_taken"])


def test_a_resend_gives_way_to_the_fallback_when_the_unknown_turns_out_to_have_failed(world):
    world.release("terms", on_unknown="resend", **SHORT)
    notice = world.post("dropped-first@example.com", PHONE, "terms")
    world.send()
    world.wait(seconds=2)
    world.poll()
    report_on(notice, state=State.PERMANENT_FAILURE, reason=Reason.POLICY_BLOCK)
    world.send()
    assert world.states(notice) == ["permanent_failure", "cancelled", "accepted"]


def test_an_unknown_is_still_searched_for_while_its_fallback_waits(world):
    world.release("terms", on_unknown="fallback", poll_after=["1 s"], watch_after=["1 h"])
    notice = world.post("took-and-dropped+late-index@example.com", PHONE, "terms")
    pauses.pause("text", reason="Maintenance", by=SYSTEM)
    world.work(seconds=2)
    assert world.states(notice) == ["submission_unknown", "queued"]
    world.work(2, hours=1)
    assert world.states(notice) == ["delivered", "cancelled"]


def test_a_bounce_shows_that_an_unknown_was_taken_so_it_is_not_retried_at_once(world):
    notice = world.post("dropped-first@example.com")
    world.send()
    gave_up = Report(state=State.TRANSIENT_FAILURE, reason=Reason.MAILBOX_FULL)
    record_findings([Finding(notice, Attempt.objects.get().id, Source.MAIL, [gave_up])])
    world.work(minutes=10)
    assert world.states(notice) == ["transient_failure"]
