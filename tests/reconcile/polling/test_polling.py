from dataclasses import replace
from functools import partial

import pytest

from notifications.core import clock
from notifications.core.addresses import recipient_key
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Reason, Source, State
from notifications.ledger import locked_notices
from notifications.ledger.findings import record_findings
from notifications.ledger.models import Attempt, Decision, Observation
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Report
from notifications.sandbox.faults import NUMBERS
from notifications.suppression import services as suppressions
from notifications.suppression.models import Suppression
from tests.threads import in_parallel
from tests.world import EMAIL, PHONE

QUIET = "no-receipt@example.com"


def step():
    return Attempt.objects.get().step


def test_the_ladder_is_served_in_order_and_ends(world):
    world.release("terms", poll_after=["10 min", "30 min"], watch_after=["50 min"], on_unconfirmed="review")
    notice = world.post(QUIET, template="terms")
    lookups = []
    for minutes in (8, 2, 28, 2, 48, 2, 1000):
        world.work(minutes=minutes)
        lookups.append(world.sandbox.requests("lookup"))
    assert (lookups, world.causes(notice)) == ([0, 1, 1, 2, 2, 3, 3], ["unconfirmed"])


def test_two_answers_to_one_step_use_up_one(world):
    world.release("terms", poll_after=["10 min", "30 min", "1 h"])
    notice = world.post(QUIET, template="terms")
    world.send()
    world.wait(minutes=10)
    record_findings([replace(finding(notice, state=State.ACCEPTED), asked_at=clock.now())] * 2)
    assert step() == 1


def test_an_unknown_is_found_by_its_reference_and_then_delivered(world):
    notice = world.post("took-and-dropped@example.com")
    world.work(seconds=2)
    observed = Observation.objects.order_by("id").values_list("source", "state")
    assert list(observed) == [
        ("send_reply", "submission_unknown"),
        ("search", "accepted"),
        ("poll", "delivered"),
    ]
    assert (world.status(notice), len(world.sandbox.received())) == ("delivered", 1)


def test_an_empty_lookup_proves_nothing(world):
    notice = world.post("took-and-dropped+late-index@example.com")
    world.work(seconds=2)
    assert (world.states(notice), step()) == (["submission_unknown"], 1)
    assert Observation.objects.filter(answer="empty").count() == 1
    world.work(seconds=3)
    assert (world.status(notice), world.sandbox.requests("send")) == ("delivered", 1)


@pytest.mark.parametrize(("fault", "answer"), [("stalled", "timed_out"), ("error-500", "error")])
def test_a_failed_lookup_uses_up_no_step_and_says_nothing(world, fault, answer):
    world.provider_options("timeout = 0.5")
    world.postpone_feeds()
    notice = world.post("hard-bounce@example.com")
    world.sandbox.inject(fault, on="lookup")
    world.work(seconds=2)
    assert (world.states(notice)[0], step(), Suppression.objects.count()) == ("accepted", 0, 0)
    assert Observation.objects.filter(source="poll", answer=answer).count() == 1


def test_a_429_on_a_lookup_is_waited_out_by_every_lookup(world):
    first = world.post()
    world.sandbox.inject("throttled", on="lookup", seconds=120)
    world.work(seconds=2)
    second = world.post("other@example.com")
    world.work(seconds=100)
    assert (world.sandbox.requests("lookup"), world.states(first)) == (1, ["accepted"])
    world.work(seconds=21)
    assert (world.status(first), world.status(second)) == ("delivered", "delivered")


def test_lookups_that_never_succeed_end_in_front_of_a_person(world):
    notice = world.post()
    world.sandbox.inject("error-500", on="lookup", times=None)
    world.work(4, hours=9)
    asked = world.sandbox.requests("lookup")
    world.work(2, days=2)
    assert (world.causes(notice), world.sandbox.requests("lookup")) == (["overdue"], asked)


def test_downtime_uses_up_one_step_only(world):
    notice = world.post(QUIET)
    world.work(days=4)
    assert (step(), world.causes(notice)) == (1, [])


def test_a_final_event_between_two_polls_is_seen(world):
    notice = world.post(QUIET)
    world.work(seconds=2)
    world.sandbox.set_outcome(QUIET, "hard-bounce")
    world.work(seconds=3)
    assert (world.status(notice), Suppression.objects.get().reason) == ("failed", "invalid_recipient")


def test_late_evidence_closes_the_case_that_it_answers(world):
    world.release("terms", poll_after=["1 s"], watch_after=["1 h"])
    notice = world.post("took-and-dropped+late-index@example.com", template="terms")
    world.work(seconds=1)
    [attempt] = world.get(notice)["attempts"]
    assert (attempt["state"], attempt["evidence_state"]) == ("review_required", "submission_unknown")
    world.work(hours=1)
    assert (world.status(notice), world.causes(notice)) == ("delivered", [])


def test_an_out_of_order_observation_is_kept_and_changes_nothing(world):
    notice = world.post()
    world.work(seconds=2)
    record_findings(
        [Finding(notice, Attempt.objects.get().id, Source.WEBHOOK, [Report(state=State.ACCEPTED)])]
    )
    assert (world.states(notice), Observation.objects.filter(source="webhook").count()) == (["delivered"], 1)
    assert "changed nothing" in world.browser("support").get(f"/notices/{notice}/").text


def test_what_the_provider_gave_up_on_is_retried_once_after_another_look(world):
    notice = world.post("soft-bounce@example.com")
    world.work(seconds=2)
    world.work(minutes=14)
    assert world.states(notice) == ["transient_failure"]
    world.work(6, minutes=16)
    assert (world.states(notice), world.status(notice)) == (["transient_failure"] * 2, "failed")
    assert not Suppression.objects.exists()


