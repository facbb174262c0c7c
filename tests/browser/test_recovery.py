from datetime import timedelta

import pytest
from playwright.sync_api import expect

from notifications.core import clock
from notifications.core.audit.services import COMMAND_LINE
from reconcile.recovery import detection
from tests.long_jobs import run_long_jobs


@pytest.mark.no_script
def test_an_operator_goes_from_a_restore_back_to_sending(world, live_server, page, sign_in, press):
    world.post("one@example.com")
    world.post("two@example.com")
    detection.begin("restore", COMMAND_LINE, lost_from=clock.now() - timedelta(seconds=1))
    world.poll()
    sign_in(live_server.url, world.credentials, "operator")
    expect(page.get_by_role("heading", name="all sending is paused")).to_be_visible()
    press("Recovery")
    press("2 cases from before the gap")
    page.goto(f"{live_server.url}/review/all/send/?cause=may_have_gone")
    page.locator("main textarea").fill("The provider's own records have neither")
    for box in page.locator("main input[type=checkbox]").all():
        box.check()
    with page.expect_navigation():
        page.locator("main form button").first.press("Enter")
    run_long_jobs()
    world.send()
    assert not world.sandbox.received()
    press("Recovery")
    press("Resume sending")
    page.get_by_label("Reason").fill("Restored last night's backup")
    press("Resume sending")
    expect(page.get_by_text("Confirm this first").first).to_be_visible()
    page.get_by_label("I know why the database went back").check()
    press("Resume sending")
    world.send()
    assert len(world.sandbox.received()) == 2
