import zipfile

import pytest
from playwright.sync_api import expect

from tests.long_jobs import run_long_jobs
from tests.mailings.support import recipients, send_all

FILE = """Seller ID;Contact;Name;Language
S1;seller-1@example.com;Seller 1;en
S2;seller-2@example.com;Seller 2;de
S3;seller-3@example.com;Seller 3;es
S4;seller-4 at example.com;Seller 4;es
"""


@pytest.mark.no_script
def test_from_a_file_to_the_signed_report(world, live_server, page, sign_in, press):
    sign_in(live_server.url, world.credentials, "author")
    press("Mailings")
    press("New mailing")
    page.get_by_label("Name", exact=True).fill("New terms")
    page.get_by_label("Template").select_option("terms-change")
    page.get_by_label("File").set_input_files(
        {"name": "sellers.csv", "mimeType": "text/csv", "buffer": FILE.encode()}
    )
    press("Upload")
    run_long_jobs()
    press("Refresh")
    page.get_by_label("Or the same effective_date").fill("2027-03-01")
    press("Check the rows")
    expect(page.get_by_role("alert")).to_contain_text("Choose the column for Email address")
    page.get_by_label("Email address").select_option(label="Contact")
    press("Check the rows")
    run_long_jobs()
    press("Refresh")
    expect(page.get_by_text("a second person must confirm")).to_be_visible()
    expect(
        page.get_by_role("row", name="5 No usable address Contact This is not one email address.")
    ).to_be_visible()
    expect(
        page.get_by_text("Unsere Verkäuferbedingungen ändern sich am 1. März 2027", exact=True)
    ).to_be_visible()
    expect(page.frame_locator("[title='The email in Spanish']").get_by_text("Hola, Seller 3")).to_be_visible()
    file_page = page.url

    sign_in(live_server.url, world.credentials, "approver")
    page.goto(file_page)
    press("Confirm")
    press("Confirm and send")
    send_all(world)
    world.wait(seconds=1)
    send_all(world)
    press("Refresh")
    expect(page.get_by_text("Finished", exact=True)).to_be_visible()
    assert len(recipients(world)) == 3
    mailing_page = page.url

    sign_in(live_server.url, world.credentials, "auditor")
    page.goto(mailing_page)
    press("Report")
    expect(page.get_by_role("row", name="0 3 accepted 0 0 1 rejected 0 4")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the signed report").press("Enter")
    assert "lines/file-1-part-1.csv" in zipfile.ZipFile(download.value.path()).namelist()
