import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import SYSTEM
from notifications.core.errors import Refused
from notifications.webhooks import event_types, feed, outbox, rounds, selectors, services, tasks
from notifications.webhooks.client import PostResult
from notifications.webhooks.job import AT_ONCE, WebhookJob
from notifications.webhooks.models import Delivery, Endpoint
from reconcile.alerts import services as alerts_services
from reconcile.job import Reconciler
from tests.api import manual
from tests.instance import free_port
from tests.receiver import receiving
from tests.threads import in_parallel
from tests.waiting import eventually, listens
from tests.webhooks.helpers import add, deliver, happen, turn
from tests.world import run_job


@pytest.fixture
def wait(db):
    with ExitStack() as stack:
        yield lambda **duration: stack.enter_context(clock.shifted(timedelta(**duration)))


def states():
    return sorted(Delivery.objects.values_list("state", flat=True))


def test_the_worker_posts_what_the_feed_gives_signed(world, receiver):
    _, secret = add(receiver.url)
    world.post()
    world.work(seconds=5)
    world.poll()
    [(body, headers)] = receiver.requests
    event = Webhook(secret).verify(body, headers)
    assert [event] == world.api.get("/api/v1/events").json()["items"]
    assert headers["webhook-id"] == event["id"]


def test_an_endpoint_gets_its_types_from_when_it_was_added(db, receiver):
    happen(1, event_types.SUPPRESSION_LIFTED)
    add(receiver.url, types=[event_types.SUPPRESSION_LIFTED])
    happen(3)
    wanted = happen(2, event_types.SUPPRESSION_LIFTED)
    happen(3)
    deliver()
    assert receiver.subjects == sorted(wanted)
    assert selectors.waiting_since(Endpoint.objects.get()) is None


def test_one_refused_event_backs_off_and_is_given_up_while_others_go_on(wait, receiver):
    endpoint, _ = add(receiver.url)
    bad, _ = happen(2)
    receiver.answer = lambda event: 500 if event["data"]["suppression_id"] == bad else 204
    waits = []
    for _ in range(5):
        deliver()
        due_in = Delivery.objects.get(subject_id=bad).due_at - clock.now()
        waits.append(due_in.total_seconds())
        deliver()
        wait(seconds=waits[-1] + 1)
    assert receiver.subjects.count(bad) == 5
    assert waits[0] <= 5 and waits[4] > 30
    wait(hours=4)
    happen()
    deliver()
    assert states() == ["delivered", "delivered", "retrying"]
    assert selectors.trouble(Endpoint.objects.get(id=endpoint.id), clock.now())
    wait(days=3)
    deliver()
    assert states() == ["delivered", "delivered", "given_up"]
    assert len({h["webhook-id"] for body, h in receiver.requests if bad.encode() in body}) == 1


def test_a_dead_endpoint_stores_no_backlog_raises_an_alert_and_catches_up(world, receiver):
    add(receiver.url)
    receiver.answer = lambda _: 503
    made = happen(600)
    deliver()
    at_first = len(receiver.requests)
    assert at_first <= 2 * AT_ONCE
    for _ in range(4):
        world.wait(minutes=6)
        deliver()
    assert len(receiver.requests) == Delivery.objects.count() == at_first + 4
    alerts_services.review()
    [alert] = alerts_services.open_alerts()
    assert alert.title == "Events are not reaching “Billing”" and "It answered 503." in alert.summary
    receiver.answer, receiver.requests = lambda _: 204, []
    world.wait(minutes=6)
    deliver()
    assert receiver.subjects == sorted(made)
    for _ in range(2):
        alerts_services.review()
        world.wait(minutes=1)
    assert alerts_services.open_alerts() == []


def test_an_endpoint_that_hangs_holds_up_neither_another_nor_polling(world, receiver):
    released = threading.Event()
    receiver.answer = lambda _: released.wait(30) and 204
    with receiving() as quick, closing(WebhookJob()) as job:
        add(receiver.url, "Slow")
        add(quick.url, "Quick")
        happen(100)
        notice = world.post()
        world.send()
        world.wait(seconds=5)
        turn(job)
        run_job(Reconciler)
        eventually(lambda: turn(job) or len(quick.requests) == 101)
        assert world.status(notice) == "delivered"
        assert len(receiver.requests) <= AT_ONCE
        released.set()


def test_several_workers_deliver_each_event_once(db, receiver):
    add(receiver.url)

    def work():
        made = []
        for _ in range(10):
            made += happen(20)
            deliver()
        return made

    made = [each for own in in_parallel(*[work] * 3) for each in own]
    deliver()
    assert receiver.subjects == sorted(made)


def test_a_dead_workers_round_is_taken_over_and_its_late_record_changes_nothing(wait, receiver):
    add(receiver.url)
    made = happen(3)
    feed.publish()
    [lost] = rounds.claim({}, 100, [])
    deliver()
    assert receiver.requests == []
    wait(seconds=outbox.LEASE.duration.total_seconds())
    deliver()
    assert receiver.subjects == sorted(made)
    lost.posts[0].result = PostResult(500)
    rounds.record(lost)
    assert states() == ["delivered"] * 3


