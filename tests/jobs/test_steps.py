"""Each step of background work fails alone, backs off, shows everywhere, and clears by itself."""

import threading
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.test import Client
from django_q.models import Schedule

from notifications.core import clock, sql
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.errors import Refused
from notifications.evidence import retention
from notifications.evidence import tasks as evidence_tasks
from notifications.evidence.models import UnsealedRows
from notifications.jobs import failures, slices, tasks, workers
from notifications.jobs.models import StepFailure
from notifications.jobs.steps import Step
from notifications.ledger.models import Notice
from notifications.ledger.tasks import send
from notifications.webhooks import tasks as event_tasks
from reconcile import job
from reconcile.alerts import destinations, services
from reconcile.alerts.models import Destination
from reconcile.alerts.tasks import review_alerts
from reconcile.provider_status import checkup
from reconcile.recovery import detection
from tests.mailings import support as mailings


@pytest.fixture(autouse=True)
def steps_may_fail(world, monkeypatch):
    world.steps_may_fail = True
    monkeypatch.setattr(workers, "workers_at_work", lambda: [uuid4()])
    monkeypatch.setattr(workers, "stalled_jobs", list)


@contextmanager
def missing(table):
    sql.execute(f"ALTER TABLE {table} RENAME TO put_aside")
    try:
        yield
    finally:
        sql.execute(f"ALTER TABLE put_aside RENAME TO {table}")


@contextmanager
def refusing(operation, table, when="true", how="RAISE EXCEPTION 'reader@example.com'"):
    sql.execute(f"CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {how}; END $$")
    sql.execute(
        f"CREATE TRIGGER refuse BEFORE {operation} ON {table} FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION refuse()"
    )
    try:
        yield
    finally:
        sql.execute("DROP FUNCTION refuse CASCADE")


def minutes_of_work(world, minutes):
    for _ in range(minutes):
        world.send()
        world.wait(seconds=61)
        world.poll()
        for task in (tasks.prune, evidence_tasks.upkeep, event_tasks.prune, review_alerts):
            task()


def failing():
    return {failure.step for failure in failures.lasting()}


def alerts():
    return {alert.subject for alert in services.open_alerts() if alert.kind == "step_failing"}


def assert_shown(world, step, is_outside=False):
    [label] = {failure.label for failure in failures.lasting() if failure.step == step}
    operator = world.browser("operator")
    assert f"{label} has been failing since" in operator.get("/notices/").text
    dashboard = operator.get("/dashboard/").text
    assert "Partly failing" in dashboard and f"keeps failing: {step}" in dashboard
    assert f'step_failing_seconds{{step="{step}"' in world.api.get("/api/v1/metrics").text
    ready = Client().get("/readyz")
    assert (step in ready.json()["status"]) is not is_outside
    assert ready.status_code == 503 or is_outside
    assert any(
        label in line.message for line in checkup.examine()[checkup.INSTANCE] if line.level.name == "FAULT"
    )
    assert "reader@" not in dashboard


def assert_clears(world):
    minutes_of_work(world, 3)
    assert failing() == alerts() == set()
    assert Client().get("/readyz").status_code == 200
    assert "noticeledger_steps_failing 0.0" in world.api.get("/api/v1/metrics").text


@pytest.mark.parametrize(
    ("table", "step"),
    [
        ("mailings_mailing", "job_revival"),
        ("inbox_arrival", "inbox"),
        ("inbox_bookmark", "feeds"),
        ("events_endpoint", "job_revival"),
        ("evidence_period", "retention"),
        ("events_delivery", "event_pruning"),
        ("work_longjob", "task_pruning"),
        ("tallies_tally", "counting"),
    ],
)
def test_a_lasting_database_error_stops_only_its_own_steps(world, table, step):
    notice = world.post()
    with missing(table):
        minutes_of_work(world, 2)
        assert world.status(notice) == "delivered" and step in alerts()
        assert not UnsealedRows.objects.filter(kind="notice").exists()
        # The dashboard reads these two tables itself.
        if step not in ("counting", "retention"):
            assert_shown(world, step)
    assert_clears(world)


