"""A part of a page that refreshes itself never passes old news off as the present."""

import re
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from notifications.accounts.models import Person
from notifications.jobs import long_jobs

ROOT = Path(__file__).parents[2]


@pytest.fixture
def dashboard(world, live_server, page, sign_in):
    page.clock.install()
    sign_in(live_server.url, world.credentials, "operator")
    page.wait_for_load_state()
    expect(page.get_by_role("link", name="Queued: 0")).to_be_visible()
    return page


def test_the_dashboard_says_why_it_is_out_of_date_until_it_is_not(
    world, live_server, dashboard, assert_accessible
):
    page, warning = dashboard, dashboard.get_by_role("alert")
    troubles = [
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(status=502, body="Bad gateway"), "an error (502)"),
        (lambda route: route.fulfill(status=302, headers={"Location": "/statuses/"}), "another page"),
        (lambda route: None, "Out of date"),
    ]
    for queued, (trouble, words) in enumerate(troubles):
        old = page.get_by_role("link", name=f"Queued: {queued}")
        page.route(page.url, trouble)
        page.clock.fast_forward(26_000)
        expect(warning).to_contain_text(words)
        expect(old).to_be_hidden()
        if not queued:
            assert_accessible()
        page.get_by_role("button", name="Show what it said then").click()
        expect(old).to_be_visible()
        if words == "Out of date":
            break
        world.post(f"reader{queued}@example.com")
        page.unroute(page.url)
        page.clock.fast_forward(16_000)
        expect(page.get_by_role("link", name=f"Queued: {queued + 1}")).to_be_visible()
        expect(warning).to_have_count(0)


def test_a_part_that_is_in_use_says_that_it_waits_and_still_notices_the_end_of_the_sign_in(world, dashboard):
    link = dashboard.get_by_role("link", name="Queued: 0")
    link.focus()
    world.post()
    with dashboard.expect_response(dashboard.url):
        dashboard.clock.fast_forward(26_000)
    expect(dashboard.get_by_role("alert")).to_contain_text("while you work in it")
    expect(link).to_be_focused()
    Session.objects.all().delete()
    dashboard.clock.fast_forward(16_000)
    expect(dashboard.get_by_role("button", name="Sign in", exact=True)).to_be_visible()


def test_a_job_is_not_said_to_be_running_while_the_browser_is_offline(world, live_server, dashboard):
    page = dashboard
    operator = Person.objects.get(username=world.credentials["users"]["operator"]["username"])
    job = long_jobs.start("verify_record", {}, title="Verify the record", by=operator)
    page.goto(f"{live_server.url}/jobs/{job.id}/")
    page.context.set_offline(True)
    page.clock.fast_forward(6_000)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_text("Running")).to_be_hidden()
    page.context.set_offline(False)
    expect(page.get_by_text("Running")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_every_part_that_refreshes_itself_has_the_form_that_the_script_looks_for():
    parts = [
        line
        for top in ("noticeledger", "notifications", "templates_admin", "reconcile")
        for file in (ROOT / top).rglob("*.html")
        for line in file.read_text().splitlines()
        if re.search(r'hx-trigger="[^"]*every', line)
    ]
    assert parts
    assert [line for line in parts if not re.search(r' id=".*hx-get=".*hx-trigger="every \d+s"', line)] == []
