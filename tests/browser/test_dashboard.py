from playwright.sync_api import expect

from notifications.core.audit.services import SYSTEM
from reconcile.alerts import destinations
from reconcile.alerts.models import Destination


def test_the_present_refreshes_in_place(world, live_server, page, sign_in):
    page.clock.install()
    sign_in(live_server.url, world.credentials, "admin")
    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_role("link", name="Queued: 0")).to_be_visible()
    page.wait_for_load_state()
    world.post()
    page.clock.fast_forward(16_000)
    expect(page.get_by_role("link", name="Queued: 1")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_count(1)

    destinations.add_mail(to="on-call@example.com", sender="alerts@example.com", by=SYSTEM)
    page.goto(f"{live_server.url}/alerts/")
    destinations.send_test(Destination.objects.get(), by=SYSTEM)
    page.clock.fast_forward(11_000)
    expect(page.get_by_role("region", name="Where alerts go")).to_contain_text("Waiting")
    expect(page.get_by_role("table")).to_have_count(1)
