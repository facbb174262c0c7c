import time

import pytest
from django.db import connection

from notifications.core.audit.services import SYSTEM
from notifications.core.encryption.models import EncryptedRecord
from notifications.jobs.network import Network
from notifications.jobs.steps import surviving_outages
from notifications.ledger import provider_registry
from notifications.ledger.intake import services
from notifications.ledger.models import Attempt, Observation
from notifications.ledger.sending import dispatch, sender
from notifications.ledger.sending.sender import Sender
from notifications.sandbox.faults import NUMBERS
from notifications.sandbox.server import providers_toml
from tests.instance import free_port
from tests.reconcile.inbox.support import Line
from tests.threads import in_parallel
from tests.waiting import eventually
from tests.world import EMAIL, PHONE


def test_a_notice_is_accepted_then_delivered(world):
    notice = world.post()
    world.send()
    [attempt], [mail] = world.get(notice)["attempts"], world.sandbox.received()
    assert (attempt["state"], attempt["provider"], attempt["external_id"]) == ("accepted", "mail", mail.id)
    world.work(seconds=2)
    assert world.status(notice) == "delivered"


def test_parallel_workers_send_each_notice_once(world):
    world.provider_options("concurrency = 5")
    world.call("notices/batch", {"notices": [world.request(f"r{n}@example.com") for n in range(50)]})
    in_parallel(*[world.send] * 4)
    assert world.sandbox.requests("send") == Attempt.objects.filter(state="accepted").count() == 50
    assert len({mail.to for mail in world.sandbox.received()}) == 50


@pytest.mark.parametrize("fault", ["took-and-dropped", "dropped-first", "took-and-500", "error-500"])
def test_what_may_have_arrived_is_never_sent_again(world, fault):
    notice = world.post(f"{fault}@example.com", PHONE)
    world.send()
    assert world.states(notice) == ["submission_unknown"]
    world.work(6, seconds=10)
    assert world.sandbox.requests("send") == 1
    assert world.status(notice) == ("delivered" if fault.startswith("took") else "review_required")


def test_a_send_that_completes_just_after_its_deadline_is_unknown_then_accepted(world):
    world.provider_options("timeout = 0.3")
    world.sandbox.inject("late-reply", seconds=0.6)
    notice = world.post()
    world.send()
    observed = Observation.objects.order_by("id").values_list("answer", "state")
    assert list(observed) == [("timed_out", "submission_unknown"), ("given", "accepted")]
    assert (world.states(notice), len(world.sandbox.received())) == (["accepted"], 1)


def test_a_retry_waits_as_asked_and_sends_the_stored_bytes_although_the_template_changed(world):
    world.release("terms", body="Old wording, {{ name }}")
    world.sandbox.inject("throttled", seconds=60)
    notice = world.post(template="terms")
    world.send()
    world.release("terms", body="New wording, {{ name }}")
    world.work(seconds=50)
    assert world.states(notice) == ["transient_failure", "queued"]
    world.work(seconds=11)
    first, second = world.get(notice)["attempts"]
    assert (second["state"], second["why"], second["content_hash"]) == (
        "accepted",
        "retry",
        first["content_hash"],
    )
    assert [mail.text for mail in world.sandbox.received()] == ["Old wording, Reader\n"]


def test_a_notice_that_no_provider_ever_took_reaches_a_person(world):
    world.use_providers(providers_toml(f"http://127.0.0.1:{free_port()}"))
    notice = world.post()
    world.work(7, hours=4)
    assert world.states(notice) == ["transient_failure"] * 7
    assert world.causes(notice) == ["never_taken"]


def test_a_refused_account_pauses_the_provider_and_uses_up_no_retries(world):
    world.release("terms", retry_after=[])
    world.sandbox.inject("bad-credentials", times=4)
    first = world.post(template="terms")
    world.send()
    second = world.post("other@example.com", template="terms")
    world.send()
    assert world.states(second) == ["queued"]
    assert "refuses our account" in world.browser("operator").get("/notices/").text
    world.work(10, minutes=1)
    assert (world.status(first), world.status(second), len(world.sandbox.received())) == (
        "delivered",
        "delivered",
        2,
    )


def test_with_no_provider_notices_wait_and_the_console_says_why(world):
    world.use_providers("")
    notice = world.post()
    world.work(hours=1)
    assert world.states(notice) == ["queued"]
    assert "no provider is set up" in world.browser("support").get(f"/notices/{notice}/").text
    world.work(hours=24)
    assert world.causes(notice) == ["overdue"]
    world.use_providers(providers_toml(world.sandbox.url))
    world.work(seconds=2)
    assert (world.status(notice), world.causes(notice)) == ("delivered", [])


