import csv
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection

from notifications.accounts.models import Person
from notifications.content.models import Template
from notifications.content.services import releases
from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.ledger.models import Notice
from notifications.ledger.revisions import withdrawal
from tests.content.documents import approve, document, submitted
from tests.templates_admin.pages import form_values, submit
from tests.waiting import eventually

ALERT = "/templates/security-alert"


def released(key="security-alert"):
    return Template.objects.get(key=key).released


@pytest.mark.parametrize("why", ["data.due", "revision", "to.email"])
def test_a_release_that_would_break_callers_needs_a_recorded_override(world, approver, why):
    world.post(
        **{
            "revision": {"revision": "security-alert@1"},
            "to.email": {"email": None, "phone": "+12025550100"},
        }.get(why, {})
    )
    contract = {"properties": {"name": {}, "due": {}}, "required": ["due"] if why == "data.due" else []}
    approve(world, submitted(world, document(sample={"name": "a", "due": "b"}, contract=contract)))
    refused = submit(approver, f"{ALERT}/2/release/")
    assert "1 of the last 1 notices would have been refused" in refused.text
    assert f"<li><code>{why}: " in refused.text
    assert released().number == 1
    submit(approver, f"{ALERT}/2/release/", override="The caller changes today.")
    assert released().number == 2
    assert AuditEvent.objects.get(action="release.overridden").has_note


def test_a_release_is_not_set_for_the_end_of_the_calendar(world, approver):
    Person.objects.filter(pk=world.person("approver").pk).update(time_zone="America/New_York")
    assert "five years" in submit(approver, "/templates/payout-hold/1/release/", at="9999-12-31T23:59").text


def test_going_back_scheduling_and_retiring(world, approver):
    payout = "/templates/payout-hold"
    assert "Only an approved" in approver.post(f"{payout}/4/release/").text
    submit(approver, f"{payout}/1/release/")
    assert released("payout-hold").number == 1
    assert "has passed" in submit(approver, f"{payout}/3/release/", at="2020-01-01T09:00").text
    tomorrow = f"{clock.now() + timedelta(days=1):%Y-%m-%dT%H:%M}"
    assert "Revision 3 will be released" in submit(approver, f"{payout}/3/release/", at=tomorrow).text
    assert "is called off" in submit(approver, f"{payout}/unschedule/").text
    submit(approver, f"{payout}/retire/", reason="No longer used.")
    assert released("payout-hold") is None
    history = approver.get(f"{payout}/").text
    assert "Demo approver called off the release of revision 3" in history
    assert "No longer used." in history


def test_withdrawal_cancels_lists_and_reissues_once(world, approver):
    sent = world.post("got@example.com", reference="=1+1")
    world.send()
    held, cancelled = world.post("waits@example.com", reference="r-1"), world.post()
    world.call(f"notices/{cancelled}/cancel")
    world.post(expires_at=(clock.now() + timedelta(minutes=1)).isoformat())
    submit(approver, f"{ALERT}/1/withdraw/", reason="Wrong link.")
    world.wait(minutes=2)
    assert world.get(held)["attempts"][0]["reason"] == "withdrawn"
    assert world.call("notices", world.request()).status_code == 422
    page = approver.get(f"{ALERT}/1/withdrawal/").text
    assert "g•••@example.com" in page
    assert "1 notice was cancelled" in page
    exported = (
        world.browser("operator").post(f"{ALERT}/1/withdrawal/export/").getvalue().decode().splitlines()
    )
    assert [row[::3] for row in csv.reader(exported[1:])] == [[str(sent), "got@example.com", "'=1+1"]]
    assert "was withdrawn" in approver.post(f"{ALERT}/1/release/").text
    assert "Release a corrected revision first" in approver.post(f"{ALERT}/1/withdrawal/reissue/").text

    world.release("security-alert")
    assert "issued again: 1" in submit(approver, f"{ALERT}/1/withdrawal/reissue/").text
    assert "No notice waits to be issued again" in submit(approver, f"{ALERT}/1/withdrawal/reissue/").text
    again = world.get(Notice.objects.get(replaces_id=held).id)
    assert (again["revision"], again["reference"], again["status"]) == ("security-alert@2", "r-1", "pending")


def test_the_sender_checks_withdrawal_itself(world):
    waiting = world.post()
    releases.mark_withdrawn(released(), reason="Wrong link.", by=world.person("approver"))
    assert world.states(waiting) == ["queued"]
    world.send()
    assert (world.states(waiting), world.status(waiting)) == (["cancelled"], "cancelled")


def test_a_withdrawal_during_intake_leaves_nothing_to_send(world):
    revision, approver = released(), world.person("approver")

    def post_until_refused():
        try:
            while world.call("notices", world.request()).status_code == 201:
                pass
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        posting = [pool.submit(post_until_refused) for _ in range(2)]
        eventually(lambda: Notice.objects.count() > 3)
        withdrawal.withdraw_revision(revision, reason="Wrong link.", by=approver)
    assert [each.result() for each in posting] == [None, None]
    assert set(Notice.objects.values_list("status", flat=True)) == {"cancelled"}


@pytest.mark.parametrize("action", ["retire", "1/withdraw", "2/release"])
def test_each_page_that_ends_a_scheduled_release_names_its_time(world, approver, action):
    submit(approver, "/templates/payout-hold/1/release/", at=f"{world.later(days=2)[:10]} 09:45")
    assert "09:45" in approver.get(f"/templates/payout-hold/{action}/").text


def test_a_date_alone_and_a_second_visit_do_not_release_early(world, approver):
    url = "/templates/payout-hold/1/release/"
    day = world.later(days=2)[:10]
    assert "Give a date and a time" in submit(approver, url, at=day).text
    submit(approver, url, at=f"{day} 09:45")
    assert "Revision 1 will be released" in submit(approver, url).text
    assert released("payout-hold").number == 3


def test_a_reason_covers_only_the_refusals_that_were_shown(world, approver):
    world.post()
    contract = {"properties": {"name": {}, "due": {}}, "required": ["due"]}
    approve(world, submitted(world, document(sample={"name": "a", "due": "b"}, contract=contract)))
    typed = {**form_values(approver.get(f"{ALERT}/2/release/")), "override": "The caller changes today."}
    world.post(email=None, phone="+12025550100")
    page = approver.post(f"{ALERT}/2/release/", typed)
    assert "<code>to.email: " in page.text and released().number == 1
    approver.post(f"{ALERT}/2/release/", form_values(page))
    assert released().number == 2
