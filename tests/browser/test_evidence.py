import zipfile

from playwright.sync_api import expect

from notifications.content.models import Template
from tests.browser.furnishing import LONG
from tests.browser.inspecting import NARROW, SIDEWAYS
from tests.world import EMAIL

A4 = {"width": 658, "height": 986}  # Within the margins.


def test_one_search_and_one_click_give_a_readable_pack(
    world, live_server, page, sign_in, assert_accessible, tmp_path
):
    Template.objects.filter(key="security-alert").update(name=LONG)
    world.post()
    world.work(1, seconds=5)
    world.post()
    sign_in(live_server.url, world.credentials, "auditor")
    page.goto(f"{live_server.url}/notices/")
    page.get_by_role("searchbox").fill(EMAIL)
    page.get_by_role("button", name="Search").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="evidence pack").click()
    with zipfile.ZipFile(download.value.path()) as pack:
        pack.extractall(tmp_path)

    def assert_readable():
        assert_accessible()
        for media, size in (("print", A4), ("screen", NARROW)):
            page.emulate_media(media=media)
            page.set_viewport_size(size)
            assert page.evaluate(SIDEWAYS) == []

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("row", name="Not sent so far")).to_have_count(1)
    assert_readable()
    page.get_by_role("link").first.click()
    expect(page.get_by_role("row", name="Delivered, by the provider's report")).to_contain_text("Yes.")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Reader")
    assert_readable()