def test_one_mailing_that_the_database_refuses_stops_no_other_and_goes_on_by_itself(world):
    bad, _ = (mailings.confirmed(world, mailings.table(mailings.seller(n))) for n in range(2))
    with refusing("UPDATE", "mailings_mailing", f"old.id = '{bad.id}'"):
        minutes_of_work(world, 2)
        assert mailings.recipients(world) == ["seller-1@example.com"]
        assert_shown(world, "mailing")
    assert_clears(world)
    assert len(mailings.recipients(world)) == 2


def test_a_row_that_keeps_failing_stops_no_other_and_shows(world):
    world.use_providers("")
    bad, good = (world.post(expires_at=world.later(seconds=30)) for _ in range(2))
    with refusing("UPDATE", "ledger_notice", f"old.id = '{bad}'"):
        minutes_of_work(world, 2)
        assert (world.status(bad), world.status(good)) == ("pending", "expired")
        assert_shown(world, "alarms")
    assert_clears(world)
    assert world.status(bad) == "expired"


def test_while_replies_cannot_be_recorded_each_slice_risks_one_notice(world):
    world.post()
    with refusing("INSERT", "ledger_observation"):
        world.send()
        world.call("notices/batch", {"notices": [world.request() for _ in range(30)]})
        for sent in (2, 3):
            world.send()
            assert len(world.sandbox.received()) == sent
    assert StepFailure.objects.get().step == "send_recording"
    world.send()
    assert len(world.sandbox.received()) == 31


def test_a_slice_whose_replies_are_lost_risks_one_more_notice(world):
    world.provider_options("concurrency = 1")
    world.call("notices/batch", {"notices": [world.request() for _ in range(8)]})
    with refusing("INSERT", "ledger_observation"):
        world.send()
    # The second left before the first reply was found to be lost.
    assert len(world.sandbox.received()) == 3


def test_a_slow_statement_holds_up_only_its_own_step(world, monkeypatch):
    monkeypatch.setattr(job, "_INBOX_STATEMENT_SECONDS", 0.3)
    notice = world.post()
    world.send()
    with refusing("INSERT", "inbox_bookmark", how="PERFORM pg_sleep(20); RETURN new"):
        world.wait(seconds=10)
        world.poll()
    assert world.status(notice) == "delivered"
    assert "QueryCanceled" in StepFailure.objects.get(step="feeds").cause
    assert sql.fetch("SHOW statement_timeout") == [("0",)]


def test_a_notice_that_cannot_be_purged_keeps_no_other(world):
    retention.set_period(None, None, 1, by=COMMAND_LINE)
    bad, _ = world.post(), world.post()
    world.work(seconds=3)
    world.wait(days=2)
    with refusing("DELETE", "ledger_notice", f"old.id = '{bad}'"):
        minutes_of_work(world, 2)
        assert [notice.id for notice in Notice.objects.all()] == [bad]
        assert_shown(world, "retention")
        with pytest.raises(Refused, match="could not be purged"):
            retention.purge_now()
    assert_clears(world)
    assert not Notice.objects.exists()


def test_one_kind_of_row_that_cannot_be_sealed_keeps_no_other_waiting(world):
    world.post()
    with refusing("INSERT", "evidence_seal", "new.kind = 'notice'"):
        minutes_of_work(world, 2)
        evidence_tasks.seal()
        assert set(UnsealedRows.objects.values_list("kind", flat=True)) == {"notice"}
        assert_shown(world, "sealing")
    assert_clears(world)


def test_seals_that_are_not_copied_show(world, settings, receiver, tmp_path):
    settings.SEALS_FILE = str(tmp_path / "absent" / "seals.jsonl")
    settings.SEALS_URL, settings.SEALS_SECRETS = receiver.url, ["c2VjcmV0"]
    receiver.answer = lambda _: 500
    minutes_of_work(world, 2)
    assert alerts() == {"seal_file", "seal_posting"}
    Path(settings.SEALS_FILE).parent.mkdir()
    receiver.answer = lambda _: 204
    assert_clears(world)


def test_sends_that_cannot_be_noted_in_the_data_folder_still_go_and_show(world, settings, tmp_path):
    settings.LAST_SEND_FILE = settings.SENT_FOLDER = str(tmp_path / "absent" / "name")
    for _ in range(2):
        world.post()
        minutes_of_work(world, 1)
    assert (len(world.sandbox.received()), alerts()) == (2, {"last_send", "send_journal"})


