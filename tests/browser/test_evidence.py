import zipfile

from playwright.sync_api import expect

from tests.world import EMAIL


def test_one_search_and_one_click_give_a_readable_pack(
    world, live_server, page, sign_in, assert_accessible, tmp_path
):
    world.post()
    world.work(1, seconds=5)
    sign_in(live_server.url, world.credentials, "auditor")
    page.goto(f"{live_server.url}/notices/")
    page.get_by_role("searchbox").fill(EMAIL)
    page.get_by_role("button", name="Search").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="evidence pack").click()
    with zipfile.ZipFile(download.value.path()) as pack:
        page.goto(f"file://{pack.extract('report.html', tmp_path)}")
    expect(page.get_by_role("row", name="Delivered, by the provider's report")).to_contain_text("Yes.")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Reader")
    assert_accessible()
