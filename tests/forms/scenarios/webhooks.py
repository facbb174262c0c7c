"""Webhook endpoints, the destinations of alerts, and recovery."""

from datetime import timedelta

from django.test import override_settings

from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.webhooks import guard, services
from notifications.webhooks.models import Delivery
from reconcile.alerts import destinations
from reconcile.alerts.models import Destination
from reconcile.recovery import detection
from reconcile.recovery.services import declare
from tests.forms.support import Scenario, scenario
from tests.receiver import receiving
from tests.webhooks.helpers import add, deliver, happen


def receiver_url(world):
    world._stack.enter_context(override_settings(WEBHOOK_NETWORKS=guard.LOOPBACK))
    return world._stack.enter_context(receiving()).url


def endpoint_page(world, *, delivered=False):
    endpoint, _ = add(receiver_url(world))
    if delivered:
        happen()
        deliver()
    return endpoint.id, f"/webhooks/{endpoint.id}/"


def destination_page(world):
    destinations.add_webhook(url=receiver_url(world), by=SYSTEM)
    return f"/alerts/destinations/{Destination.objects.get().id}/"


@scenario("add-webhook")
def add_endpoint(world):
    return Scenario("admin", "/webhooks/new/", "Add endpoint", {"name": "A", "url": receiver_url(world)})


@scenario("edit-webhook")
def edit_endpoint(world):
    return Scenario("admin", f"{endpoint_page(world)[1]}edit/", "Save", {"name": "Payouts"})


@scenario("disable-webhook")
def disable_endpoint(world):
    return Scenario("admin", f"{endpoint_page(world)[1]}disable/", "Disable")


@scenario("enable-webhook")
def enable_endpoint(world):
    pk, page = endpoint_page(world)
    services.disable(pk, by=SYSTEM)
    return Scenario("admin", f"{page}enable/", "Enable")


@scenario("remove-webhook")
def remove_endpoint(world):
    return Scenario("admin", f"{endpoint_page(world)[1]}remove/", "Remove")


@scenario("rotate-webhook-secret")
def rotate_endpoint_secret(world):
    return Scenario("admin", f"{endpoint_page(world)[1]}rotate/", "Rotate")


@scenario("test-webhook")
def send_test_event(world):
    return Scenario("admin", endpoint_page(world)[1], "Send a test", never_stale="It only sends a test.")


@scenario("replay-webhook")
def replay_period(world):
    _, page = endpoint_page(world, delivered=True)
    return Scenario("admin", f"{page}replay/", "Replay", {"since": "2020-01-01 00:00"})


@scenario("stop-webhook-replay")
def stop_replay(world):
    pk, page = endpoint_page(world, delivered=True)
    services.replay_range(pk, since=clock.now() - timedelta(days=1), until=None, only_failed=False, by=SYSTEM)
    return Scenario("admin", page, "Stop the replay")


@scenario("replay-webhook-delivery")
def replay_delivery(world):
    endpoint_page(world, delivered=True)
    return Scenario("admin", f"/webhooks/deliveries/{Delivery.objects.get().id}/", "Replay")


@scenario("add-alert-webhook")
def add_alert_webhook(world):
    return Scenario("admin", "/alerts/destinations/webhook/", "Add webhook", {"url": receiver_url(world)})


@scenario("add-alert-mail")
def add_alert_mail(world):
    fields = {"to": "on-call@example.com", "sender": "alerts@example.com"}
    return Scenario("admin", "/alerts/destinations/mail/", "Add address", fields)


@scenario("test-alert-destination")
def send_test_alert(world):
    destination_page(world)
    return Scenario("admin", "/alerts/", "Send a test", never_stale="It only sends a test.")


@scenario("rotate-alert-secret")
def rotate_alert_secret(world):
    return Scenario("admin", f"{destination_page(world)}rotate/", "Rotate")


@scenario("remove-alert-destination")
def remove_alert_destination(world):
    return Scenario("admin", f"{destination_page(world)}remove/", "Remove")


@scenario("resume-after-restore")
def resume_after_restore(world):
    declare(clock.now(), by=SYSTEM)
    page = f"/recovery/{detection.latest().id}/resume/"
    return Scenario("operator", page, "Resume sending", {"understood": "on", "reason": "Checked"})
