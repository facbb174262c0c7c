"""When every send fails, the Providers page, the dashboard, the check-up and an alert all say so."""

from uuid import uuid4

import pytest

from notifications.core.enums import Answer, Reason, Source, State
from notifications.ledger import provider_registry
from notifications.ledger.findings import record_findings
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import dispatch, throttles
from notifications.providers import outcomes
from notifications.providers.base import Report
from reconcile.alerts import services
from reconcile.alerts.tasks import review_alerts
from reconcile.provider_status import recent_sends


def send(world, count, reply, later=None):
    for _ in range(count):
        world.post(f"{uuid4().hex}@example.com")
    claimed = dispatch.claim(provider_registry.providers()["mail"], count)
    for source, outcome in ((Source.SEND_REPLY, reply), (Source.WEBHOOK, later)):
        if outcome:
            record_findings(
                [Finding(each.notice_id, each.attempt_id, source, [outcome.report()]) for each in claimed]
            )


def places_that_warn(world):
    review_alerts()
    operator = world.browser("operator")
    providers = operator.get("/providers/")
    card = next(card for card in providers.context["cards"] if card.provider.name == "mail")
    return {
        "providers": card.health[1] == "bad" and card.sends.trouble in providers.text,
        "dashboard": "Alert: Sends through “mail” are failing" in operator.get("/dashboard/").text,
        "check-up": "Its last" in operator.post("/providers/check/").text,
        "alert": any(a.kind == "sends_failing" and not a.calm_since for a in services.open_alerts()),
    }


@pytest.mark.parametrize(
    ("count", "reply", "later"),
    [
        (1, outcomes.SENDER_FAULT, None),
        (3, outcomes.BLOCKED, None),
        (3, outcomes.UNEXPLAINED, None),
        (3, outcomes.GAVE_UP, None),
        (3, outcomes.UNREACHABLE, None),
        (3, outcomes.ACCEPTED, outcomes.BLOCKED),
        (3, outcomes.ACCEPTED, outcomes.SENDER_FAULT),
    ],
)
def test_it_shows_until_sends_succeed(world, count, reply, later):
    send(world, count, reply, later)
    assert all(places_that_warn(world).values())
    send(world, count, outcomes.ACCEPTED)
    assert not any(places_that_warn(world).values())


def test_a_good_past_does_not_hide_it(world):
    send(world, 20, outcomes.DELIVERED)
    send(world, 3, outcomes.SENDER_FAULT)
    assert (
        recent_sends.recent()["mail"].trouble
        == "Its last 3 sends failed: something is wrong on the sending side."
    )


@pytest.mark.parametrize("reply", [outcomes.INVALID, outcomes.MAILBOX_FULL, outcomes.OPTED_OUT])
def test_the_recipients_own_failures_show_only_when_there_is_nothing_else(world, reply):
    send(world, 4, reply)
    assert not any(places_that_warn(world).values())
    send(world, 1, reply)
    page = world.browser("operator").get("/providers/").text
    assert "None of its last 5 sends got through" in page and "5 failed on the recipient's side" in page


def test_throttling_wakes_someone_only_if_it_lasts(world):
    send(world, 5, outcomes.THROTTLED)
    assert not any(places_that_warn(world).values())
    world.wait(minutes=3)
    send(world, 1, outcomes.THROTTLED)
    assert all(places_that_warn(world).values())


def test_a_timeout_is_not_called_a_failure(world):
    send(world, 4, outcomes.DROPPED)
    recent = recent_sends.recent()["mail"]
    assert (recent.failed, recent.failed_in_a_row, recent.unknown) == (0, 0, 4)


def test_a_provider_whose_evidence_is_out_of_view_is_judged_by_its_last_replies(world):
    throttles.note_answers(
        "mail", "send", [Report(Answer.GIVEN, State.PERMANENT_FAILURE, Reason.SENDER_FAULT)] * 5
    )
    assert all(places_that_warn(world).values())


def test_checks_that_are_refused_raise_an_alert(world):
    world.sandbox.inject("bad-credentials", on="lookup", times=None)
    world.post()
    world.work(seconds=3)
    review_alerts()
    assert [(alert.kind, alert.subject) for alert in services.open_alerts()] == [("checks_refused", "mail")]
