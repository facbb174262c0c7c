"""Real work by keyboard alone, with JavaScript off, and the comforts that JavaScript adds."""

import pytest
from playwright.sync_api import expect

from tests.browser.inspecting import NARROW
from tests.long_jobs import run_long_jobs
from tests.world import EMAIL


def test_an_operator_works_on_a_phone_with_a_keyboard_and_no_script(world, live_server, browser):
    notice = world.post("dropped-first@example.com")
    world.work(4, seconds=10)
    [case] = world.open_cases(notice)
    page = browser.new_page(java_script_enabled=False, viewport=NARROW)

    def reach(role, name):
        control = page.get_by_role(role, name=name).first
        expect(control).to_be_visible()
        for _ in range(60):
            if control.and_(page.locator(":focus")).count():
                return
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    def use(role, name, text=""):
        reach(role, name)
        page.keyboard.insert_text(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    user = world.credentials["users"]["operator"]
    page.goto(live_server.url)
    reach("textbox", "Username")
    page.keyboard.insert_text(user["username"])
    use("textbox", "Password", user["password"])
    expect(page.get_by_role("link", name="Review queue", exact=True)).to_be_hidden()
    reach("button", "Menu")
    page.keyboard.press("Enter")
    use("link", "Review queue")
    use("searchbox", "Search", str(case.id))
    use("link", "Skip to main content")
    use("link", "Close")
    reach("textbox", "Reason")
    page.keyboard.insert_text("Told by phone")
    use("button", "Close")
    assert world.status(notice) == "closed"


@pytest.mark.no_script
def test_an_admin_manages_people_keys_and_personal_data(world, live_server, page, sign_in, press):
    def fill(label, text, *then):
        page.get_by_label(label, exact=True).fill(text)
        for name in then:
            press(name)

    world.post(EMAIL)
    sign_in(live_server.url, world.credentials, "admin")
    press("People")
    press("Invite a person")
    fill("Full name", "Second Person", "Create invitation link")
    expect(page.get_by_role("alert")).to_be_focused()
    page.get_by_role("checkbox", name="Approver").press("Space")
    press("Create invitation link")
    assert "/join/" in page.locator("#secret").input_value()

    press("API keys")
    press("Create a key")
    fill("Name", "Billing", "Create key", "Done")
    fill("Name", "bill", "Filter")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    press("Revoke Billing")
    press("Revoke key")
    expect(page.get_by_role("row", name="Billing")).to_contain_text("Revoked")

    press("Privacy")
    fill("Email address, phone number or recipient id", EMAIL, "Show what is held", "Erase")
    fill("Reason", "Their letter", "Erase for good")
    run_long_jobs()
    press("Notices")
    expect(page.get_by_role("rowheader")).to_contain_text("Erased")


def test_the_browser_offers_its_zone_and_the_way_back_keeps_filters(world, live_server, page, sign_in, press):
    world.post(EMAIL)
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    sign_in(live_server.url, world.credentials, "support")
    expect(page.get_by_role("button", name="menu")).to_have_count(0)
    press("Time zone: UTC")
    press("Use this browser's zone, Asia/Tokyo")
    page.goto(f"{live_server.url}/notices/?channel=email")
    expect(page.locator("main time").first).to_contain_text("JST")
    page.get_by_role("rowheader").get_by_role("link").click()
    expect(page.locator("a.back")).to_have_attribute("href", f"{live_server.url}/notices/?channel=email")
