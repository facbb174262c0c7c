"""Second factors and single sign-on in a real browser, under the content security policy."""

# ruff: noqa: F811
import time

import pytest
from playwright.sync_api import expect

from tests.accounts.conftest import oidc_server, use_sso  # noqa: F401
from tests.accounts.support import code_for, events

_DEVICE = {
    "protocol": "ctap2",
    "transport": "internal",
    "hasResidentKey": True,
    "hasUserVerification": True,
    "isUserVerified": True,
}


@pytest.fixture
def press(page):
    def press(name):
        page.get_by_role("button", name=name, exact=True).or_(
            page.get_by_role("link", name=name, exact=True)
        ).click()

    return press


def start_approval(page, url):
    page.goto(f"{url}/templates/payout-hold/4/approve/")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("This signs")).to_be_visible()


def test_a_passkey_is_a_second_factor_a_sign_in_and_a_signature(
    world, live_server, settings, page, press, sign_in, assert_accessible
):
    settings.SECOND_FACTOR_REQUIRED = True
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": _DEVICE})
    # As from the link that `serve` prints. Browsers allow no passkey at an IP address.
    page.goto(live_server.url.replace("localhost", "127.0.0.1"))
    press("continue at localhost")
    expect(page).to_have_url(f"{live_server.url}/accounts/login/?next=%2F")
    sign_in(live_server.url, world.credentials, "approver")
    press("Add a passkey")
    page.wait_for_load_state()
    press("Add the passkey")
    expect(page.get_by_role("heading", name="Your recovery codes")).to_be_visible()
    press("Sign out")

    user = world.credentials["users"]["approver"]
    page.get_by_label("Username").fill(user["username"])
    page.get_by_label("Password").fill(user["password"])
    press("Sign in")
    expect(page.get_by_role("heading", name="Confirm with your second factor")).to_be_visible()
    assert_accessible()
    press("Use a passkey")
    press("Sign out")
    press("Use a passkey")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    assert [e.detail["with"] for e in events("person.signed_in")[1:]] == [
        ["password", "passkey"],
        ["passkey"],
    ]

    start_approval(page, live_server.url)
    press("Use a passkey")
    press("Confirm with a passkey")
    expect(page.get_by_text("You approved revision 4")).to_be_visible()

    press("Your account")
    press("Account security")
    page.get_by_role("link", name="Remove").click()
    press("Remove the passkey")
    press("Sign out")
    press("Use a passkey")
    expect(page.get_by_text("That passkey was not accepted")).to_be_visible()
    assert len(events("sign_in.second_factor_failed")) == 1


def test_single_sign_on_with_an_app_and_a_signature(
    world, live_server, use_sso, page, press, assert_accessible
):
    def answer_at_provider(button):
        claims = {"name": "Outside Approver", "groups": ["compliance"], "auth_time": int(time.time())}
        provider.put("/users/one", json=claims)
        press(button)
        page.locator("input[name=sub]").fill("one")
        page.locator("input[name=sub]").press("Enter")

    provider = use_sso(live_server.url)
    # The provider's own page names a style sheet on another site.
    page.route(lambda url: not url.startswith("http://localhost:"), lambda route: route.abort())
    page.goto(live_server.url)
    assert_accessible()
    answer_at_provider("Continue with single sign-on")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    start_approval(page, live_server.url)
    assert_accessible()
    answer_at_provider("Confirm with single sign-on")
    expect(page.get_by_text("You approved revision 4")).to_be_visible()

    press("Your account")
    press("Account security")
    press("Set up an app")
    page.get_by_label("Authenticator code").fill(
        code_for(page.get_by_label("Setup key", exact=True).input_value())
    )
    press("Turn on")
    expect(page.get_by_role("heading", name="Your recovery codes")).to_be_visible()
