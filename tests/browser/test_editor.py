"""Back, reload, a double click, half-filled times and an expired sign-in, in the editor and on the release page."""

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from playwright.sync_api import expect

from notifications.accounts.services import create_person
from notifications.content.models import Draft, DraftVersion, Template
from tests.templates_admin.pages import submit

EDIT = "/templates/terms-change/edit"


@pytest.fixture
def editor(world, live_server, page, sign_in):
    sign_in(live_server.url, world.credentials, "author")
    page.goto(f"{live_server.url}{EDIT}/en/")
    return page


@pytest.fixture
def colleague(world):
    client = Client()
    client.force_login(create_person(username="c", name="A colleague", password="x" * 20, roles=["author"]))
    return client


def draft():
    return Draft.objects.get().document


def test_back_and_reload_undo_nothing(editor, colleague, press):
    editor.get_by_label("Email body").fill("Mine.")
    press("Data fields")
    submit(colleague, f"{EDIT}/en/", email_body="Mine. Theirs.")
    editor.go_back()
    press("Data fields")
    assert draft().wording["en"].email.body == "Mine. Theirs."

    editor.get_by_label("Remove name").check()
    press("Samples")
    editor.go_back()
    editor.reload()
    editor.get_by_label("Example of field 1").fill("2027-04-01")
    with editor.expect_navigation():
        editor.get_by_role("button", name="Save draft").dblclick()
    expect(editor.locator("main")).to_contain_text("The draft is saved")
    assert draft().samples["Typical"] == {"effective_date": "2027-04-01"}
    assert DraftVersion.objects.filter(revision=None).count() == 4


def test_back_does_not_move_a_tick_to_the_next_field(editor, press):
    press("Data fields")
    editor.get_by_label("Remove name").check()
    press("Save draft")
    press("Samples")
    editor.go_back()
    editor.go_back()
    expect(editor.get_by_label("Remove effective_date")).not_to_be_checked()
    press("Samples")
    assert list(draft().fields) == ["effective_date"]


def test_a_conflict_waits_for_a_choice(editor, colleague, press, assert_accessible):
    submit(colleague, f"{EDIT}/en/", email_body="Fees rise in May.")
    editor.get_by_label("Email body", exact=True).fill("Fees rise in June.")
    for button in ("Save draft", "Save draft", "Save with these choices"):
        press(button)
        expect(editor.locator("main")).to_contain_text("Fees rise in May.")
    assert draft().wording["en"].email.body == "Fees rise in May."
    assert_accessible()
    editor.get_by_label("Use mine").check()
    press("Save with these choices")
    assert draft().wording["en"].email.body == "Fees rise in June."


def test_text_outlasts_an_expired_sign_in(world, editor, press):
    Session.objects.all().delete()
    with editor.expect_response(lambda response: response.url.endswith("/preview/")):
        editor.get_by_label("Email body").fill("A long morning's work.")
    expect(editor.get_by_text("The preview is out of date")).to_be_visible()
    press("Save draft")
    for label in ("Username", "Password"):
        editor.get_by_label(label).fill(world.credentials["users"]["author"][label.lower()])
    press("Sign in")
    expect(editor.get_by_label("Email body")).to_have_text("A long morning's work.")
    press("Save draft")
    assert draft().wording["en"].email.body == "A long morning's work."


def test_half_typed_times_are_refused(world, live_server, editor, press, sign_in):
    press("Delivery policy")
    editor.get_by_role("textbox", name="Quiet hours start").press_sequentially("9:00")
    editor.get_by_role("textbox", name="Quiet hours end").press_sequentially("8")
    press("Save draft")
    expect(editor.locator(".error-summary")).to_contain_text("Quiet hours start: Give a whole time")
    assert not Draft.objects.exists()

    editor.on("dialog", lambda dialog: dialog.accept())
    sign_in(live_server.url, world.credentials, "approver")
    editor.goto(f"{live_server.url}/templates/payout-hold/1/release/")
    editor.locator("[name=at]").press_sequentially(world.later(days=2)[:10])
    press("Release")
    expect(editor.locator(".error-summary")).to_contain_text("Give a date and a time")
    editor.goto(editor.url)
    editor.locator("[name=at]").fill(world.later(days=2)[:16])
    press("Release")
    editor.go_back()
    press("Release")
    expect(editor.locator("main")).to_contain_text("Revision 1 will be released")
    assert Template.objects.get(key="payout-hold").released.number == 3


def test_a_preview_follows_its_options_without_loading_the_page(live_server, editor):
    for path, part in (("", "#in-use"), ("1/", "#rendered")):
        editor.goto(f"{live_server.url}/templates/terms-change/{path}")
        editor.evaluate("window.wasHere = true")
        editor.get_by_label("Language").select_option("de")
        expect(editor.locator(part)).to_contain_text("Unsere Verkäuferbedingungen")
        assert editor.evaluate("window.wasHere") and "language=de" in editor.url
