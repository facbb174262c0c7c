from playwright.sync_api import expect

PAGES = ["Reference", "Examples", "Posting from an outbox", "Test addresses", "Overview"]


def test_the_docs_are_accessible(world, live_server, page, press, assert_accessible):
    page.goto(f"{live_server.url}/api-docs/")
    for name in PAGES:
        press(name)
        assert_accessible()
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Reference", "Test addresses"):
        press(name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert_accessible()


def test_the_docs_are_read_without_javascript(world, live_server, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{live_server.url}/api-docs/")
    page.get_by_role("link", name="Review cases").first.click()
    page.get_by_role("link", name="Read a case").click()
    expect(page.locator("#get_case")).to_be_in_viewport()
    page.locator("#get_case").get_by_role("link", name="CaseOut").click()
    expect(page.get_by_text("When it should be settled by.")).to_be_in_viewport()
