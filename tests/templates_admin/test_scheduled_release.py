"""A scheduled release is tried again when it falls due."""

from datetime import timedelta

import pytest

from notifications.content import catalogue
from notifications.content.models import Template
from notifications.content.services import releases
from notifications.core import clock
from notifications.ledger import tasks
from notifications.ledger.revisions import alerts, release
from tests.content.documents import approve, document, submitted
from tests.templates_admin.pages import submit
from tests.world import PHONE

PAGE = "/templates/security-alert"
WITH_DUE = {"name": "Reader", "due": "soon"}


@pytest.fixture
def schedule(world):
    """Schedule a revision that needs `due` and an email address."""

    def schedule(override=""):
        contract = {"properties": {"name": {}, "due": {}}, "required": ["name", "due"]}
        revision = approve(world, submitted(world, document(sample=WITH_DUE, contract=contract)))
        at = clock.now() + timedelta(hours=1)
        release.release_revision(revision, at=at, override=override, by=world.person("approver"))

    return schedule


def used_when_due(world):
    """With no worker, and the same once one has put it on the record."""
    world.wait(hours=1)
    before = world.get(world.post(data=WITH_DUE))["revision"]
    tasks.record_releases()
    assert not Template.objects.filter(scheduled__isnull=False).exists()
    assert world.get(world.post(data=WITH_DUE))["revision"] == before
    return int(before.partition("@")[2])


def test_it_is_held_back_if_callers_have_changed_and_people_are_told(world, schedule):
    schedule()
    world.post()
    assert used_when_due(world) == 1
    assert [key for key, _ in alerts.held_back_releases()] == ["security-alert"]
    approver = world.browser("approver")
    assert "Its scheduled release was held back" in approver.get("/approvals/").text
    page = approver.get(f"{PAGE}/").text
    assert "release of revision 2: 1 of the last 1 notices would have been refused." in page
    submit(approver, f"{PAGE}/2/release/", override="The caller has changed.")
    assert Template.objects.get(key="security-alert").released.number == 2
    assert not list(alerts.held_back_releases())


def test_one_that_was_held_back_can_be_called_off(world, schedule):
    schedule()
    world.post()
    world.wait(hours=1)
    assert "It waits for an approver" not in submit(world.browser("approver"), f"{PAGE}/unschedule/").text
    assert not list(alerts.held_back_releases())


@pytest.mark.parametrize(
    ("later", "used"),
    [
        ([], 2),
        ([{}, {"data": WITH_DUE}], 2),
        ([{}, {}, {}], 1),
        ([{"data": WITH_DUE, "email": None, "phone": PHONE}, {"data": WITH_DUE}], 1),
    ],
    ids=["as it was", "the same share", "a larger share", "another field"],
)
def test_it_goes_ahead_only_within_what_the_approver_accepted(world, schedule, later, used):
    world.post()
    world.post(data=WITH_DUE)
    schedule(override="One caller is to be switched off.")
    for request in later:
        world.post(**request)
    assert used_when_due(world) == used


def test_it_goes_ahead_if_nothing_else_is_released(world, schedule):
    schedule()
    world.post()
    in_use = Template.objects.get(key="security-alert").released
    releases.mark_withdrawn(in_use, reason="Wrong.", by=world.person("approver"))
    assert used_when_due(world) == 2


def test_it_is_held_back_if_nothing_can_check_it(world, schedule, monkeypatch):
    schedule()
    monkeypatch.setattr(catalogue, "_release_checks", set())
    assert used_when_due(world) == 1
    assert [key for key, _ in alerts.held_back_releases()] == ["security-alert"]
