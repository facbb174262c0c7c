"""Back, reload, a double click and half-filled dates, in a real browser."""

import threading

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from notifications.accounts import api_keys, services
from notifications.accounts.models import ApiKey
from notifications.core.audit import services as audit
from notifications.core.audit.services import SYSTEM


def is_post(request):
    return request.method == "POST"


@pytest.mark.no_script
def test_a_double_click_a_reload_and_back_make_one_key(world, live_server, page, sign_in, monkeypatch):
    def issue_after_second_click(**arguments):
        clicked_again.wait(20)
        return issue_key(**arguments)

    clicked_again, issue_key = threading.Event(), api_keys.issue_key
    monkeypatch.setattr(api_keys, "issue_key", issue_after_second_click)
    sign_in(live_server.url, world.credentials, "admin")
    page.goto(f"{live_server.url}/api-keys/new/")
    page.get_by_label("Name").fill("Billing")
    page.get_by_role("button", name="Create key").hover()
    for _ in range(2):
        with page.expect_request(is_post):
            page.mouse.down()
            page.mouse.up()
    clicked_again.set()
    key = page.get_by_label("API key", exact=True).input_value()
    page.reload()
    expect(page.get_by_label("API key", exact=True)).to_have_value(key)
    assert ApiKey.objects.filter(name="Billing").get().prefix == key[:9]

    page.go_back()
    page.get_by_label("Name").fill("Payouts")
    page.get_by_role("button", name="Create key").click()
    expect(page.get_by_label("API key", exact=True)).not_to_have_value(key)


def test_back_puts_no_old_tick_into_a_fresh_page(world, live_server, page, sign_in):
    sign_in(live_server.url, world.credentials, "admin")
    services.set_access(world.person("support"), roles=["support"], is_active=False, by=SYSTEM)
    page.goto(f"{live_server.url}/people/{world.person('support').pk}/")
    page.get_by_label("May sign in").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved the access")).to_be_visible()
    services.set_access(world.person("support"), roles=["support"], is_active=False, by=SYSTEM)
    page.go_back()
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    assert not world.person("support").is_active


@pytest.mark.no_script
def test_a_date_with_no_time_releases_nothing(world, live_server, page, sign_in):
    earlier, later = world.release("news"), world.release("news", subject="Later")
    sign_in(live_server.url, world.credentials, "approver")
    page.goto(live_server.url + reverse("release-revision", args=["news", earlier.number]))
    page.get_by_label("When").press_sequentially("2040-01-31")
    page.get_by_role("button", name="Release").click()
    expect(page.get_by_role("alert")).to_contain_text("Give a date and a time")
    expect(page.get_by_label("When")).to_have_value("2040-01-31")
    later.template.refresh_from_db()
    assert (later.template.released, later.template.scheduled) == (later, None)


def test_a_list_is_filtered_and_paged_in_place(world, live_server, page, sign_in):
    audit.record(SYSTEM, [audit.Entry("thing.counted", "thing", number) for number in range(60)])
    sign_in(live_server.url, world.credentials, "admin")
    page.goto(f"{live_server.url}/audit/")
    page.evaluate("window.isFirstLoad = true")
    rows = page.locator("tbody tr")

    page.get_by_label("From").fill("2020-01")
    page.get_by_label("From").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a whole date")
    page.get_by_label("From").fill("2020-01-02")
    page.get_by_role("button", name="Open the calendar").first.click()
    # The browser's calendar is out of Playwright's reach, so this stands for choosing a day in it.
    choose = "box => { box.stepDown(); box.dispatchEvent(new Event('input')) }"
    page.locator("input[type=date]").first.evaluate(choose)
    page.keyboard.press("Escape")
    expect(page.get_by_label("From")).to_have_value("2020-01-01")
    page.get_by_label("Action").select_option("thing.counted")
    page.get_by_role("button", name="Filter").press("Enter")
    expect(rows).to_have_count(50)
    expect(page.get_by_role("button", name="Filter")).to_be_focused()
    assert "action=thing.counted" in page.url

    page.get_by_role("link", name="Next").press("Enter")
    expect(rows).to_have_count(10)
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    assert page.evaluate("window.isFirstLoad")
    page.go_back()
    expect(rows).to_have_count(50)
    expect(page.get_by_label("Action")).to_have_value("thing.counted")
