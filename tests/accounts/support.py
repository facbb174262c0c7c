"""What a person does at the sign-in pages."""

import base64
import re
import time

from allauth.account.authentication import AUTHENTICATION_METHODS_SESSION_KEY
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from notifications.accounts import sessions
from notifications.core.audit.models import AuditEvent


def code_for(secret, steps_ahead=0):
    app = TOTP(base64.b32decode(secret), 6, SHA1(), 30)
    return app.generate(time.time() + 30 * steps_ahead).decode()


def give_password(world, role, browser=None, password=None, **request):
    user, browser = world.credentials["users"][role], browser or Client()
    typed = {"login": user["username"], "password": password or user["password"]}
    return browser.post("/accounts/login/", typed, follow=True, **request)


def ask_for_setup_key(browser):
    return re.search(r'id="secret" readonly value="(\w+)"', browser.get("/accounts/security/app/").text)[1]


def set_up_app(browser):
    """Returns the app's secret and the recovery codes."""
    secret = ask_for_setup_key(browser)
    page = browser.post("/accounts/security/app/", {"code": code_for(secret)}, follow=True)
    return secret, re.findall(r"\d{4}-\d{4}-\d{4}", page.text)


def is_in(browser):
    return browser.get("/statuses/").status_code == 200


def leave_for(browser, *, minutes):
    """Age the session, as if that long had passed."""
    session = browser.session
    for name in (sessions.STARTED_AT, sessions.ACTIVE_AT):
        session[name] -= minutes * 60
    for record in session.get(AUTHENTICATION_METHODS_SESSION_KEY, []):
        record["at"] -= minutes * 60
    session.save()


def events(action):
    return list(AuditEvent.objects.filter(action=action).order_by("id"))


def answer(provider, browser, subject="one", *, next_url="/statuses/", **claims):
    """Go to the provider and sign in there. Returns the address that it sends the browser back to."""
    claims = {"name": "Outside Approver", "preferred_username": "Outside", "groups": ["compliance"]} | claims
    provider.put(f"/users/{subject}", json=claims).raise_for_status()
    there = browser.get("/accounts/sso/", {"next": next_url})["Location"]
    assert "code_challenge=" in there
    assert ("prompt=login" in there and "max_age=0" in there) == ("_auth_user_id" in browser.session)
    return provider.post(there, data={"sub": subject}).headers["Location"]


def visit(provider, subject="one", browser=None, **claims):
    browser = browser or Client()
    return browser.get(answer(provider, browser, subject, **claims), follow=True)
