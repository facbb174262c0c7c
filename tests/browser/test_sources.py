import httpx
import pytest
from playwright.sync_api import expect

from notifications.ledger.unsubscribe_links import url_for
from reconcile.inbox.services import apply_due
from tests.providers.support import SECRET
from tests.reconcile.inbox.support import Line, attempt_of, suppressed
from tests.reconcile.inbox.test_mail import report


@pytest.mark.no_script
def test_an_operator_checks_providers_and_follows_what_arrived(world, live_server, settings, page, sign_in):
    settings.PUBLIC_URL = live_server.url
    main = Line(world, "postmark")
    notice = main.send()
    url = f"{live_server.url}/hooks/main/"
    assert world.sandbox.post_webhooks(main.to, url, SECRET) == [200]
    httpx.post(url, content=b"not JSON", auth=("any", SECRET), trust_env=False).raise_for_status()
    apply_due()
    sign_in(live_server.url, world.credentials, "operator")

    page.get_by_role("link", name="Providers").press("Enter")
    expect(page.get_by_label("Webhook URL")).to_have_value(url)
    page.get_by_role("button", name="Check set-up").press("Enter")
    expect(page.get_by_text("accepts the credentials")).to_be_visible()

    page.get_by_role("link", name="Inbox").press("Enter")
    page.get_by_role("row", name="Could not be read").get_by_role("link").press("Enter")
    page.get_by_role("button", name="Reveal body").press("Enter")
    expect(page.get_by_text("not JSON")).to_be_visible()

    page.goto(url_for(attempt_of(notice).id))
    page.get_by_role("button", name="Unsubscribe").press("Enter")
    expect(page.get_by_role("heading", name="You are unsubscribed")).to_be_visible()

    page.goto(f"{live_server.url}/inbox/upload/")
    page.get_by_role("button", name="Upload mail").press("Enter")
    page.locator("input[type=file]").set_input_files(
        {"name": "bounce.eml", "mimeType": "message/rfc822", "buffer": report(notice)}
    )
    page.get_by_role("button", name="Upload mail").press("Enter")
    expect(page.get_by_text("A bounce came back")).to_be_visible()
    assert [reason for _, reason, _ in suppressed()] == ["invalid_recipient", "opt_out"]
