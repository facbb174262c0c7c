import time

import pytest

from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import State
from notifications.ledger import provider_registry
from notifications.ledger.models import Case, RateLimit
from notifications.ledger.revisions import withdrawal
from notifications.ledger.routing import pauses
from notifications.ledger.sending import rate_limits
from notifications.suppression.services import Ground, suppress
from tests.ledger.support import report_on
from tests.reconcile.inbox.support import sources, suppressed
from tests.threads import in_parallel
from tests.world import EMAIL, PHONE


@pytest.mark.parametrize("fault", ["took-and-dropped", "dropped-first"])
def test_a_replay_leaves_one_copy_whether_or_not_the_first_request_arrived(world, line, fault):
    notice = line("resend").send(fault)
    world.work(2, seconds=3)
    assert sources(notice) == ["send_reply", "replay", "poll"]
    assert (world.states(notice), len(world.sandbox.received())) == (["delivered"], 1)
    assert "replayed under its idempotency key" in world.browser("support").get(f"/notices/{notice}/").text


@pytest.mark.parametrize("refusal", ["invalid-recipient", "throttled", "bad-credentials", "error-500"])
def test_a_refused_replay_changes_no_state(world, line, refusal):
    notice = line("resend").send("dropped-first")
    world.sandbox.inject(refusal)
    world.work(seconds=3)
    assert sources(notice) == ["send_reply", "replay", "search"]
    assert (world.states(notice), suppressed()) == (["submission_unknown"], [])


@pytest.mark.parametrize(
    "obstacle",
    [
        "suppressed",
        "expired",
        "cancelled",
        "withdrawn",
        "window",
        "resolved",
        "quiet",
        "provider",
        "template",
    ],
)
def test_whatever_stops_a_send_stops_a_replay(world, line, obstacle):
    hour = clock.now().hour
    quiet = {"quiet_hours": {"start": f"{(hour + 2) % 24:02}:00", "end": f"{(hour + 5) % 24:02}:00"}}
    policy = {"expired": {"expires_after": "1h"}, "quiet": quiet}.get(obstacle, {})
    revision = world.release("slow", poll_after=["3h", "1h"], **policy)
    notice = line("resend").send("dropped-first", template="slow")
    now = clock.now()
    if obstacle == "suppressed":
        suppress([Ground(EMAIL, "email", "complaint", now)], by=SYSTEM)
    elif obstacle == "cancelled":
        world.call(f"notices/{notice}/cancel")
    elif obstacle == "withdrawn":
        withdrawal.withdraw_revision(revision, reason="Wrong terms", by=world.person("approver"))
    elif obstacle in ("provider", "template"):
        subject = "main" if obstacle == "provider" else Template.objects.get(key="slow")
        pauses.pause(subject, reason="Incident", by=SYSTEM)
    elif obstacle == "resolved":
        attempt = world.get(notice)["attempts"][0]["id"]
        Case.objects.create(
            id=notice,
            notice_id=notice,
            attempt_id=attempt,
            cause="overdue",
            opened_at=now,
            deadline=now,
            resolved_at=now,
        )
    world.work(hours=21 if obstacle == "window" else 3)
    assert (world.sandbox.requests("send"), sources(notice)) == (1, ["send_reply", "search"])
    assert world.browser("support").get(f"/notices/{notice}/").status_code == 200


def test_an_attempt_with_a_successor_is_not_replayed(world, line):
    world.release("slow", poll_after=["1m"], watch_after=["1h"], on_unknown="fallback")
    world.sandbox.inject("dropped-first", times=2)
    notice = line("resend").send(template="slow", phone=PHONE)
    world.work(minutes=1)
    assert world.states(notice) == ["submission_unknown", "queued"]
    world.work(hours=1)
    assert sources(notice) == ["send_reply", "replay", "search", "search"]


def test_a_resend_is_not_replayed_once_the_first_attempt_is_delivered(world, line):
    world.release("slow", poll_after=["1m"], on_unknown="resend")
    world.sandbox.inject("dropped-first", times=3)
    notice = line("resend").send(template="slow")
    world.work(minutes=1)
    report_on(notice, state=State.DELIVERED)
    world.work(minutes=1)
    assert (world.states(notice), world.sandbox.requests("send")) == (["delivered", "submission_unknown"], 3)


def test_workers_draw_on_one_rate(line):
    line("postmark", send_rate=200)
    provider = provider_registry.providers()["main"]

    def draw():
        return sum(rate_limits.take(provider, "send", 50)[0] for _ in range(40))

    began = time.monotonic()
    granted = sum(in_parallel(*[draw] * 4))
    assert 20 <= granted <= 20 + 200 * (time.monotonic() - began)


def test_sends_and_lookups_wait_for_their_rates(world, line):
    main = line("postmark", send_rate=0.001, lookup_rate=0.001)
    world.postpone_feeds()
    world.send()
    notices = [main.post() for _ in range(3)]
    world.work(3, seconds=3)
    assert (world.sandbox.requests("send"), world.sandbox.requests("lookup")) == (1, 1)
    assert [world.states(notice) for notice in notices] == [["delivered"], ["queued"], ["queued"]]
    main = line("postmark", lookup_rate=0.001)
    world.work(2, seconds=3)
    assert (world.sandbox.requests("send"), world.sandbox.requests("lookup")) == (3, 1)


def test_a_lookup_that_takes_two_requests_counts_as_two(world, line):
    line("sendgrid", lookup_rate=0.001).send()
    world.postpone_feeds()
    world.work(seconds=3)
    assert RateLimit.objects.get(call="lookup").room == pytest.approx(-1, abs=0.1)
