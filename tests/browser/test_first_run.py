"""A newcomer on an empty real instance, who goes only where the pages lead."""

import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from notifications.ledger import provider_registry
from tests.accounts.support import code_for
from tests.instance import free_port, new_instance
from tests.tls import strict_relay
from tests.waiting import eventually

PASSWORD, ADDRESS = "a long enough phrase", "me@example.org"


@pytest.mark.long
def test_the_pages_lead_from_an_empty_instance_to_the_first_notice(page, press, assert_accessible, tmp_path):
    main = page.locator("main")

    def check(text):
        expect(main).to_contain_text(text)
        assert_accessible()

    def join(link, username):
        page.goto(link)
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(PASSWORD)

    def enrol():
        press("Create account")
        press("Set up an app")
        page.get_by_label("Authenticator code").fill(code_for(page.locator("#secret").input_value()))
        press("Turn on")
        press("I have saved them")

    def next_step_is(title):
        expect(page.locator("[aria-current=step] h2")).to_have_text(title)

    def mail(number):
        eventually(lambda: len(relay.mails) >= number, 60)
        assert relay.mails[number - 1]["To"] == ADDRESS
        return relay.mails[number - 1]

    with new_instance() as instance, strict_relay(tmp_path) as relay:
        instance.environment["SSL_CERT_FILE"] = str(relay.pem)
        instance.serve()
        eventually(lambda: "/join/" in instance.log.read_text())
        join(re.search(r"http\S+/join/\S+", instance.log.read_text())[0], "first")
        page.get_by_label("Full name").fill("First Admin")
        enrol()
        check("0 of 8 steps")

        press("Set up a provider")
        file = instance.folder / "providers.toml"
        check(str(file))
        file.write_text(relay.table().replace("password =", "pasword ="))
        press("Check set-up")
        check("Did you mean password?")
        for table, advice in [
            (relay.table(port=free_port()), "Nothing listens there"),
            (relay.table(password="a wrong one"), "It refuses the sign-in"),
            (relay.table(), "No fault was found"),
        ]:
            file.write_text(table)
            press("Check again")
            expect(main).to_contain_text(advice)
        # No restart: the web processes take up the edit once the file has been still for a moment.
        page.wait_for_timeout(
            1000 * (provider_registry.SETTLE_SECONDS + provider_registry.BETWEEN_LOOKS_SECONDS)
        )
        press("Continue")

        next_step_is("Submit a template")
        press("Use the starter")
        page.get_by_label("Sender's address").fill("notices@example.org")
        check("someone else must approve it")
        press("Submit the template")
        press("Verify an address")
        page.get_by_label("Your email address").fill(ADDRESS)
        press("Send a code")
        check("Accepted by provider")
        page.get_by_label("Code", exact=True).fill(mail(1).get_body("plain").get_content()[:6])
        press("Verify")
        press("Send me a test")
        press("Send the test")
        assert mail(2)["Subject"] == "TEST: A first notice for Sample Customer"
        check("Accepted by provider")
        press("Go on with the set-up")

        press("Invite an approver")
        page.get_by_label("Full name").fill("Second Person")
        press("Create invitation link")
        invitation = page.locator("#secret").input_value()
        press("Getting started")
        press("Create a key")
        page.get_by_label("Name", exact=True).fill("Billing")
        press("Create key")
        key = page.locator("#secret").input_value()
        press("Getting started")
        next_step_is("Have the template approved and released")
        check("6 of 8 steps")
        press("First notice, revision 1")
        expect(main).to_contain_text("You changed this revision, so someone else must approve it")
        revision, admin = page.url, page.context.cookies()

        page.context.clear_cookies()
        join(invitation, "second")
        enrol()
        page.goto(revision)
        press("Approve")
        press("Approve")
        page.get_by_label("Password").fill(PASSWORD)
        for name in ("Confirm", "Release", "Release"):
            press(name)

        page.context.clear_cookies()
        page.context.add_cookies(admin)
        page.goto(instance.url)
        next_step_is("Post the first notice")
        command = page.locator("#first-call").inner_text().replace("YOUR_ADDRESS", ADDRESS)
        subprocess.run(["sh", "-c", command], env={"PATH": os.environ["PATH"], "API_KEY": key}, check=True)
        assert mail(3)["Subject"] == "A first notice for Sample Customer"
        page.goto(instance.url)
        expect(page.get_by_role("heading", level=1)).to_have_text("Dashboard")
        expect(page.get_by_role("link", name="Getting started")).to_have_count(0)