@pytest.mark.parametrize(
    ("fault", "state", "reason", "suppressed"),
    [
        ("hard-bounce", "permanent_failure", "invalid_recipient", ["invalid_recipient"]),
        ("invalid-recipient", "permanent_failure", "invalid_recipient", ["invalid_recipient"]),
        ("blocked", "permanent_failure", "policy_block", []),
        ("unknown-code", "permanent_failure", "unknown", []),
        ("unknown-status", "accepted", None, []),
        ("deferred", "accepted", None, []),
    ],
)
def test_only_some_outcomes_suppress(world, fault, state, reason, suppressed):
    notice = world.post(f"{fault}@example.com")
    world.work(seconds=2)
    [attempt] = world.get(notice)["attempts"]
    assert (attempt["state"], attempt["reason"]) == (state, reason)
    listed = world.api.get("/api/v1/suppressions").json()["items"]
    assert [(item["address"], item["reason"]) for item in listed] == [
        (f"{fault}@example.com", r) for r in suppressed
    ]
    assert world.status(world.post(f"{fault.upper()}@EXAMPLE.com")) == (
        "suppressed" if suppressed else "pending"
    )


def finding(notice, **said):
    return Finding(notice, Attempt.objects.get(notice_id=notice).id, Source.POLL, [Report(**said)])


DEAD = {"state": State.PERMANENT_FAILURE, "reason": Reason.INVALID_RECIPIENT}


def test_two_workers_with_one_bounce_make_one_transition_and_one_suppression(world, monkeypatch):
    notice = world.post()
    world.send()
    logged = []
    monkeypatch.setattr(locked_notices.log, "info", lambda _, **line: logged.append(line))
    assert in_parallel(*[partial(record_findings, [finding(notice, **DEAD)])] * 4) == [[]] * 4
    assert logged == [
        {
            "attempt": Attempt.objects.get().id,
            "recipient": recipient_key(EMAIL),
            "revision": "security-alert@1",
            "old_state": "accepted",
            "new_state": "permanent_failure",
            "polls": 0,
            "reason": "invalid_recipient",
        }
    ]
    assert Suppression.objects.count() == Decision.objects.filter(act="suppressed").count() == 1


def test_two_workers_claim_a_due_check_once(world):
    for number in range(20):
        world.post(f"r{number}@example.com")
    world.send()
    world.wait(seconds=2)
    in_parallel(*[world.poll] * 3)
    assert world.sandbox.requests("lookup") == Attempt.objects.filter(state="delivered").count() == 20


def test_a_weak_code_suppresses_only_after_two_notices(world):
    first, second = world.post(None, PHONE), world.post(None, PHONE)
    world.send()
    record_findings([finding(first, weak=True, **DEAD)] * 2)
    assert not Suppression.objects.exists()
    record_findings([finding(second, weak=True, **DEAD)])
    assert Suppression.objects.count() == 1


@pytest.mark.parametrize("between", ["delivery", "lift"])
def test_a_weak_code_counts_afresh_after(world, between):
    def sent():
        notice = world.post(None, PHONE)
        world.send()
        return notice

    record_findings([finding(sent(), weak=True, **DEAD)])
    if between == "delivery":
        record_findings([finding(sent(), state=State.DELIVERED)])
    else:
        record_findings([finding(sent(), **DEAD)])
        suppressions.lift([Suppression.objects.get().id], note="The phone is back", by=SYSTEM)
    record_findings([finding(sent(), weak=True, **DEAD)])
    assert not Suppression.objects.filter(lifted_at=None).exists()


@pytest.mark.parametrize("state", [State.ACCEPTED, State.TRANSIENT_FAILURE])
def test_a_missing_mailbox_suppresses_only_in_a_final_failure(world, state):
    notice = world.post()
    world.send()
    assert record_findings([finding(notice, state=state, reason=Reason.INVALID_RECIPIENT)]) == []
    assert not Suppression.objects.exists()


def test_old_evidence_never_undoes_a_lift_but_a_new_complaint_does(world):
    first, second = world.post(), world.post()
    world.send()
    complaint = {"reason": Reason.COMPLAINT, "provider_time": clock.now()}
    record_findings([finding(first, **DEAD), finding(first, **complaint)])
    suppressions.lift(
        list(Suppression.objects.values_list("id", flat=True)), note="Mailbox restored", by=SYSTEM
    )
    record_findings([finding(second, **DEAD), finding(first, **complaint)])
    assert world.status(world.post(EMAIL)) == "pending"
    record_findings([finding(second, reason=Reason.COMPLAINT, provider_time=clock.now())])
    assert world.status(world.post(EMAIL)) == "suppressed"


def test_a_text_with_no_id_is_matched_by_inference_and_shown_so(world):
    notice = world.post(None, NUMBERS["took-and-dropped"])
    world.work(seconds=2)
    assert world.status(notice) == "delivered"
    assert "inferred" in world.browser("support").get(f"/notices/{notice}/").text


def test_a_text_that_two_attempts_fit_is_bound_to_neither(world):
    world.sandbox.inject("took-and-dropped")
    world.sandbox.inject("dropped-first")
    notices = [world.post(None, PHONE), world.post(None, PHONE)]
    world.work(4, seconds=10)
    assert len(world.sandbox.received()) == 1
    assert [world.causes(notice) for notice in notices] == [["submission_unknown"]] * 2


def test_a_text_that_belongs_to_another_attempt_is_no_match(world):
    world.sandbox.inject("dropped-first")
    lost = world.post(None, PHONE)
    world.send()
    world.post(None, PHONE)
    world.work(4, seconds=10)
    assert world.causes(lost) == ["submission_unknown"]
