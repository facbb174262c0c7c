"""Each alert is raised by its condition and by nothing less, and clears when that ends."""

from pathlib import Path

from django.db import transaction

from notifications.content.models import Template
from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Source, State
from notifications.core.ids import new_id
from notifications.evidence.models import Verification
from notifications.jobs.models import JobLease
from notifications.ledger import models, provider_registry
from notifications.ledger.findings import record_findings
from notifications.ledger.routing import pauses
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.sending import dispatch
from notifications.ledger.stats import tallies
from notifications.ledger.stats.enums import Measure
from notifications.mailings import services
from notifications.providers.base import Report
from reconcile.alerts import services as alerts_services
from reconcile.alerts.checks import CHECKS
from reconcile.alerts.kinds import Kind
from reconcile.alerts.models import Alert
from reconcile.alerts.tasks import review_alerts
from tests.mailings.support import confirmed, feed, seller, table
from tests.threads import in_parallel
from tests.world import PHONE


def raised():
    review_alerts()
    return {(alert.kind, alert.subject) for alert in alerts_services.open_alerts()}


def after_calm(world):
    raised()
    world.wait(seconds=61)
    return raised()


def post(world, count, fault="reader", **more):
    notices = [world.request(f"n{n}+{fault}@example.com", **more) for n in range(count)]
    return world.call("notices/batch", {"notices": notices})


def report(state, source=Source.POLL):
    attempts = models.Attempt.objects.exclude(sent_at=None)
    record_findings([Finding(a.notice_id, a.id, source, [Report(state=state)]) for a in attempts])


def tally(**counts):
    start = tallies.start_of(clock.now())
    tallies.append(
        {(Measure.TRANSITION, start, 0, "email", "mail", state): n for state, n in counts.items()}, {}
    )


def test_a_mailing_that_pauses_itself_raises_an_alert_until_a_person_acts(world):
    bouncing = confirmed(world, table(*(seller(n, f"hard-bounce+{n}@example.com") for n in range(12))))
    by_hand = confirmed(world, table(seller(1)))
    services.pause(by_hand.id, reason="Checking.", by=SYSTEM)
    services.set_pace(bouncing.id, None, by=SYSTEM)
    feed()
    world.send()
    report(State.PERMANENT_FAILURE)
    confirmed(world, table(seller(20)), bouncing)
    world.wait(seconds=3)
    feed()
    assert {subject for kind, subject in raised() if kind == "mailing_paused"} == {str(bouncing.id)}
    assert "too many notices bounced" in Alert.objects.get(kind="mailing_paused").summary
    services.resume(bouncing.id, reason="Mended.", by=SYSTEM)
    assert ("mailing_paused", str(bouncing.id)) not in after_calm(world)


def test_a_healthy_instance_raises_nothing(world):
    post(world, 30)
    post(world, 1, "hard-bounce")
    world.work(3, minutes=10)
    assert raised() == set()


def test_a_pause_raises_one_alert_however_many_workers_look(world):
    post(world, 5, "bad-credentials")
    world.send()
    in_parallel(*[review_alerts] * 8)
    [alert] = Alert.objects.all()
    assert (alert.kind, alert.subject) == ("provider_paused", "mail")
    assert "refused our account" in world.browser("operator").get("/dashboard/").text
    pauses.resume("mail", reason="New token", by=SYSTEM)
    assert after_calm(world) == {("sends_failing", "mail")}
    assert alert.title in world.browser("auditor").get("/alerts/").text


def test_an_automatic_pause_between_two_looks_is_not_missed(world):
    world.sandbox.inject("bad-credentials")
    post(world, 1)
    world.work(1, seconds=31)
    assert raised() == {("provider_paused", "mail")}
    assert "answered a probe" in Alert.objects.get().summary
    assert after_calm(world) == raised() == set()


def test_a_condition_that_flickers_is_one_alert_and_one_that_returns_is_another(world):
    for calm_seconds in (30, 61, 0):
        pauses.pause("mail", reason="Trouble", by=SYSTEM)
        raised()
        pauses.resume("mail", reason="Over", by=SYSTEM)
        raised()
        world.wait(seconds=calm_seconds)
        raised()
    assert Alert.objects.count() == 2


def test_timeouts_raise_stuck_and_then_exhausted_but_never_a_failure(world):
    world.provider_options("timeout = 1")
    world.release("slow")
    post(world, 30, "dropped-first", template="slow")
    dispatch.claim(provider_registry.providers()["mail"], 30)
    assert raised() == set()
    world.wait(minutes=11)
    assert raised() == {("stuck", "mail")}
    world.poll()
    assert set(models.Observation.objects.values_list("answer", flat=True)) == {"timed_out"}
    world.work(4, minutes=31)
    assert after_calm(world) == {("budgets_exhausted", "mail")}
    report(State.DELIVERED)
    assert after_calm(world) == set()
    assert set(Alert.objects.values_list("kind", flat=True)) == {"stuck", "budgets_exhausted"}