def test_a_shutdown_keeps_what_was_delivered(wait, receiver):
    add(receiver.url)
    hanging, *others = happen(5)
    released = threading.Event()
    receiver.answer = lambda e: (e["data"]["suppression_id"] != hanging or released.wait(30)) and 204
    with closing(WebhookJob()) as deliverer:
        turn(deliverer)
        [under_way] = deliverer._under_way.values()
        eventually(lambda: sum(bool(post.result and post.result.ok) for post in under_way.posts) == 4)
    released.set()
    wait(seconds=6)
    deliver()
    assert [receiver.subjects.count(each) for each in others] == [1] * 4
    assert states() == ["delivered"] * 5


def test_retry_after_is_heeded(wait, receiver):
    add(receiver.url)
    receiver.answer, receiver.headers = lambda _: 429, {"Retry-After": "600"}
    happen()
    deliver()
    wait(minutes=9)
    deliver()
    assert len(receiver.requests) == 1
    wait(minutes=2)
    deliver()
    assert len(receiver.requests) == 2


def test_gone_disables_and_enabling_goes_on_or_skips(wait, receiver):
    endpoint, _ = add(receiver.url)
    receiver.answer = lambda _: 410
    made = happen()
    deliver()
    assert "410" in selectors.trouble(Endpoint.objects.get(), clock.now())
    receiver.answer, receiver.requests = lambda _: 204, []
    made += happen()
    wait(hours=1)
    deliver()
    assert receiver.requests == []
    services.enable(endpoint.id, by=SYSTEM)
    deliver()
    services.disable(endpoint.id, by=SYSTEM)
    happen()
    services.enable(endpoint.id, skip=True, by=SYSTEM)
    deliver()
    assert receiver.subjects == sorted(made)


def test_events_lost_to_retention_are_put_on_the_record(wait, receiver):
    endpoint, _ = add(receiver.url)
    receiver.answer = lambda _: 500
    happen()
    deliver()
    services.disable(endpoint.id, by=SYSTEM)
    happen()
    feed.publish()
    wait(days=31)
    tasks.prune()
    assert not Delivery.objects.exists()
    services.enable(endpoint.id, by=SYSTEM)
    deliver()
    assert len(receiver.requests) == 1
    assert AuditEvent.objects.filter(action="webhook.missed_events").count() == 1


def test_a_period_is_replayed_also_from_before_the_endpoint(wait, receiver):
    def published(count):
        made = happen(count)
        feed.publish()
        wait(hours=1)
        return made

    published(2)
    since = clock.now()
    period = published(300)
    endpoint, _ = add(receiver.url)
    period += published(2)
    until = clock.now()
    published(2)
    deliver()
    receiver.requests = []
    services.replay_range(endpoint.id, since=since, until=until, only_failed=False, by=SYSTEM)
    with pytest.raises(Refused, match="under way"):
        services.replay_range(endpoint.id, since=since, until=None, only_failed=False, by=SYSTEM)
    new = happen()
    deliver()
    assert receiver.subjects == sorted(period + new)
    assert not Endpoint.objects.get().replaying


def test_only_the_failed_are_replayed(wait, receiver):
    endpoint, _ = add(receiver.url)
    since = clock.now()
    bad, _ = happen(2)
    receiver.answer = lambda event: 500 if event["data"]["suppression_id"] == bad else 204
    deliver()
    wait(days=4)
    deliver()
    receiver.answer, receiver.requests = lambda _: 204, []
    services.replay_range(endpoint.id, since=since, until=None, only_failed=True, by=SYSTEM)
    deliver()
    assert (receiver.subjects, states()) == ([bad], ["delivered"] * 2)


@pytest.mark.parametrize("overlap", [True, False])
def test_the_old_secret_signs_for_a_day_unless_it_leaked(wait, receiver, overlap):
    def verifies(secret):
        happen()
        deliver()
        try:
            return bool(Webhook(secret).verify(*receiver.requests[-1]))
        except WebhookVerificationError:
            return False

    endpoint, old = add(receiver.url)
    new = services.rotate_secret(endpoint.id, overlap=overlap, by=SYSTEM)
    assert (verifies(old), verifies(new)) == (overlap, True)
    wait(hours=25)
    assert (verifies(old), verifies(new)) == (False, True)


def test_the_receiver_in_the_docs_keeps_the_latest_status_and_refuses_another_secret(world, tmp_path):
    port = free_port()
    endpoint, secret = add(f"http://127.0.0.1:{port}/")
    (tmp_path / "receiver.py").write_text(manual.code_in("docs/api-examples.md")["A webhook receiver"][1])
    environment = {**os.environ, "WEBHOOK_SECRET": secret}
    with subprocess.Popen(
        [sys.executable, "receiver.py", str(port)], cwd=tmp_path, env=environment
    ) as example:
        try:
            eventually(lambda: listens(port))
            world.release("deadline", deliver_within="1s", poll_after=["60s"])
            notice = world.post(template="deadline")
            world.work(seconds=5)
            world.work(seconds=90)
            deliver()
            services.replay(Delivery.objects.get(type="notice.review_required"), by=SYSTEM)
            deliver()
            assert states() == ["delivered"] * 4
            services.rotate_secret(endpoint.id, overlap=False, by=SYSTEM)
            assert services.send_test(endpoint, by=SYSTEM).status == 401
        finally:
            example.terminate()
    with closing(sqlite3.connect(tmp_path / "notices.db")) as kept:
        assert kept.execute("SELECT id, status FROM notice").fetchall() == [(str(notice), "delivered")]
