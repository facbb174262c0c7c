from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from notifications.core import clock
from notifications.core.ids import new_id
from notifications.webhooks import credentials
from notifications.webhooks.models import Delivery
from reconcile.alerts import tasks


def test_what_the_first_release_had_queued_is_delivered_in_order_under_its_ids(world, receiver):
    first_release, now = ("alerts", "0001_initial"), clock.now()
    executor = MigrationExecutor(connection)
    try:
        executor.migrate([first_release])
        model = executor.loader.project_state(first_release).apps.get_model
        alert = model("alerts.Alert").objects.create(id=new_id(now), kind="overdue", raised_at=now)
        destination = model("alerts.Destination").objects.create(id=new_id(now), route="webhook", free_at=now)
        _, *waiting = (
            model("alerts.Dispatch").objects.create(
                id=new_id(now), alert=alert, destination=destination, at=now, summary="Late.", **columns
            )
            for columns in (
                {"event": "raised", "outcome": "accepted", "remark": "It answered 200."},
                {"event": "raised", "remark": "It answered 503."},
                {"event": "cleared"},
            )
        )
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes("alerts"))
    credentials.write(
        destination.id, {"name": "pager", "url": receiver.url, "secret": credentials.new_secret()}
    )
    assert "It answered 503." in world.browser("operator").get(f"/alerts/{alert.id}/").text
    tasks.deliver_alerts()
    assert receiver.news == [("alert.raised", "overdue"), ("alert.cleared", "overdue")]
    assert [headers["webhook-id"] for _, headers in receiver.requests] == [each.id.hex for each in waiting]
    assert receiver.events[0]["data"]["summary"] == "Late."
    assert set(Delivery.objects.values_list("state", flat=True)) == {"delivered"}