def test_a_pause_explains_the_attempts_that_are_stuck_behind_it(world):
    post(world, 50, "dropped-first")
    world.send()
    world.wait(minutes=11)
    assert raised() == {("provider_paused", "mail")}


def test_missing_receipts_that_the_policy_settles_wake_nobody(world):
    world.release("quiet", poll_after=["2 s"], watch_after=[])
    post(world, 5, "no-receipt", template="quiet")
    world.work(2, minutes=11)
    assert set(models.Notice.objects.values_list("status", flat=True)) == {"accepted"}
    assert raised() == set()


def test_a_run_of_bounces_is_a_rise(world):
    post(world, 12, "hard-bounce")
    post(world, 12)
    world.work(1, seconds=3)
    assert raised() == {("permanent_failures_rose", "mail")}
    alert = Alert.objects.get()
    assert alert.summary == "12 notices failed for good: 50% of 24 recent attempts."
    assert len(world.browser("operator").get(alert.path).context["rows"]) == 12
    world.wait(minutes=21)
    assert after_calm(world) == set()


def test_failures_are_judged_against_the_day_before(world):
    tally(sending=10_000, delivered=9000, permanent_failure=1000)
    world.wait(hours=1)
    tally(sending=1000, delivered=850, permanent_failure=150)
    assert raised() == set()
    world.wait(hours=1)
    tally(sending=1000, delivered=600, permanent_failure=400)
    assert raised() == {("permanent_failures_rose", "mail")}
    world.wait(hours=1)
    tally(sending=1000, delivered=1000)
    assert after_calm(world) == {("permanent_failures_stopped", "mail")}


def test_a_webhook_is_silent_only_while_messages_go_unannounced(world, settings):
    settings.PUBLIC_URL = "https://notices.example.com"
    world.use_providers(
        settings.PROVIDERS_FILE.read_text().replace("[text]", 'webhook_secret = "' + "s" * 32 + '"\n[text]')
    )
    post(world, 20)
    world.work(1, seconds=3)
    assert raised() == set()
    world.wait(minutes=21)
    assert raised() == {("silent_webhook", "mail")}
    report(State.DELIVERED, Source.WEBHOOK)
    world.wait(hours=5)
    assert after_calm(world) == set()


def test_a_missed_deadline_lasts_until_its_case_is_resolved(world):
    world.release("timely", deliver_within="5 min")
    post(world, 1, "no-receipt", template="timely")
    world.work(1, minutes=6)
    assert raised() == {("deadline_missed", "")}
    report(State.DELIVERED)
    assert after_calm(world) == set()


def test_a_day_of_waiting_for_a_provider(world):
    world.use_providers("")
    post(world, 1)
    world.work(1, hours=25)
    assert raised() == {("overdue", ""), ("no_provider", "email")}


def test_a_burst_of_refusals(world):
    post(world, 49, template="none")
    assert raised() == set()
    post(world, 1, template="none")
    assert raised() == {("intake_refused", "")}
    world.wait(minutes=11)
    assert after_calm(world) == set()


def test_a_template_that_was_changed_in_the_database(world):
    with transaction.atomic():
        sql.execute("SET LOCAL session_replication_role = replica")
        sql.execute("UPDATE content_template SET key = 'no slug' WHERE key = 'login-code'")
    assert ("template_altered", "no slug") in raised()
    assert "was changed in the database" in world.browser("operator").get("/alerts/").text


def test_a_failed_verification_and_a_stalled_job(world):
    now = clock.now()
    JobLease.objects.create(job="send", worker_id=new_id(now), lease_until=now, last_beat=now)
    Verification.objects.create(id=new_id(now), at=now, seals=1, rows=1, problem_count=1, problems=[])
    assert raised() == {("verification_failed", "")}
    world.wait(seconds=61)
    assert raised() == {("verification_failed", ""), ("job_stalled", "send")}


def test_a_day_under_a_pause_is_one_alert(world):
    pauses.pause(Template.objects.get(key="security-alert"), reason="Checking", by=SYSTEM)
    post(world, 3)
    world.wait(hours=23)
    assert raised() == set()
    world.wait(hours=2)
    assert raised() == {("overdue", "")}
    assert len(world.browser("operator").get(Alert.objects.get().path).context["rows"]) == 3


def test_a_reply_that_may_ask_to_stop(world):
    world.sandbox.reply(PHONE, "Who is this?")
    world.poll()
    assert raised() == {("replies_waiting", "")}
    assert Alert.objects.get().summary == "1 reply waits for a person."
    assert world.browser("operator").get(Alert.objects.get().path).status_code == 200


def test_every_kind_is_looked_for_and_is_in_the_runbook():
    runbook, kinds = (Path(__file__).parents[3] / "docs/runbook.md").read_text(), set(Kind) - {Kind.TEST}
    assert {kind for finder in CHECKS for kind in finder.kinds} == kinds
    assert [kind for kind in kinds if f"| `{kind}` |" not in runbook] == []
