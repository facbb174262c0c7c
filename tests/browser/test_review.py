from playwright.sync_api import expect

from tests.long_jobs import run_long_jobs
from tests.reconcile.review.support import stuck
from tests.world import EMAIL, PHONE


def test_an_operator_clears_the_queue_from_the_keyboard(world, live_server, page, sign_in):
    stuck(world, count=4, phone=PHONE)
    sign_in(live_server.url, world.credentials, "operator")
    page.goto(f"{live_server.url}/review/")

    def press(*keys, until):
        page.wait_for_load_state()
        for key in keys:
            page.keyboard.press(key)
        expect(page.get_by_text(until).first).to_be_visible()
        page.wait_for_load_state()

    press("j", "j", "Enter", until="What can be done")
    press("t", until="The case is yours.")
    press("d", until="How you know")
    expect(page.get_by_label("How you know")).to_be_focused()
    page.keyboard.type("They replied to it.")
    press("Control+Enter", until="Attested as delivered.")
    press("n", until="What can be done")
    page.get_by_label("Single-key shortcuts").uncheck()
    page.keyboard.press("t")
    page.get_by_label("Single-key shortcuts").check()
    press("q", until="Act on all 3 cases")
    expect(page.get_by_role("cell", name="Nobody")).to_have_count(3)
    press("b", until="You see a preview")
    press("f", until="will be acted on")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("Email is down.")
    press("Tab", "Space", "Control+Enter", until="0 of 3 done")
    run_long_jobs()
    page.get_by_role("link", name="Back to the review queue").click()
    expect(page.get_by_text("Nothing needs a decision")).to_be_visible()
    world.send()
    assert len(world.sandbox.received(PHONE)) == 3


def test_a_case_is_decided_in_place_from_the_queue_and_from_its_notice(world, live_server, page, sign_in):
    _, other = stuck(world, count=2)
    sign_in(live_server.url, world.credentials, "operator")
    dialog = page.get_by_role("dialog")
    for path, left in (("/review/?provider=mail", 1), (f"/notices/{other.notice_id}/", 0)):
        page.goto(live_server.url + path)
        page.evaluate("window.samePage = true")
        page.get_by_role("link", name="Decide").first.click()
        expect(dialog).to_be_visible()
        dialog.get_by_role("link", name="Attest delivered").click()
        dialog.get_by_role("button", name="Attest delivered").click()
        expect(dialog.get_by_text("There is a problem")).to_be_visible()
        dialog.get_by_label("How you know").fill("They replied to it.")
        page.route("**/delivered/", lambda route: route.abort(), times=1)
        dialog.get_by_role("button", name="Attest delivered").click()
        expect(dialog.get_by_text("The server did not confirm this.")).to_be_visible()
        dialog.get_by_role("button", name="Attest delivered").dblclick()
        expect(page.get_by_text("Your attestation is recorded.")).to_be_focused()
        expect(page.get_by_role("link", name="Decide")).to_have_count(left)
        assert (page.url, page.evaluate("window.samePage")) == (live_server.url + path, True)


def test_a_support_agent_reads_out_a_sentence_and_sends_a_copy(world, live_server, page, sign_in):
    world.post()
    world.work(1, minutes=1)
    sign_in(live_server.url, world.credentials, "support")
    page.get_by_role("searchbox").fill(EMAIL)
    page.keyboard.press("Enter")
    expect(page.get_by_text("it was reported as delivered")).to_be_visible()
    page.get_by_role("link", name="Send a copy").click()
    page.get_by_label("Reason").fill("Deleted by mistake.")
    page.get_by_role("button", name="Send a copy").click()
    expect(page.get_by_text("A copy is queued.")).to_be_visible()
    world.send()
    assert len(world.sandbox.received(EMAIL)) == 2
