"""The README, followed as a new user would, against a real `demo`."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.instance import new_instance
from tests.waiting import eventually

README = Path(__file__).parents[2] / "README.md"


@pytest.mark.long
def test_approved_wording_goes_out_once_although_the_connection_drops(page, press, sign_in):
    with new_instance() as instance:
        instance.serve("demo")
        eventually(lambda: "Ctrl-C" in instance.log.read_text())
        printed, credentials = instance.log.read_text(), instance.credentials
        assert all(user["password"] in printed for user in credentials["users"].values())

        sign_in(instance.url, credentials, "approver")
        page.goto(f"{instance.url}/templates/payout-hold/4/")
        press("Approve")
        press("Approve")
        page.get_by_label("Password").fill(credentials["users"]["approver"]["password"])
        press("Confirm")
        press("Release")
        press("Release")

        command = re.search(r"^curl .*?^}'", README.read_text(), re.DOTALL | re.MULTILINE)[0]
        script = (
            re.search(r"export API_KEY=\S+", printed)[0] + "\n" + command.replace("8000", str(instance.port))
        )
        reply = subprocess.run(
            ["sh", "-c", script], capture_output=True, env={"PATH": os.environ["PATH"]}, check=True
        )
        notice = json.loads(reply.stdout)
        assert notice["revision"] == "payout-hold@4"

        sign_in(instance.url, credentials, "operator")
        page.goto(f"{instance.url}/notices/{notice['id']}/")
        # The page refreshes by itself.
        expect(page.locator(".timeline .tag")).to_have_text(
            ["Not confirmed", "Accepted by provider", "Delivered"], timeout=90_000
        )
        expect(page.locator(".timeline")).to_contain_text("Found attempt 1")
        sandbox = page.get_by_role("link", name="See what the sandbox received").get_attribute("href")
        received = httpx.get(f"{sandbox}/messages.json", trust_env=False).text
        assert received.count('"took-and-dropped@example.com"') == 1
        press("Reveal address and content")
        expect(page.frame_locator("iframe").locator("body")).to_contain_text("independent mediator")

        page.goto(f"{instance.url}/review/")
        page.locator('tbody a[href^="/review/0"]').first.click()
        page.wait_for_load_state()
        page.get_by_role("link", name="Close", exact=True).press("Enter")
        page.get_by_label("Reason").fill("The recipient was told by phone.")
        page.get_by_role("button", name="Close", exact=True).press("Enter")
        expect(page.locator(".timeline")).to_contain_text("The recipient was told by phone.")
