from ipaddress import ip_network

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.receiver import receiving
from tests.webhooks.helpers import deliver, happen


@pytest.mark.no_script
def test_an_admin_adds_tests_and_replays_an_endpoint(world, live_server, page, sign_in, press, settings):
    sign_in(live_server.url, world.credentials, "admin")
    with receiving() as receiver:
        press("Webhooks")
        press("Add an endpoint")
        page.get_by_label("Name").fill("Billing")
        page.get_by_label("Address", exact=True).fill(receiver.url)
        press("Add endpoint")
        expect(page.get_by_text("The address is private.").first).to_be_visible()
        settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
        press("Add endpoint")
        secret = page.get_by_label("Signing secret").input_value()
        page.reload()
        expect(page.get_by_label("Signing secret")).to_have_value(secret)
        press("Done")
        press("Send a test")
        expect(page.get_by_text("The test was delivered.")).to_be_visible()
        assert Webhook(secret).verify(*receiver.requests[0])["type"] == "endpoint.test"

        receiver.answer = lambda _: 503
        happen(3)
        deliver()
        page.reload()
        expect(page.get_by_text("It has taken no event since")).to_be_visible()
        page.get_by_role("link", name="suppression.added").first.press("Enter")
        receiver.answer = lambda _: 204
        press("Replay")
        deliver()
        page.reload()
        expect(page.get_by_role("row").filter(has_text="It answered 204.")).to_be_visible()

        press("Billing")
        press("Replay a period")
        page.get_by_label("From").fill("2020-01-01T00:00")
        press("Replay")
        press("Stop the replay")
        press("Disable")
        press("Disable")
        expect(page.get_by_role("link", name="Enable")).to_be_visible()
