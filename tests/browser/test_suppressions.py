from playwright.sync_api import expect

from tests.long_jobs import run_long_jobs

EXPORT = b"""address,code,error,created_at
gone@example.com,550,5.1.1 No such user,2024-03-01
full@example.com,552,5.2.2 Over quota,2024-03-01
"""


def test_an_operator_imports_a_list_and_lifts_a_row(world, live_server, page, sign_in):
    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    sign_in(live_server.url, world.credentials, "operator")
    press("Suppressions", "link")
    press("import its list", "link")
    page.get_by_label("File").set_input_files({"name": "list.csv", "mimeType": "text/csv", "buffer": EXPORT})
    press("Check the file")
    page.wait_for_url("**/jobs/*/")
    run_long_jobs()
    press("See what each row would do", "link")
    expect(page.get_by_role("row", name="f•••@example.com")).to_contain_text("The mailbox is full")
    press("Import")
    page.wait_for_url("**/jobs/*/")
    run_long_jobs()
    press("See what each row did", "link")
    press("See what it added", "link")
    page.get_by_role("checkbox").check()
    press("Lift selected")
    page.get_by_label("Reason").fill("The mailbox is back")
    press("Lift 1 suppression")
    expect(page.get_by_role("status")).to_contain_text("The provider may still block")
    page.get_by_role("searchbox").fill("Gone@example.com")
    press("Search")
    press("g•••@example.com", "link")
    press("Reveal address")
    expect(page.get_by_role("main")).to_contain_text("5.1.1 No such user")
    expect(page.get_by_role("main")).to_contain_text("The mailbox is back")
