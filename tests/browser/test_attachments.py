from pathlib import Path

from playwright.sync_api import expect

from tests.attaching import STATEMENT, TERMS, given, release


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def upload(page, name, content):
    page.get_by_label("Add files").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": content}
    )


def test_attaching_a_file_and_opening_it(world, live_server, page, press, sign_in):
    sign_in(live_server.url, world.credentials, "author")
    page.goto(f"{live_server.url}/templates/security-alert/edit/")
    press("Attachments")
    upload(page, "terms.pdf", b"<html>Not found")
    press("Save draft")
    expect(page.locator("main")).to_contain_text("The content is not that of a .pdf file.")
    upload(page, *TERMS)
    page.get_by_label("Files from the programs").select_option("Allowed")
    expect(page.locator("#panel")).to_contain_text("The caller's own files")
    press("Save draft")
    press("Check and submit")
    page.get_by_label("What changed, and why").fill("With the terms")
    press("Submit for approval")
    assert saved(page, page.get_by_role("link", name=f"Added: {TERMS[0]}")) == TERMS

    release(world, TERMS)
    notice = world.post(attachments=given(STATEMENT))
    world.work(1, seconds=5)
    sign_in(live_server.url, world.credentials, "operator")
    page.goto(f"{live_server.url}/notices/{notice}/")
    assert saved(page, page.get_by_role("button", name="Download file 2")) == STATEMENT
    assert saved(page, page.get_by_role("button", name="Download file 2")) == STATEMENT
    press("Reveal address and content")
    expect(page.locator("main")).to_contain_text(STATEMENT[0])
