from playwright.sync_api import expect


def test_a_guide_is_read_without_javascript(world, live_server, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{live_server.url}/api-docs/")
    page.get_by_role("link", name="Test addresses").first.click()
    expect(page.get_by_role("table").get_by_text("reset()")).to_be_visible()


def test_a_notice_is_posted_from_the_reference_which_loads_nothing_foreign(world, live_server, browser):
    page = browser.new_page()
    faults = []
    page.on(
        "request", lambda each: each.url.startswith((live_server.url, "data:")) or faults.append(each.url)
    )
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.goto(f"{live_server.url}/api-docs/reference/")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").fill(world.credentials["api_key"])
    page.locator(".auth-container .authorize").click()
    page.locator(".auth-container .btn-done").click()
    call = page.locator(".opblock-post:has([data-path='/api/v1/notices'])")
    call.locator(".opblock-summary-control").click()
    expect(call.get_by_text("x-scope")).to_be_visible()
    call.get_by_role("button", name="Try it out").click()
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table tbody .response-col_status")).to_have_text("201")
    assert faults == []


def test_a_narrow_table_names_the_column_of_each_cell(world, live_server, browser):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(f"{live_server.url}/api-docs/sandbox/")
    table = page.locator("table.stacks").first
    names = table.locator("thead th").all_text_contents()
    cells = table.locator("tbody tr").first.locator("td").all()
    assert [cell.get_attribute("data-column") for cell in cells] == names
