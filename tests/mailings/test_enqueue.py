import pytest

from notifications.core import clock
from notifications.core.errors import Refused
from notifications.ledger.models import Notice
from notifications.ledger.revisions import reissue, withdrawal
from notifications.ledger.routing.models import PausedMailing
from notifications.mailings import demo, enqueue, selectors, services
from notifications.mailings.models import Mailing
from reconcile.inbox import mail
from tests.mailings.support import confirmed, feed, fresh, outcomes, recipients, seller, send_all, table
from tests.reconcile.inbox.test_mail import report


@pytest.fixture
def two_ahead(monkeypatch):
    monkeypatch.setattr(enqueue, "BATCH", 2)
    monkeypatch.setattr(enqueue, "MOST_AHEAD", 2)


def steer(world, action, mailing):
    action(mailing.id, reason="Because", by=world.person("operator").actor)


def test_each_recipient_gets_their_language_once_and_a_corrected_file_sends_only_the_rest(world):
    mailing = confirmed(world, table(seller(1, locale="de"), seller(2, locale="es-MX"), seller(3, "broken")))
    send_all(world)
    assert fresh(mailing).state == "finished"
    assert "1. März 2027" in world.sandbox.received("seller-1@example.com")[0].subject
    assert "1 de marzo de 2027" in world.sandbox.received("seller-2@example.com")[0].subject
    confirmed(world, table(seller(1, "moved@example.com"), seller(2), seller(3)), mailing)
    send_all(world)
    assert recipients(world) == [f"seller-{n}@example.com" for n in (1, 2, 3)]
    assert world.api.get(f"/api/v1/mailings/{mailing.id}").json()["counts"] == {
        "pending": 3,
        "repeat": 2,
        "rejected": 1,
    }
    assert [each["state"] for each in world.api.get("/api/v1/mailings").json()["items"]] == ["finished"]


def test_without_ids_a_row_is_its_address_in_any_case_and_the_later_file_wins(world):
    header = "email,name,effective_date"
    mailing = confirmed(
        world, table("a@example.com,Old,2027-03-01", "A@Example.com,Twin,2027-03-01", header=header)
    )
    confirmed(world, table("A@example.com,New,2027-03-01", header=header), mailing)
    send_all(world)
    [message] = world.sandbox.received()
    assert "Dear New" in message.text


def test_a_pause_holds_what_is_queued_and_nothing_else(world, two_ahead):
    mailing = confirmed(world, table(*map(seller, range(5))))
    feed()
    assert Notice.objects.count() == 2
    steer(world, services.pause, mailing)
    world.post(template="terms-change", data={"name": "Reader", "effective_date": "2027-03-01"})
    send_all(world)
    assert recipients(world) == ["reader@example.com"]
    steer(world, services.resume, mailing)
    for _ in range(3):
        send_all(world)
    assert (len(set(recipients(world))), fresh(mailing).state) == (6, "finished")


def test_a_mailing_has_its_templates_priority_and_follows_single_notices_of_the_same(world):
    world.provider_options("concurrency = 1")
    for priority in ("bulk", "normal", "urgent"):
        world.release(priority, priority=priority)
        confirmed(world, table(seller(1, f"{priority}-mailing@example.com")), template=priority)
        feed()
        world.post(f"{priority}-single@example.com", template=priority)
    world.send()
    assert [message.to.partition("@")[0] for message in world.sandbox.received()] == [
        f"{priority}-{kind}" for priority in ("urgent", "normal", "bulk") for kind in ("single", "mailing")
    ]


@pytest.mark.parametrize("bounce_comes_first", [False, True])
def test_cancelling_stops_the_queued_the_waiting_and_the_fallbacks(
    world, two_ahead, assert_intact, bounce_comes_first
):
    """The bounces of the two that have left come before, or after, the cancellation reaches their notices."""
    world.release("news")
    rows = [f"hard-bounce+{n}@example.com,+1202555010{n},N" for n in range(6)]
    mailing = confirmed(world, table(*rows, header="email,phone,name"), template="news")
    send_all(world)
    steer(world, services.cancel, mailing)
    world.send()
    enqueue.advance_mailings()
    assert fresh(mailing).state == "cancelled"
    assert selectors.row_counts(fresh(mailing)) == {"pending": 2, "cancelled": 2, "unsent": 2}
    if not bounce_comes_first:
        feed()
    world.work(2, minutes=1)
    send_all(world)
    assert len(recipients(world)) == 2
    assert selectors.row_counts(fresh(mailing)) == {"cancelled": 4, "unsent": 2}
    assert not PausedMailing.objects.exists()
    assert_intact()