def test_a_feed_that_its_provider_keeps_refusing_shows(world):
    world.sandbox.inject("error-500", on="feed", times=None)
    minutes_of_work(world, 2)
    assert alerts() == {"feed"} and Client().get("/readyz").status_code == 200
    world.sandbox.reset()
    assert_clears(world)


def test_failing_searches_after_a_restore_stop_no_checks(world):
    notice = world.post()
    world.send()
    detection.begin("restore", COMMAND_LINE, lost_from=clock.now())
    world.poll()
    with missing("recovery_lead"):
        minutes_of_work(world, 2)
        assert world.status(notice) == "delivered" and "recovery_search" in alerts()
    assert_clears(world)


def test_an_alert_whose_condition_cannot_be_read_is_not_cleared(world):
    world.use_providers("")
    world.post()
    minutes_of_work(world, 1)
    with missing("ledger_attempt"):
        for _ in range(3):
            world.wait(seconds=61)
            review_alerts()
    raised = {(alert.kind, alert.subject) for alert in services.open_alerts() if not alert.calm_since}
    assert raised == {("no_provider", "email"), ("step_failing", "alert_condition")}


def test_alerts_that_cannot_be_raised_or_passed_on_show_elsewhere(world, receiver):
    receiver.answer = lambda _: 500
    destinations.add_webhook(url=receiver.url, by=COMMAND_LINE)
    destinations.send_test(Destination.objects.get(), by=COMMAND_LINE)
    with refusing("INSERT", "alerts_alert"):
        minutes_of_work(world, 4)
        assert_shown(world, "alert_delivery", is_outside=True)
        assert_shown(world, "alert_review")
    destinations.remove(Destination.objects.get(), by=COMMAND_LINE)
    assert_clears(world)


def test_a_verification_that_fails_is_tried_again_soon(world):
    evidence_tasks.seal()
    with missing("evidence_verification"):
        evidence_tasks.verify()
    world.wait(minutes=5)
    assert failing() == {"verification"}
    assert Schedule.objects.get(name="verify again").func == evidence_tasks.verify.path
    evidence_tasks.verify()
    assert failing() == set()


def test_a_locked_table_holds_up_only_the_step_that_needs_it(world, monkeypatch):
    monkeypatch.setattr(slices.Job, "lock_seconds", 0.05)
    notice, locked, done = world.post(), threading.Event(), threading.Event()
    world.send()

    def hold():
        with transaction.atomic():
            sql.execute("LOCK TABLE inbox_bookmark")
            locked.set()
            done.wait(20)
        connection.close()

    holder = threading.Thread(target=hold)
    holder.start()
    locked.wait()
    for _ in range(2):
        world.wait(seconds=10)
        world.poll()
    done.set()
    holder.join()
    assert (world.status(notice), failing()) == ("delivered", {"feeds"})
    assert sql.fetch("SHOW lock_timeout") == [("0",)]


def test_a_step_that_loses_its_connection_each_time_stops_no_other(world):
    notice = world.post()
    world.send()
    mailings.confirmed(world, mailings.table(mailings.seller(1)))
    with refusing("UPDATE", "mailings_mailing", how="PERFORM pg_terminate_backend(pg_backend_pid())"):
        minutes_of_work(world, 2)
    assert (world.status(notice), failing()) == ("delivered", {"mailing"})


def test_a_job_that_cannot_start_shows_although_its_heart_beats(world, monkeypatch):
    monkeypatch.setattr(send, "function", next)
    for _ in range(2):
        send()
        world.wait(seconds=6)
    assert_shown(world, "job_start")


def test_a_failing_step_backs_off_and_one_slip_is_never_shown(world):
    step, tries = Step("sums", "Doing sums"), []

    def divide(by):
        tries.append(clock.now())
        return 1 / by

    assert step.run(divide, 0) is None and failing() == set()
    world.wait(seconds=1)
    assert step.run(divide, 1) == 1
    world.wait(minutes=3)
    assert failing() == set()
    for _ in range(60):
        step.run(divide, 0)
        world.wait(seconds=1)
    assert len(tries) < 15 and tries[-1] - tries[-2] >= timedelta(seconds=10)


def test_work_goes_on_without_the_table_of_failures(world):
    notice = world.post()
    with missing("work_stepfailure"):
        Step("sums", "Doing sums").run(lambda: 1 / 0)
        world.work(seconds=3)
    assert world.status(notice) == "delivered"
