import pytest

from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.models import EncryptedRecord
from notifications.webhooks import credentials
from notifications.webhooks.models import Delivery, Endpoint
from tests.forms.support import PageForm
from tests.receiver import receiving
from tests.webhooks.helpers import add, deliver, happen


def test_a_private_address_and_a_taken_name_are_refused(world, receiver, settings):
    admin, form = world.browser("admin"), {"name": "billing", "url": receiver.url, "types": ["case.opened"]}
    add(receiver.url)
    assert "Another endpoint has this name." in admin.post("/webhooks/new/", form).text
    settings.WEBHOOK_NETWORKS = []
    assert "NOTICELEDGER_WEBHOOK_NETWORKS" in admin.post("/webhooks/new/", {**form, "name": "Other"}).text
    assert Endpoint.objects.count() == 1


def test_editing_moves_it_and_removing_destroys_its_secret(world, receiver):
    admin, (endpoint, secret) = world.browser("admin"), add(receiver.url)
    here = f"/webhooks/{endpoint.id}/"
    with receiving() as moved:
        admin.post(f"{here}edit/", {"name": "<b>{0}", "url": moved.url, "types": ["suppression.added"]})
        admin.post(f"{here}edit/", {"name": "<b>{0}", "url": "", "types": ["suppression.added"]})
        made = happen()
        deliver()
        assert (moved.subjects, receiver.requests) == (made, [])
    shown = "".join(admin.get(path).text for path in ("/webhooks/", here, f"{here}edit/", f"{here}remove/"))
    shown += str(list(AuditEvent.objects.values_list("detail")))
    assert "&lt;b&gt;{0}" in shown and "hush" not in shown and secret not in shown
    admin.post(f"{here}remove/")
    assert not EncryptedRecord.objects.filter(id=endpoint.id).exists()
    assert admin.get(here).status_code == 404


def test_a_repeated_or_stale_rotation_keeps_the_secret_in_use_signing(world, receiver):
    admin, (endpoint, in_use) = world.browser("admin"), add(receiver.url)
    form, other_tab = (PageForm.open(admin, f"/webhooks/{endpoint.id}/rotate/", "Rotate") for _ in range(2))
    new = form.submit().context["secret"]
    assert new in form.submit().text
    assert "Nothing was done" in other_tab.submit().text
    assert credentials.target(credentials.read(endpoint.id), []).secrets == [new, in_use]


def test_an_operator_reads_and_filters_the_log_and_changes_nothing(world, receiver):
    operator, (endpoint, _) = world.browser("operator"), add(receiver.url)
    here = f"/webhooks/{endpoint.id}/"
    bad, good = happen(2)
    receiver.answer = lambda event: 500 if event["data"]["suppression_id"] == bad else 204
    deliver()
    for query in ({"state": "retrying"}, {"subject": bad}):
        found = operator.get(here, query).text
        assert bad in found and good not in found
    assert "Give the whole id" in operator.get(here, {"subject": "x"}).text
    assert operator.post(f"/webhooks/deliveries/{Delivery.objects.first().id}/replay/").status_code == 403
    assert operator.post(f"{here}test/").status_code == 403


@pytest.mark.parametrize(
    ("period", "message"),
    [
        ({"since": "2020-01-02T00:00", "until": "2020-01-01T00:00"}, "The end must be after the start."),
        ({"since": "0001-01-01T00:00", "until": "9999-12-31T23:59"}, "no event"),
        ({"since": "2020-01-01T00:00", "only_failed": "on"}, "has failed"),
    ],
)
def test_a_replay_of_nothing_says_why(world, receiver, period, message):
    endpoint, _ = add(receiver.url)
    assert message in world.browser("admin").post(f"/webhooks/{endpoint.id}/replay/", period).text
