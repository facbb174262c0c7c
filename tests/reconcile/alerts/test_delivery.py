import pytest
from django.urls import reverse
from django.utils.module_loading import import_string
from django_q.models import OrmQ
from standardwebhooks import Webhook

from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import SYSTEM
from notifications.ledger.routing import pauses
from notifications.webhooks import tasks as webhook_tasks
from notifications.webhooks.models import Delivery
from reconcile.alerts import destinations, selectors
from reconcile.alerts.models import Destination
from reconcile.alerts.tasks import review_alerts
from tests.receiver import receiving

ON_CALL = "on-call@example.com"


def work(world, **duration):
    world.wait(**duration)
    review_alerts()


def pause(provider="mail"):
    pauses.pause(provider, reason="Trouble", by=SYSTEM)


def add_relay(world, settings):
    relay = f'[relay]\nkind = "smtp"\nhost = "127.0.0.1"\nport = {world.sandbox.smtp_port}\ntls = "none"\n'
    world.use_providers(settings.PROVIDERS_FILE.read_text() + relay)


def test_a_webhook_is_told_once_of_the_start_and_once_of_the_end(world, receiver):
    admin = world.browser("admin")
    secret = admin.post("/alerts/destinations/webhook/", {"url": f" {receiver.url} "}).context["secret"]
    pause()
    for _ in range(3):
        work(world, minutes=2)
    pauses.resume("mail", reason="Over", by=SYSTEM)
    for _ in range(3):
        work(world, minutes=2)
    assert receiver.news == [("alert.raised", "provider_paused"), ("alert.cleared", "provider_paused")]
    body, headers = receiver.requests[0]
    assert receiver.last_path == "/hook?token=hush"
    assert Webhook(secret).verify(body, headers)["data"]["provider"] == "mail"
    assert "hush" not in admin.get("/alerts/").text + str(list(AuditEvent.objects.values()))


def test_a_failing_webhook_is_tried_again_in_order_and_holds_up_no_other(world, receiver):
    with receiving() as other:
        for each in (receiver, other):
            destinations.add_webhook(url=each.url, by=SYSTEM)
        receiver.answer = lambda _: 503
        pause()
        work(world)
        work(world, seconds=1)
        assert len(receiver.requests) == len(other.requests) == 1
        assert "It answered 503." in world.browser("operator").get("/alerts/").text
        pauses.resume("mail", reason="Over", by=SYSTEM)
        work(world)
        receiver.answer = lambda _: 200
        work(world, minutes=2)
    told = [event for event, kind in receiver.news if kind == "provider_paused"]
    assert told == ["alert.raised", "alert.raised", "alert.cleared"]
    assert receiver.requests[0][1]["webhook-id"] == receiver.requests[1][1]["webhook-id"]


def test_a_rotated_secret_signs_beside_the_new_one_for_a_day(world, receiver):
    old = destinations.add_webhook(url=receiver.url, by=SYSTEM)
    [row] = selectors.destination_summaries()
    new = (
        world.browser("admin")
        .post(reverse("rotate-alert-secret", args=[row.destination.id]))
        .context["secret"]
    )
    for hours, signing in ((1, [new, old]), (24, [new])):
        world.wait(hours=hours)
        destinations.send_test(row.destination, by=SYSTEM)
        work(world)
        body, headers = receiver.requests[-1]
        assert len(headers["webhook-signature"].split()) == len(signing)
        assert all(Webhook(secret).verify(body, headers) for secret in signing)


def test_trying_ends_after_a_day(world, receiver):
    destinations.add_webhook(url=receiver.url, by=SYSTEM)
    receiver.answer = lambda _: 404
    pause()
    work(world)
    work(world, hours=25)
    assert Delivery.objects.get().state == "given_up"


def test_who_was_told_outlasts_the_log_of_events(world, receiver):
    destinations.add_webhook(url=receiver.url, by=SYSTEM)
    pause()
    work(world)
    world.wait(days=40)
    webhook_tasks.prune()
    assert Delivery.objects.get().state == "delivered"


def test_mail_avoids_the_paused_provider(world, settings):
    destinations.add_mail(to=ON_CALL, sender="alerts@example.com", by=SYSTEM)
    pause()
    work(world)
    assert Delivery.objects.get().remark.startswith("No mail provider is free")
    add_relay(world, settings)
    work(world, minutes=1)
    [mail] = world.sandbox.received(ON_CALL)
    assert mail.subject == "[Test instance] Alert: “mail” is paused"
    assert Delivery.objects.get().remark == "“relay” took it."


def test_mail_that_may_have_gone_is_not_sent_that_way_again(world):
    destinations.add_mail(to="took-and-dropped@example.com", sender="alerts@example.com", by=SYSTEM)
    pause("text")
    for _ in range(3):
        work(world, minutes=10)
    assert len(world.sandbox.received()) == 1
    assert Delivery.objects.get().state == "unconfirmed"


def test_an_admin_tries_and_removes_a_destination(world, receiver):
    pause()
    work(world)
    admin = world.browser("admin")
    admin.post("/alerts/destinations/webhook/", {"url": receiver.url})
    assert "already go there" in admin.post("/alerts/destinations/webhook/", {"url": receiver.url}).text
    base = f"/alerts/destinations/{Destination.objects.get().id}"
    assert world.browser("operator").post(f"{base}/test/").status_code == 403
    admin.post(f"{base}/test/")
    import_string(OrmQ.objects.last().func())()
    assert [kind for _, kind in receiver.news] == ["provider_paused", "test"]
    admin.post(f"{base}/remove/")
    assert not Destination.objects.exists() and not Delivery.objects.exists()


@pytest.mark.parametrize(
    ("route", "values", "message"),
    [
        ("webhook", {"url": "http://pager.example.com/"}, "Give an https address"),
        ("webhook", {"url": "pager.example.com"}, "Give an https address"),
        ("webhook", {"url": "https://user:word@pager.example.com"}, "Give an https address"),
        ("webhook", {"url": "https://pager.example.com/?a=b\nc"}, "Give an https address"),
        ("mail", {"to": "on-call", "sender": ON_CALL}, "@"),
        ("mail", {"to": "on-call@elsewhere.org", "sender": ON_CALL}, "allow-list"),
    ],
)
def test_a_destination_that_cannot_work_is_refused(world, route, values, message):
    form = world.browser("admin").post(f"/alerts/destinations/{route}/", values).context["form"]
    assert message in form.errors[next(iter(values))][0]
    assert not Destination.objects.exists()
