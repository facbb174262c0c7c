from playwright.sync_api import expect

from notifications.content.models import Template


def test_one_footer_change_reaches_every_template_and_is_signed_once(
    world, live_server, page, press, sign_in
):
    sign_in(live_server.url, world.credentials, "author")
    for name in ("Templates", "Clauses and layouts", "legal-footer", "Edit"):
        press(name)
    for language in ("English", "German", "Spanish"):
        box = page.get_by_role("textbox", name=language, exact=True)
        box.fill(box.inner_text().replace("1 Example Road", "2 New Street"))
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("2 New Street")
    logo = page.frame_locator("iframe").get_by_alt_text("Example Market")
    expect(logo).to_have_js_property("naturalWidth", 360)
    page.get_by_label("What changed, and why").fill("We move on Monday.")
    press("Submit for approval")
    expect(page.locator("main")).to_contain_text("Awaiting approval: 4.")

    sign_in(live_server.url, world.credentials, "approver")
    press("Approvals")
    page.get_by_role("link", name="legal-footer").click()
    expect(page.locator(".sheet ins")).to_have_text(["2 New Street"] * 3)
    press("Approve and release")
    press("Approve and release")
    page.get_by_label("Password").fill(world.credentials["users"]["approver"]["password"])
    press("Confirm")
    expect(page.locator("main")).to_contain_text("You signed 4 revisions and released 4.")

    for template in Template.objects.filter(released__document_json__contains='"brand"'):
        world.post(
            template=template.key,
            data=template.released.document.samples["Typical"],
            locale="de",
            time_zone="Etc/UTC",
        )
    world.work(1, hours=12)
    assert ["2 New Street" in each.text for each in world.sandbox.received()] == [True] * 4
