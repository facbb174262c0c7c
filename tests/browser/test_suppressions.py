import pytest
from playwright.sync_api import expect

from tests.long_jobs import run_long_jobs
from tests.reconcile.inbox.test_replies import receive
from tests.world import PHONE

EXPORT = b"""address,code,error,created_at
gone@example.com,550,5.1.1 No such user,2024-03-01
full@example.com,552,5.2.2 Over quota,2024-03-01
"""


@pytest.mark.no_script
def test_an_operator_imports_a_list_and_lifts_a_row(world, live_server, page, sign_in, press):
    sign_in(live_server.url, world.credentials, "operator")
    press("Suppressions")
    press("import its list")
    page.get_by_label("File").set_input_files({"name": "list.csv", "mimeType": "text/csv", "buffer": EXPORT})
    press("Check the file")
    run_long_jobs()
    press("Refresh")
    press("See what each row would do")
    expect(page.get_by_role("row", name="f•••@example.com")).to_contain_text("The mailbox is full")
    press("Import")
    run_long_jobs()
    press("Refresh")
    press("See what each row did")
    press("See what it added")
    page.get_by_role("checkbox").press("Space")
    press("Lift selected")
    page.get_by_label("Reason").fill("The mailbox is back")
    press("Lift 1 suppression")
    expect(page.get_by_role("status")).to_contain_text("The provider may still block")
    page.get_by_role("searchbox").fill("Gone@example.com")
    press("Search")
    press("g•••@example.com")
    press("Reveal address")
    expect(page.get_by_role("main")).to_contain_text("5.1.1 No such user")
    expect(page.get_by_role("main")).to_contain_text("The mailbox is back")


def test_a_lift_is_previewed_and_done_without_loading_a_page(world, live_server, page, sign_in):
    world.call("suppressions", {"address": "gone@example.com", "reason": "complaint", "note": "Asked"})
    sign_in(live_server.url, world.credentials, "operator")
    page.goto(f"{live_server.url}/suppressions/lift/addresses/")
    page.evaluate("window.isTheSamePage = true")
    page.get_by_label("Email addresses, phone numbers or recipient ids").fill("gone@example.com")
    page.get_by_label("Why").fill("They asked")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Lift 1 suppression").click()
    expect(page.get_by_role("status")).to_contain_text("Lifted 1 suppression.")
    expect(page).to_have_url(f"{live_server.url}/suppressions/")
    assert page.evaluate("window.isTheSamePage")


@pytest.mark.no_script
def test_an_operator_reads_a_reply_and_suppresses_its_sender(world, live_server, page, sign_in, press):
    receive(PHONE, "I would rather not hear of this")
    sign_in(live_server.url, world.credentials, "operator")
    press("Replies")
    press("Reveal what they say")
    expect(page.get_by_role("row", name=PHONE)).to_contain_text("I would rather not hear of this")
    page.get_by_role("checkbox").press("Space")
    press("Suppress selected")
    expect(page.get_by_role("main")).to_contain_text("No reply waits")
    assert world.status(world.post(None, PHONE)) == "suppressed"