def test_a_lapsed_lease_becomes_unknown_and_never_queued(world):
    notice = world.post()
    dispatch.claim(provider_registry.providers()["mail"], 1)
    world.work(seconds=11)
    assert world.states(notice) == ["sending"]
    world.work(seconds=30)
    assert world.states(notice) == ["submission_unknown"]
    assert (Observation.objects.get().source, world.sandbox.requests("send")) == ("system", 0)


def test_a_worker_starts_no_request_that_its_lease_would_not_outlast(world, monkeypatch):
    claim, monotonic, frozen = dispatch.claim, time.monotonic, []

    def claim_then_freeze(*args, **kwargs):
        claimed = claim(*args, **kwargs)
        frozen.extend([35] * len(claimed))
        return claimed

    monkeypatch.setattr(dispatch, "claim", claim_then_freeze)
    monkeypatch.setattr(sender.time, "monotonic", lambda: monotonic() + sum(frozen))
    notice = world.post()
    world.send()
    assert (world.states(notice), world.sandbox.requests("send")) == (["transient_failure", "queued"], 0)


def test_nothing_else_waits_while_a_provider_stalls(world):
    world.post("stalled@example.com")
    others = [world.post("other@example.com"), world.post(None, PHONE)]
    job = Sender()
    try:
        eventually(
            lambda: job.wait(job.turn(take_work=True)) or all(world.states(n) == ["accepted"] for n in others)
        )
        assert job.busy
    finally:
        job.close()


def test_no_transaction_is_open_when_a_call_begins(world, monkeypatch):
    start, transactions = Network.start, set()

    def watched(network, calls):
        if calls:
            transactions.add(connection.connection.info.transaction_status.name)
        start(network, calls)

    monkeypatch.setattr(Network, "start", watched)
    line = Line(world, "resend")
    world.post()
    line.send("dropped-first")
    world.sandbox.inject("error-500")
    line.reconcile(seconds=3)
    assert all(map(world.sandbox.requests, ("send", "lookup", "search", "feed")))
    assert Observation.objects.filter(source="replay").exists()
    assert transactions == {"IDLE"}


def test_a_reply_survives_a_lost_database_connection(world):
    world.sandbox.inject("late-reply", seconds=0.8)
    notice = world.post()
    job = Sender()
    try:
        job.turn(take_work=True)
        connection.connection.close()
        while job.busy:
            with surviving_outages():
                job.turn(take_work=True)
    finally:
        job.close()
    assert (world.states(notice), world.sandbox.requests("send")) == (["accepted"], 1)


def test_one_unreadable_notice_holds_up_no_other(world):
    broken, fine = world.post(), world.post("other@example.com")
    EncryptedRecord.objects.filter(pk=broken).update(contents=b"x" * 40)
    world.send()
    assert (world.causes(broken), world.states(fine)) == (["never_taken"], ["accepted"])


def test_one_notice_that_crashes_its_claim_holds_up_no_other(world, monkeypatch):
    broken, fine = world.post(), world.post("other@example.com")
    mark_sending = dispatch.mark_sending
    monkeypatch.setattr(
        dispatch, "mark_sending", lambda n, *rest: 1 / 0 if n.id == broken else mark_sending(n, *rest)
    )
    world.send()
    assert (world.states(broken), world.states(fine)) == (["queued"], ["accepted"])


def test_a_suppression_added_after_intake_stops_the_send_on_that_channel_alone(world):
    stopped = NUMBERS["opted-out"]
    world.post(None, stopped)
    waiting = world.post(None, stopped, send_at=world.later(hours=1))
    world.send()
    world.work(hours=2)
    assert (world.status(waiting), world.sandbox.requests("send")) == ("suppressed", 1)
    assert world.status(world.post(None, stopped)) == "suppressed"
    by_email = world.post(EMAIL, stopped)
    world.send()
    assert world.states(by_email) == ["accepted"]


def test_urgent_notices_go_first(world):
    world.provider_options("concurrency = 1")
    world.post(None, "+12025550101")
    world.post(None, PHONE, "login-code", data={"code": "123456"})
    world.send()
    assert [text.to for text in world.sandbox.received()] == [PHONE, "+12025550101"]


def test_made_up_notices_go_to_a_sandbox_or_nowhere(world):
    services.accept([world.request()], by=SYSTEM, made_up=True)
    world.use_providers(providers_toml(world.sandbox.url).replace("sandbox = true", ""))
    world.send()
    assert world.sandbox.requests("send") == 0
    world.use_providers(providers_toml(world.sandbox.url))
    world.send()
    assert world.sandbox.requests("send") == 1
