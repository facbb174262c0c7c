"""The system's Chromium, driven by Playwright."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.browser.inspecting import WCAG, WIDE

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Otherwise each preview of an email starts a process.
_ONE_RENDERER = "--disable-site-isolation-trials"


@pytest.fixture
def browser(monkeypatch):
    # Playwright runs an event loop on this thread, under which Django would refuse database calls.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("NOTICELEDGER_CHROMIUM") or next(filter(None, map(shutil.which, names)))
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*_QUIET, _ONE_RENDERER])
        yield browser
        browser.close()


@pytest.fixture
def page(browser, request):
    scripts = not request.node.get_closest_marker("no_script")
    page = browser.new_page(viewport=WIDE, java_script_enabled=scripts)
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "console", lambda line: faults.append(line.text) if "Content Security Policy" in line.text else None
    )
    yield page
    assert faults == []


@pytest.fixture
def sign_in(page):
    """`sign_in(url, credentials, role)`, with the credentials of `world` or of an instance."""

    def sign_in(url, credentials, role):
        user = credentials["users"][role]
        page.context.clear_cookies()
        page.goto(f"{url}/accounts/login/")
        page.get_by_label("Username").fill(user["username"])
        page.get_by_label("Password").fill(user["password"])
        page.get_by_role("button", name="Sign in").press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()

    return sign_in


@pytest.fixture
def assert_accessible(page):
    """For what `test_every_page.py` cannot reach, such as a pack's report or a passkey's second step."""

    def check():
        results = Axe().run(page, options={"runOnly": WCAG, "iframes": False})
        assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"

    return check


@pytest.fixture
def press(page):
    """`press(name)` uses the button or link of that name by keyboard, and waits for the next page."""

    def press(name):
        control = page.get_by_role("button", name=name, exact=True)
        with page.expect_navigation():
            control.or_(page.get_by_role("link", name=name, exact=True)).first.press("Enter")

    return press
