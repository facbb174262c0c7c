from playwright.sync_api import expect


def test_the_docs_are_read_without_javascript(world, live_server, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{live_server.url}/api-docs/")
    page.get_by_role("link", name="Review cases").first.click()
    page.get_by_role("link", name="Read a case").click()
    expect(page.locator("#get_case")).to_be_in_viewport()
    page.locator("#get_case").get_by_role("link", name="CaseOut").click()
    expect(page.get_by_text("When it should be settled by.")).to_be_in_viewport()
