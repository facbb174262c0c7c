import pytest
from playwright.sync_api import expect


@pytest.mark.no_script
def test_a_templates_whole_life(world, live_server, page, press, sign_in):
    def check(text):
        expect(page.locator("main")).to_contain_text(text)

    def approve_and_release(number):
        sign_in(live_server.url, world.credentials, "approver")
        press("Approvals")
        check("Fee change")
        press(f"Fee change, revision {number}")
        page.get_by_label("Comment").fill("Checked against the price list.")
        press("Add comment")
        check("Checked against the price list.")
        press("Approve")
        press("Approve")
        check(f"This signs Fee change, revision {number}")
        page.get_by_label("Password").fill(world.credentials["users"]["approver"]["password"])
        press("Confirm")
        check("Approved by Demo approver")
        press("Release")
        check("New notices use it")
        press("Release")
        check(f"use revision {number}")

    def submit(summary):
        press("Check and submit")
        check("Every check passed")
        page.get_by_label("What changed, and why").fill(summary)
        press("Submit for approval")
        check("You changed this revision")

    sign_in(live_server.url, world.credentials, "author")
    press("Templates")
    press("New template")
    page.get_by_label("Name").fill("Fee change")
    press("Start writing")
    page.get_by_label("Email subject").fill("Our fees change")
    page.get_by_label("Email body").fill("Dear {{ name }},\n\nFees change on {{ start }}.")
    press("Preview without saving")
    check("Email body (English), line 3: “start” is not a field")
    press("Data fields")
    page.get_by_label("Name of field 2").fill("start")
    page.get_by_label("Type of field 2").select_option("Date")
    page.get_by_label("Example of field 2").fill("2027-03-01")
    check("Data fields")
    press("Delivery policy")
    page.get_by_label("Kind of notice").select_option("Legal")
    press("Save draft")
    check("This is a legal notice")
    press("English")
    page.get_by_label("Email body").fill("Dear {{ name }},\n\nFees rise on {{ start | date }}")
    press("Preview without saving")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Fees rise on March 1, 2027")
    submit("First wording.")
    approve_and_release(1)

    waiting = world.post(template="fee-change", data={"name": "Reader", "start": "2027-03-01"})
    press("Revision 1")
    press("Withdraw")
    page.get_by_label("Reason").fill("Fees fall.")
    press("Withdraw it now")
    check("1 notice was cancelled")
    assert (world.states(waiting), world.causes(waiting)) == (["cancelled"], ["held_back"])

    sign_in(live_server.url, world.credentials, "author")
    press("Templates")
    press("Fee change")
    press("Edit")
    page.get_by_label("Email body").fill("Dear {{ name }},\n\nFees fall on {{ start | date }}")
    submit("Fees fall.")
    expect(page.locator("del")).to_have_text("rise")
    expect(page.locator("ins")).to_have_text("fall")
    approve_and_release(2)
    press("Revision 1")
    press("Who got it, and who did not")
    press("Issue them again")
    press("Issue them again")
    check("Notices issued again: 1.")
    assert world.api.get("/api/v1/notices").json()["items"][0]["revision"] == "fee-change@2"


def test_the_preview_follows_the_typing(world, live_server, page, sign_in):
    sign_in(live_server.url, world.credentials, "author")
    page.goto(f"{live_server.url}/templates/terms-change/edit/")
    page.get_by_label("Email body").fill("Fees change on {{ start }}.")
    expect(page.locator("#panel")).to_contain_text("line 1: “start” is not a field")
    page.get_by_label("Email body").fill("Fees rise on ")
    page.get_by_role("button", name="{{ effective_date | date }}").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Fees rise on March 1, 2027")
