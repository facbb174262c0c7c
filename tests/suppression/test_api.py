import pytest
from django.db import IntegrityError

from notifications.core.audit.models import AuditEvent
from notifications.suppression.models import Suppression
from tests.world import EMAIL, PHONE

WISH = {"address": EMAIL, "reason": "complaint", "note": "Told us by phone"}


def test_add_lift_and_add_again_leave_a_history(world):
    first, repeat = (
        world.call("suppressions", WISH),
        world.call("suppressions", {**WISH, "address": EMAIL.upper()}),
    )
    assert (first.status_code, repeat.status_code, repeat.json()["id"]) == (201, 200, first.json()["id"])
    assert world.status(world.post()) == "suppressed"
    path = f"suppressions/{first.json()['id']}"
    assert "may still block" in world.call(f"{path}/lift", {"note": "Asked"}).json()["warning"]
    assert world.call(f"{path}/lift", {"note": "Asked"}).status_code == 409
    assert world.status(world.post()) == "pending"
    assert world.api.get(f"/api/v1/{path}").json()["lift_note"] == "Asked"
    assert world.call("suppressions", WISH).status_code == 201
    history = world.call("suppressions/search", {"address": EMAIL}).json()["items"]
    assert [(item["note"], item["lift_note"]) for item in history] == [
        (WISH["note"], None),
        (WISH["note"], "Asked"),
    ]
    assert AuditEvent.objects.filter(action="suppression.added", has_note=True).count() == 2
    with pytest.raises(IntegrityError):
        Suppression.objects.filter(id=first.json()["id"]).update(lifted_at=None, lifted_by="")


@pytest.mark.parametrize(
    ("field", "value"), [("address", "x@"), ("reason", "mailbox_full"), ("note", " "), ("scope", "some")]
)
def test_a_bad_field_is_named(world, field, value):
    response = world.call("suppressions", {**WISH, field: value})
    assert (response.status_code, response.json()["errors"][0]["field"]) == (422, field)


def test_batches(world):
    items = [WISH, {**WISH, "address": "x@"}, {**WISH, "address": PHONE, "reason": "opt_out"}, WISH]
    results = world.call("suppressions/batch", {"suppressions": items}).json()["results"]
    assert [result["code"] for result in results] == [201, 422, 201, 200]
    lifted = world.call(
        "suppressions/lift", {"addresses": [EMAIL, PHONE], "reason": "complaint", "note": "Asked"}
    )
    assert lifted.json()["lifted"] == [results[0]["suppression"]["id"]]
    assert [item["address"] for item in world.api.get("/api/v1/suppressions").json()["items"]] == [PHONE]
    assert world.call("suppressions/lift", {"note": "Everything"}).status_code == 422