def test_a_bounce_long_after_the_last_check_starts_no_fallback_of_a_cancelled_mailing(world, two_ahead):
    world.release("news", poll_after=["1 min"], watch_after=[])
    rows = [f"no-receipt+{n}@example.com,+1202555010{n},N" for n in range(3)]
    mailing = confirmed(world, table(*rows, header="email,phone,name"), template="news", pace=1)
    send_all(world)
    steer(world, services.pause, mailing)
    world.work(2, minutes=2)
    [notice] = Notice.objects.filter(status="accepted")
    steer(world, services.cancel, mailing)
    send_all(world)
    assert (world.status(notice.id), PausedMailing.objects.exists()) == ("accepted", False)
    mail.ingest([report(notice.id, "no-receipt+0@example.com")])
    send_all(world)
    assert recipients(world) == ["no-receipt+0@example.com"]
    assert world.states(notice.id) == ["permanent_failure", "cancelled"]


def test_the_pace_holds_and_a_wait_earns_no_burst(world):
    mailing = confirmed(world, table(*map(seller, range(6))), pace=1)
    send_all(world)
    assert len(recipients(world)) == 1
    world.wait(hours=1)
    send_all(world)
    assert len(recipients(world)) == 2
    services.set_pace(mailing.id, None, by=world.person("operator").actor)
    send_all(world)
    assert len(recipients(world)) == 6


def test_a_row_in_quiet_hours_waits_outside_the_queue_and_holds_up_no_other(world):
    hour = clock.now().hour
    world.release("news", quiet_hours={"start": f"{hour:02}:00", "end": f"{(hour + 2) % 24:02}:00"})
    rows = ("a@example.com,A,UTC", "b@example.com,B,Asia/Tokyo")
    confirmed(world, table(*rows, header="email,name,time_zone"), template="news")
    send_all(world)
    assert (recipients(world), Notice.objects.count()) == (["b@example.com"], 1)
    world.wait(hours=2)
    send_all(world)
    assert len(recipients(world)) == 2


@pytest.mark.parametrize(
    ("fault", "times", "cause"),
    [("hard-bounce", 10, "bounces"), ("hard-bounce", 9, ""), ("complaint", 3, "complaints")],
)
def test_it_pauses_itself_and_counts_afresh_when_resumed(world, monkeypatch, fault, times, cause):
    monkeypatch.setattr(enqueue, "BATCH", 12)
    monkeypatch.setattr(enqueue, "MOST_AHEAD", 12)
    rows = [seller(n, f"{fault}+{n}@example.com" if n < times else None) for n in range(30)]
    mailing = confirmed(world, table(*rows))
    send_all(world)
    world.wait(minutes=1)
    world.poll()
    if fault == "complaint":
        services.set_pace(mailing.id, 1, by=world.person("operator").actor)
        world.poll()
    world.wait(seconds=3)
    feed()
    assert fresh(mailing).pause == cause
    if cause:
        assert "needs a look" in world.browser("operator").get("/mailings/").text
        steer(world, services.resume, mailing)
        world.wait(seconds=3)
        feed()
        assert fresh(mailing).state == "sending"


@pytest.mark.parametrize("withdrawn", [False, True])
def test_new_wording_is_sent_only_after_a_new_confirmation(world, two_ahead, withdrawn):
    old, content = world.release("news", subject="Old"), table(*map(seller, range(5)))
    mailing = confirmed(world, content, template="news")
    send_all(world)
    if withdrawn:
        withdrawal.withdraw_revision(old, reason="Wrong", by=world.person("approver"))
    world.release("news", subject="New")
    send_all(world)
    assert (fresh(mailing).pause, len(recipients(world))) == ("revision", 2)
    with pytest.raises(Refused, match="Upload the file again"):
        steer(world, services.resume, mailing)
    confirmed(world, content, mailing)
    if withdrawn:
        old.refresh_from_db()
        reissue.reissue_notices(old, by=world.person("approver"))
    send_all(world)
    send_all(world)
    subjects = [message.subject for message in world.sandbox.received()]
    assert (len(set(recipients(world))), len(subjects), subjects.count("New")) == (
        5,
        5,
        3 if withdrawn else 1,
    )
    assert outcomes(world, mailing) == ["accepted"] * 5


def test_what_is_already_queued_can_be_resumed_after_a_new_release(world):
    world.release("news", subject="Old")
    mailing = confirmed(world, table(seller(1)), template="news")
    feed()
    steer(world, services.pause, mailing)
    world.release("news", subject="New")
    steer(world, services.resume, mailing)
    send_all(world)
    assert [message.subject for message in world.sandbox.received()] == ["Old"]


def test_a_fault_pauses_the_mailing_and_loses_no_row(world, settings):
    settings.PUBLIC_URL = "http://localhost"
    world.release("news", category="optional")
    mailing = confirmed(world, table(seller(1)), template="news")
    settings.PUBLIC_URL = ""
    feed()
    assert (fresh(mailing).pause, selectors.row_counts(mailing)) == ("fault", {"waiting": 1})


def test_the_demos_mailing_is_sent_by_the_mailings_job(world):
    demo.add_mailing()
    demo.add_mailing()
    world.poll()
    send_all(world)
    assert (Mailing.objects.get().state, len(recipients(world))) == ("finished", 23)
