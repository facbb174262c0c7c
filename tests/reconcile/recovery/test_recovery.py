"""The database goes back under a running instance, as in a failover, and nothing is sent twice."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.urls import reverse

from notifications.core import clock, sql
from notifications.core.audit.services import COMMAND_LINE
from notifications.evidence import retention
from notifications.evidence.models import Seal
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.verification import seal_checks
from notifications.evidence.verification.results import known_gaps
from notifications.evidence.verification.verifier import Progress, Verifier
from notifications.ledger import actions, models, provider_registry
from notifications.ledger.sending import dispatch
from reconcile.alerts import selectors
from reconcile.inbox import services
from reconcile.recovery import detection
from tests.mailings import support as mailings
from tests.reconcile.inbox.support import Line
from tests.world import PHONE


@contextmanager
def lost():
    """What happens inside reaches the providers and the files, and then the database forgets it."""
    tables = connection.introspection.table_names()
    for table in tables:
        sql.execute(f"CREATE TEMPORARY TABLE was_{table} AS TABLE {table}")
    yield
    with transaction.atomic():
        sql.execute("SET LOCAL session_replication_role = replica")
        for table in tables:
            sql.execute(f"DELETE FROM {table}")
            sql.execute(f"INSERT INTO {table} OVERRIDING SYSTEM VALUE TABLE was_{table}")
            sql.execute(f"DROP TABLE was_{table}")


@pytest.fixture(autouse=True)
def senders_keep_the_connection(monkeypatch):
    monkeypatch.setattr("notifications.ledger.sending.sender.Sender._listen", lambda self: None)


def settle(world, rounds=2):
    for _ in range(rounds):
        world.send()
        world.poll()
    world.send()


def resume(world, hours=24):
    url = reverse("resume-after-restore", args=[detection.latest().id])
    answers = {"understood": "on", "watch_hours": hours, "reason": "A failover"}
    assert world.browser("operator").post(url, answers).status_code == 302


def decide(world, action, notice):
    action([case.id for case in world.open_cases(notice)], note="Looked", by=world.person("operator").actor)


def problems():
    seal_waiting()
    verifier = Verifier(Progress.begin())
    list(verifier.steps())
    return verifier.conclude(COMMAND_LINE).problems


def use_smtp(world):
    world.use_providers(
        f'[relay]\nkind = "smtp"\nhost = "127.0.0.1"\nport = {world.sandbox.smtp_port}\ntls = "none"'
    )


def story(world, notice):
    return world.browser("operator").get(reverse("notice", args=[notice])).text


@pytest.mark.parametrize("to", [{}, {"email": None, "phone": PHONE}])
def test_what_went_out_in_the_gap_is_found_and_not_sent_again(world, to):
    notice = world.post(**to)
    with lost():
        world.send()
    world.send()
    assert detection.latest().paused
    settle(world)
    resume(world)
    settle(world)
    assert len(world.sandbox.received()) == 1
    assert world.status(notice) == "delivered"
    assert "turned out to have been sent" in story(world, notice)
    assert problems() == []


def test_without_the_guard_it_is_sent_twice(world, settings):
    settings.SEALS_FILE = settings.LAST_SEND_FILE = ""
    world.post()
    with lost():
        world.send()
    settle(world)
    assert len(world.sandbox.received()) == 2


def test_what_is_not_found_waits_for_a_person_and_does_not_expire(world):
    wanted, stale = world.post(), world.post(expires_at=world.later(minutes=5))
    with lost():
        seal_waiting()
    world.wait(minutes=10)
    settle(world)
    resume(world)
    settle(world)
    assert world.causes(wanted) == world.causes(stale) == ["may_have_gone"]
    assert not world.sandbox.received()
    page = world.browser("operator").get(reverse("case", args=[world.open_cases(wanted)[0].id])).text
    assert "does not prove that none was sent" in page and "Our reference" in page
    decide(world, actions.send_again, wanted)
    decide(world, actions.close, stale)
    settle(world)
    assert len(world.sandbox.received()) == 1
    assert (world.states(wanted), world.status(stale)) == (["accepted"], "closed")
    assert "lost whether it was sent" in story(world, stale)
    assert problems() == []


def test_a_retry_and_a_fallback_that_the_database_never_saw_are_found(world):
    notice = world.post("throttled+hard-bounce@example.com", PHONE)
    with lost():
        world.work(rounds=4, seconds=15)
    assert len(world.sandbox.received()) == 2
    settle(world)
    resume(world)
    world.wait(seconds=20)
    settle(world)
    assert len(world.sandbox.received()) == 2
    assert world.states(notice)[0] == "cancelled" and len(world.states(notice)) == 3
    assert "Found after a restore" in story(world, notice)
    assert problems() == []


def test_a_lost_key_is_not_sent_again_when_its_caller_repeats_it(world):
    early, late = world.request("early@example.com"), world.request("late@example.com")
    with lost():
        world.call("notices/batch", {"notices": [early, late]})
        world.send()
    world.poll()
    world.call("notices", early)
    doubtful = world.post("paused@example.com")
    settle(world)
    resume(world)
    world.call("notices", late)
    world.post("new@example.com")
    settle(world)
    assert sorted(m.to.partition("@")[0] for m in world.sandbox.received()) == ["early", "late", "new"]
    assert world.causes(doubtful) == ["may_be_a_repeat"]
    world.wait(hours=25)
    world.post("later@example.com")
    world.send()
    assert world.sandbox.received("later@example.com")


def test_a_search_that_fails_ends_in_front_of_a_person(world):
    notice = world.post()
    with lost():
        world.send()
    world.sandbox.inject("error-500", on="search", times=None)
    for _ in range(6):
        world.poll()
        world.wait(minutes=6)
    assert world.causes(notice) == ["handed_over"]
    assert "did not answer" in story(world, notice)


def test_a_webhook_for_a_lost_attempt_settles_its_case(world, client):
    world.use_providers(
        f'[mail]\nkind = "postmark"\ntoken = "t"\nwebhook_secret = "secret"\nbase_url = "{world.sandbox.url}"'
    )
    notice = world.post()
    with lost():
        world.send()
    world.sandbox.inject("empty", on="search", times=None)
    settle(world)
    assert world.causes(notice) == ["handed_over"]
    for hook in world.sandbox.webhooks("reader@example.com", "http://localhost/hooks/mail/", "secret"):
        client.post("/hooks/mail/", hook.body, "application/json", headers=hook.headers)
    services.apply_due()
    assert world.status(notice) == "delivered"


def test_smtp_cannot_be_searched_so_a_person_decides(world):
    use_smtp(world)
    notice = world.post()
    with lost():
        world.send()
    settle(world)
    resume(world)
    settle(world)
    assert len(world.sandbox.received()) == 1
    assert "cannot be searched" in story(world, notice) and world.causes(notice) == ["handed_over"]


def resume_after_losing_an_smtp_send(world):
    use_smtp(world)
    repeated = world.request()
    with lost():
        world.call("notices", repeated)
        world.send()
    settle(world)
    resume(world)
    return repeated


def test_the_journal_knows_a_lost_key_however_late_it_is_repeated(world, settings):
    repeated = resume_after_losing_an_smtp_send(world)
    world.post("new@example.com")
    settle(world)
    world.wait(days=40)
    notice = world.call("notices", repeated).json()["id"]
    world.post("later@example.com")
    settle(world)
    assert [m.to.partition("@")[0] for m in world.sandbox.received()] == ["reader", "new", "later"]
    assert world.causes(notice) == ["handed_over"] and "Left before the restore" in story(world, notice)
    assert len(list(Path(settings.SENT_FOLDER).iterdir())) == 1
    decide(world, actions.send_again, notice)
    settle(world)
    assert len(world.sandbox.received()) == 4


def test_with_no_journal_and_no_search_a_person_decides_on_each_new_key(world, settings):
    settings.SENT_FOLDER = ""
    repeated = resume_after_losing_an_smtp_send(world)
    notice = world.call("notices", repeated).json()["id"]
    settle(world)
    assert len(world.sandbox.received()) == 1 and world.causes(notice) == ["may_be_a_repeat"]


def test_a_lost_mailing_that_is_made_again_goes_only_to_those_whom_it_had_not_reached(world):
    def mail(rows):
        mailings.confirmed(world, mailings.table(*map(mailings.seller, range(rows))))
        world.wait(seconds=5)
        mailings.feed()
        settle(world)
        return len(world.sandbox.received())

    with lost():
        assert mail(2) == 2
    settle(world)
    resume(world, hours=0)
    assert mail(3) == 3
    assert [case.cause for case in models.Case.objects.filter(resolved_at=None)] == ["handed_over"] * 2
    assert mail(3) == 6


def test_an_unknown_is_not_replayed(world):
    Line(world, "resend")
    notice = world.post("dropped-first@example.com")
    world.send()
    with lost():
        seal_waiting()
    world.wait(seconds=3)
    world.poll()
    assert world.sandbox.requests("send") == 1
    assert models.Decision.objects.filter(notice_id=notice, act="did_not_replay", cause="restored").exists()


def test_a_fork_fails_verification_until_a_person_answers_for_it_and_is_named_ever_after(world):
    world.post()
    seal_waiting()
    with lost():
        world.send()
        seal_waiting()
    world.wait(hours=3)
    world.post()
    seal_waiting()
    settle(world)
    [problem] = problems()
    assert "went back to seal" in problem["explanation"]
    assert "All sending is paused" in world.browser("auditor").get(reverse("notices")).text
    assert "database_went_back" in [alert.kind for alert in selectors.alerts_now(clock.now())]
    resume(world)
    assert problems() == [] and len(known_gaps()) == 1
    with lost():
        world.post()
        seal_waiting()
    assert problems()


def test_a_restored_mailing_does_not_resend_the_rows_that_it_fed_in_the_gap(world):
    mailings.confirmed(world, mailings.table(*map(mailings.seller, range(3))))
    with lost():
        mailings.feed()
        dispatched = dispatch.claim(provider_registry.providers()["mail"], 1)
        world.send()
    assert len(dispatched) == 1 and len(world.sandbox.received()) == 2
    settle(world)
    resume(world, hours=0)
    world.wait(days=2)
    mailings.feed()
    settle(world)
    assert len(world.sandbox.received()) == 2
    assert [case.cause for case in models.Case.objects.filter(resolved_at=None)] == ["handed_over"]


def test_an_attempt_that_is_found_hours_later_is_not_taken_for_a_backdated_row(world):
    world.post()
    with lost():
        world.send()
    settle(world)
    seal_waiting()
    caught_up_since = {"submission": world.later(hours=3)}
    assert not list(
        seal_checks.backdated_problems(Seal.objects.get(kind="submission"), dict(caught_up_since))
    )
    resume(world, hours=0)
    world.post()
    world.send()
    seal_waiting()
    assert list(
        seal_checks.backdated_problems(Seal.objects.filter(kind="submission").last(), caught_up_since)
    )


def purge_the_last_send(world, days):
    retention.set_period(None, None, days, by=COMMAND_LINE)
    world.post()
    world.work(seconds=3)
    seal_waiting()
    world.wait(days=days, minutes=1)
    retention.purge_now()
    assert not models.Notice.objects.exists()


@pytest.mark.parametrize("days", [1, 3, 400])
def test_a_purge_of_the_last_send_is_no_restore(world, days):
    purge_the_last_send(world, days)
    world.poll()
    world.post("next@example.com")
    world.send()
    assert detection.latest() is None and world.sandbox.received("next@example.com")
    assert problems() == []


def test_a_restore_is_still_noticed_after_a_purge(world):
    purge_the_last_send(world, 1)
    with lost():
        world.post()
        world.send()
    world.poll()
    assert detection.latest().sign == "sends"


def test_a_lost_send_is_noticed_however_long_the_database_has_gone_on_without_it(world):
    with lost():
        world.post()
        world.send()
    world.wait(days=5)
    world.post()
    seal_waiting()
    world.send()
    assert detection.latest().sign == "sends"


def test_a_forged_purge_excuses_no_lost_send(world):
    purge_the_last_send(world, 1)
    sql.execute("UPDATE evidence_gap SET voucher = gen_random_uuid()")
    world.poll()
    assert detection.latest().paused


@pytest.mark.parametrize("made_at", ["now()", "now() WHERE false"])
def test_a_marker_that_no_restore_wrote_pauses_sending_and_fails_verification(world, made_at):
    sql.execute(f"CREATE TABLE {detection.MARKER} (made_at) AS SELECT {made_at}")
    detection.at_start()
    assert detection.latest().paused
    [problem] = problems()
    assert "nobody has answered" in problem["explanation"]


def test_a_template_that_changed_in_the_gap_sends_again_once_a_person_resumes(world):
    world.release("news", body="First")
    seal_waiting()
    with lost():
        world.release("news", body="Second")
        seal_waiting()
    settle(world)
    resume(world, hours=0)
    world.post(template="news")
    settle(world)
    assert [message.text.strip() for message in world.sandbox.received()] == ["First"]
