import pytest
from playwright.sync_api import expect


@pytest.mark.no_script
def test_an_admin_observes_pauses_resumes_and_enforces(world, live_server, page, sign_in):
    def choose(link, verb):
        page.get_by_role("link", name=link, exact=True).press("Enter")
        page.get_by_label("Reason").fill("Trial of a new account")
        page.get_by_role("button", name=verb).press("Enter")

    sign_in(live_server.url, world.credentials, "admin")
    page.get_by_role("link", name="Pauses and routes").press("Enter")
    choose("Observe mail", "Start observing")
    choose("Pause mail", "Pause provider")
    expect(page.get_by_text("Its notices wait", exact=True)).to_be_visible()
    choose("Resume provider", "Resume sending")
    world.post("hard-bounce@example.com")
    world.work(seconds=2)
    page.get_by_role("link", name="What was only shown").press("Enter")
    expect(page.get_by_role("cell", name="The address does not exist")).to_be_visible()
    choose("Switch to enforce", "Enforce")
    expect(page.get_by_role("status")).to_contain_text("Nothing earlier is sent")
