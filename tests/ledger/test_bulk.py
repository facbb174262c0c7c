"""Acting on notices that have no case yet, one at a time and from a filtered list."""

from zoneinfo import ZoneInfo

import pytest

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.jobs.models import LongJob
from notifications.ledger import bulk
from tests.evidence.conftest import assert_intact, command, own_keys  # noqa: F401
from tests.long_jobs import run_long_jobs

UNKNOWN = "dropped-first@example.com"


def confirm(browser, url, as_of):
    browser.post(url, {"reason": "The outage.", "as_of": as_of.isoformat()})
    run_long_jobs()
    return LongJob.objects.latest("id").summary


def test_a_list_is_cancelled_as_it_was_previewed(world, monkeypatch):
    monkeypatch.setattr(bulk, "STEP", 2)
    world.release("news")
    gone = world.post(template="news")
    world.send()
    waiting, other = [world.post(template="news") for _ in range(3)], world.post()
    operator, url = world.browser("operator"), "/notices/cancel/?template=news"
    assert url in operator.get("/notices/?template=news").text
    assert "Cancel 3 notices waiting to be sent" in operator.get(url).text
    as_of, later = clock.now(), world.post(template="news")
    assert operator.post(url, {"as_of": as_of.isoformat()}).status_code == 200
    assert confirm(operator, url, as_of) == "Cancelled: 3 of 3."
    assert {world.status(notice) for notice in waiting} == {"cancelled"}
    assert {world.status(notice) for notice in (gone, other, later)} == {"pending"}
    assert AuditEvent.objects.filter(action="notice.cancelled", has_note=True).count() == 3
    assert "No notice on this list" in operator.get("/notices/cancel/?template=misspelt").text


# At any hour, one of the two is on another day than UTC.
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_the_job_reads_the_filters_days_in_the_zone_of_the_preview(world, zone):
    Person.objects.filter(pk=world.person("operator").pk).update(time_zone=zone)
    notice, day = world.post(), clock.now().astimezone(ZoneInfo(zone)).date()
    url = f"/notices/cancel/?since={day}&until={day}"
    assert confirm(world.browser("operator"), url, clock.now()) == "Cancelled: 1 of 1."
    assert world.status(notice) == "cancelled"


def test_a_case_opened_early_takes_the_place_of_the_policys_resend(world, assert_intact):  # noqa: F811
    world.release("news", on_unknown="resend", poll_after=["1 min"], watch_after=[])
    referred, left = (world.post(UNKNOWN, template="news") for _ in range(2))
    world.send()
    operator = world.browser("operator")
    assert f"/notices/{referred}/review/" in operator.get(f"/notices/{referred}/").text
    page = operator.post(f"/notices/{referred}/review/", {"reason": "They rang."}, follow=True)
    assert "They rang." in page.text
    assert "already has a case" in operator.post(f"/notices/{referred}/review/", {"reason": "Again."}).text
    world.work(1, minutes=2)
    assert (world.causes(referred), len(world.states(referred))) == (["referred"], 1)
    assert len(world.states(left)) == 2
    assert_intact()


def test_a_list_is_referred_and_evidence_still_closes_its_cases(world):
    found, queued = world.post("took-and-dropped@example.com"), world.post(send_at=world.later(days=1))
    world.send()
    assert confirm(world.browser("operator"), "/notices/review/", clock.now()) == "Cases opened: 1 of 1."
    assert (world.causes(found), world.causes(queued)) == (["referred"], [])
    world.work(3, minutes=1)
    assert world.status(found) == "delivered"
