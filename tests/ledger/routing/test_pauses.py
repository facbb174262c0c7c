import pytest
from django.db import transaction

from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.enums import Answer, Reason, State
from notifications.ledger import provider_registry
from notifications.ledger.models import Attempt, Notice
from notifications.ledger.routing import pauses, queues, snapshot
from notifications.ledger.sending import dispatch
from notifications.providers.base import Report
from notifications.sandbox.server import providers_toml
from notifications.suppression.models import Suppression
from tests.instance import free_port
from tests.ledger.support import act, notice_page, post_many
from tests.world import EMAIL, PHONE

UNKNOWN = Report(Answer.TIMED_OUT, State.SUBMISSION_UNKNOWN)


def paused():
    return [(each.subject, each.cause) for each in pauses.current()]


@pytest.mark.parametrize("subject", ["provider/mail", "template/security-alert"])
def test_a_pause_stops_its_own_notices_until_a_person_resumes_it(world, subject):
    act(world, "operator", f"{subject}/pause")
    held, other = world.post(), world.post(None, PHONE, "login-code", data={"code": "123456"})
    world.work(2, hours=1)
    assert (world.states(held), world.status(other)) == (["queued"], "delivered")
    assert "It is waiting because" in notice_page(world, held)
    act(world, "admin", f"{subject}/resume", pace=5, reason="All clear")
    world.work(seconds=2)
    told = notice_page(world, held)
    assert (world.states(held), paused()) == (["delivered"], [])
    assert all(words in told for words in ("had to wait", "Incident 12", "resumed", "All clear"))
    assert "had to wait" not in notice_page(world, other)


def test_pausing_needs_the_permission_and_a_reason_and_happens_once(world):
    assert world.browser("auditor").post("/sending/provider/mail/pause/", {"reason": "x"}).status_code == 403
    assert world.browser("operator").get("/sending/provider/nobody/pause/").status_code == 404
    assert "Give a reason" in act(world, "operator", "provider/mail/pause", reason=" ")
    assert "not paused" in act(world, "operator", "provider/mail/resume", pace=5)
    act(world, "operator", "provider/mail/pause")
    assert "has already paused it" in act(world, "operator", "provider/mail/pause")
    assert "greater than or equal to 1" in act(world, "operator", "provider/mail/resume", pace=0)
    assert paused() == [("mail", "by_person")]


def test_a_notice_expires_during_a_pause_and_its_timeline_says_why(world):
    act(world, "operator", "provider/text/pause")
    notice = world.post(None, PHONE, "login-code", data={"code": "123456"})
    world.work(minutes=6)
    assert world.status(notice) == "expired"
    assert "paused the provider “text”" in notice_page(world, notice)


def test_an_outage_pauses_the_provider_once_and_recovery_rechecks_the_unknowns(world):
    world.provider_options("concurrency = 1")
    world.release("terms", poll_after=["5 h"])
    world.sandbox.inject("took-and-500", times=51)
    post_many(world, 53, template="terms")
    world.send()
    assert (paused(), world.sandbox.requests("send")) == ([("mail", "failing")], 50)
    world.work(seconds=31)
    assert (paused(), world.sandbox.requests("send")) == ([("mail", "failing")], 51)
    world.work(3, seconds=31)
    assert (paused(), len(world.sandbox.received())) == ([], 53)
    assert Notice.objects.filter(status="delivered").count() == 51
    assert AuditEvent.objects.filter(action="provider.paused").count() == 1
    told = notice_page(world, Attempt.objects.order_by("sent_at")[50].notice_id)
    assert all(words in told for words in ("50 failures or unknowns in a row", "the probe", "checked again"))


def test_failed_probes_use_up_no_retries_and_suppress_no_one(world):
    world.release("terms", retry_after=[])
    world.use_providers(providers_toml(f"http://127.0.0.1:{free_port()}"))
    pauses.note_replies("mail", [UNKNOWN] * 50)
    notice = world.post(EMAIL, PHONE, "terms")
    world.work(3, minutes=5)
    assert world.states(notice) == ["transient_failure"] * 3 + ["queued"]
    world.use_providers(providers_toml(world.sandbox.url))
    world.work(2, minutes=5)
    assert (world.status(notice), world.sandbox.received(PHONE)) == ("delivered", [])
    assert not Suppression.objects.exists()


def test_dead_addresses_pause_nothing(world):
    post_many(world, 60, "invalid-recipient")
    world.send()
    assert (paused(), world.sandbox.requests("send")) == ([], 60)


@pytest.mark.parametrize(
    ("between", "pauses_it"),
    [
        (Report(state=State.ACCEPTED), False),
        (Report(state=State.TRANSIENT_FAILURE, reason=Reason.MAILBOX_FULL), False),
        (Report(Answer.THROTTLED, State.TRANSIENT_FAILURE), True),
    ],
)
def test_the_run_is_counted_across_workers_and_ended_by_a_sound_reply(world, between, pauses_it):
    for replies in ([UNKNOWN] * 30, [between, *[UNKNOWN] * 19]):
        pauses.note_replies("mail", replies)
        assert paused() == []
    pauses.note_replies("mail", [UNKNOWN])
    assert bool(paused()) == pauses_it


def test_one_probe_goes_at_a_time_and_none_during_a_persons_pause(world):
    post_many(world, 3)
    pauses.note_replies("mail", [Report(Answer.ACCOUNT_REFUSED)])
    mail = provider_registry.providers()["mail"]
    pauses.note_replies("mail", [Report(state=State.ACCEPTED)])
    assert dispatch.claim(mail, 10) == []
    world.wait(seconds=31)
    assert [len(dispatch.claim(mail, 10)) for _ in range(2)] == [1, 0]
    act(world, "operator", "provider/mail/pause")
    world.wait(minutes=5)
    assert dispatch.claim(mail, 10) == []


def test_sending_resumes_at_the_set_pace_which_rises_and_is_lifted(world):
    act(world, "operator", "provider/mail/pause")
    post_many(world, 20)
    act(world, "operator", "provider/mail/resume", pace=1)
    world.send()
    assert 1 <= world.sandbox.requests("send") < 20
    world.wait(minutes=3)
    assert snapshot.read().paces == {"mail": 8}
    world.work(minutes=7)
    assert world.sandbox.requests("send") == 20


@pytest.mark.parametrize("statistics", ["fresh", "from before the backlog"])
def test_a_paused_templates_backlog_is_never_read(world, statistics):
    world.release("terms")
    act(world, "operator", "template/terms/pause")
    post_many(world, 1000, "earlier")
    sql.execute("UPDATE ledger_attempt SET state = 'cancelled', due_at = NULL")
    sql.execute("VACUUM ANALYZE ledger_attempt, ledger_notice")
    post_many(world, 1000, template="terms")
    world.post()
    if statistics == "fresh":
        sql.execute("ANALYZE ledger_attempt, ledger_notice")
    entries_read = """
        SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
        WHERE oid = 'ledger_attempt'::regclass
            OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'ledger_attempt'::regclass)
    """
    mail = provider_registry.providers()["mail"]
    with transaction.atomic():
        [(before,)] = sql.fetch(entries_read)
        now = snapshot.read()
        assert len(queues.lock_due(mail, queues.workload_for(mail, now, queues.waiting()), 50, now.now)) == 1
        assert 0 < sql.fetch(entries_read)[0][0] - before < 100
