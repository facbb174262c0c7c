"""The runbook's outage, from the alert to an empty queue, with every recipient told exactly once."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from playwright.sync_api import expect

from notifications.core.audit.services import SYSTEM
from reconcile.alerts import destinations
from reconcile.alerts.tasks import review_alerts
from tests.long_jobs import run_long_jobs
from tests.receiver import receiving
from tests.waiting import eventually

TAKEN, LOST, WAITING = 20, 30, 10


def look_for_alerts():
    def step():
        review_alerts()
        connection.close()

    # Playwright's event loop has this thread, and passing an alert on needs one of its own.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(step).result()


def test_an_operator_clears_an_outage(world, live_server, page, sign_in):
    addresses = [f"reader{number}@example.com" for number in range(TAKEN + LOST + WAITING)]

    def post(some):
        world.call("notices/batch", {"notices": [world.request(address) for address in some]})
        world.send()

    def press(name, role="link"):
        page.get_by_role(role, name=name).first.click()

    def alerts():
        return page.get_by_role("heading", name="Alert:")

    with receiving() as pager:
        destinations.add_webhook(url=pager.url, by=SYSTEM)

        # The provider drops every connection, some after taking the message, and its searches find nothing yet.
        world.sandbox.inject("took-and-dropped", times=TAKEN)
        world.sandbox.inject("dropped-first", times=LOST)
        world.sandbox.inject("empty", on="search", times=4 * (TAKEN + LOST))
        post(addresses[:-WAITING])
        post(addresses[-WAITING:])
        look_for_alerts()
        assert pager.news == [("alert.raised", "provider_paused")]

        sign_in(live_server.url, world.credentials, "operator")
        expect(alerts()).to_have_text(["Alert: “mail” is paused"])
        expect(page.get_by_role("link", name=f"Queued: {WAITING}")).to_be_visible()
        press("See the pause")
        press("Keep paused")
        page.get_by_label("Reason").fill("The provider reports an incident.")
        press("Pause", "button")
        expect(page.get_by_text("It stays paused until a person resumes it.").first).to_be_visible()

        world.work(4, seconds=11)
        look_for_alerts()
        press("Dashboard")
        expect(alerts()).to_have_count(2)
        expect(page.get_by_role("link", name=f"Open cases: {TAKEN + LOST}")).to_be_visible()
        assert len(world.sandbox.received()) == TAKEN

        press("See the pause")
        press("Resume provider")
        page.get_by_label("Reason").fill("The incident is over.")
        press("Resume sending", "button")
        page.wait_for_url("**/sending/")
        world.work(3, seconds=3)

        # Evidence has closed the cases of what was taken. Only the rest need a person.
        press("Dashboard")
        expect(page.get_by_role("row", name="Settled by a search")).to_contain_text(f"{TAKEN},")
        press("Review the cases")
        press(f"Act on all {LOST} cases")
        press("Attest not delivered and send again")
        page.get_by_label("How you know").fill("The provider's log has none of these.")
        page.get_by_label("I accept").check()
        press("Attest not delivered and send again", "button")
        page.wait_for_url("**/jobs/*/")
        run_long_jobs()
        expect(page.get_by_text("Finished")).to_be_visible()
        press("Review queue")
        expect(page.get_by_role("heading", name="Nothing needs a decision")).to_be_visible()

        def all_settled():
            world.work(1, seconds=3)
            return not world.api.get("/api/v1/notices?status=pending").json()["items"]

        # Sending resumes at a pace, so the new attempts take several rounds.
        eventually(all_settled, 60)
        for _ in range(3):
            world.work(1, minutes=1)
            look_for_alerts()

    press("Dashboard")
    expect(page.get_by_text("No alert is raised.")).to_be_visible()
    expect(page.get_by_role("row", name="Decided by a person")).to_contain_text(f"{LOST},")
    press(re.compile(f"^Delivered {len(addresses)}$"))
    expect(page.get_by_label("Status")).to_have_value("delivered")

    assert Counter(message.to for message in world.sandbox.received()) == Counter(addresses)
    assert Counter(pager.news) == Counter(
        (event, kind)
        for event in ("alert.raised", "alert.cleared")
        for kind in ("provider_paused", "budgets_exhausted")
    )
