"""A browser drops the answer to the first click, with or without its cookies."""

import re
from copy import deepcopy

import pytest
from django.test import Client

from notifications.accounts import services
from tests.accounts.support import ask_for_setup_key, code_for, events, is_in, set_up_app
from tests.forms.support import PageForm

PASSWORD = "a long enough phrase"


@pytest.fixture(params=["cookies dropped", "cookies kept"])
def double_click(request):
    def double_click(browser, url, button, fields=None):
        browser.handler.enforce_csrf_checks = True
        form, cookies = PageForm.open(browser, url, button), deepcopy(browser.cookies)
        form.submit(fields, follow=request.param == "cookies kept")
        if request.param == "cookies dropped":
            browser.cookies = cookies
        return form.submit(fields)

    return double_click


def codes_on(page):
    return re.findall(r"\d{4}-\d{4}-\d{4}", page.text)


def test_create_account_signs_the_person_in(world, double_click):
    token = services.invite(name="New Person", roles=["support"], by=None)
    page = double_click(
        Client(), f"/join/{token}/", "Create account", {"username": "new", "password": PASSWORD}
    )
    assert is_in(page.client)
    assert [event.actor_name for event in events("person.joined")].count("New Person") == 1


def test_both_steps_of_signing_in_happen_once(world, double_click):
    secret, _ = set_up_app(world.browser("support"))
    user, browser = world.credentials["users"]["support"], Client()
    double_click(
        browser, "/accounts/login/", "Sign in", {"login": user["username"], "password": user["password"]}
    )
    double_click(browser, "/accounts/login/second-factor/", "Sign in", {"code": code_for(secret, 1)})
    assert (is_in(browser), events("sign_in.second_factor_failed")) == (True, [])


def test_turning_an_app_on_and_replacing_its_codes_show_the_codes(world, double_click):
    browser = world.browser("support")
    # The page is opened again before the code is sent, and must still show this key.
    code = {"code": code_for(ask_for_setup_key(browser))}
    first = codes_on(double_click(browser, "/accounts/security/app/", "Turn on", code))
    page = double_click(browser, "/accounts/security/codes/new/", "Replace the codes")
    assert len({*first, *codes_on(page)}) == 20
    assert len(events("second_factor.added")) == 3
    assert codes_on(browser.get(page.wsgi_request.get_full_path())) == codes_on(page)
    double_click(browser, "/accounts/security/app/remove/", "Remove the app")
    assert (is_in(browser), len(events("second_factor.removed"))) == (True, 2)


def test_a_new_password_is_not_reported_as_a_wrong_one(world, double_click):
    old, browser = world.credentials["users"]["support"]["password"], world.browser("support")
    fields = {"oldpassword": old, "password1": PASSWORD, "password2": PASSWORD}
    assert (
        "There is a problem"
        not in double_click(browser, "/accounts/password/", "Change password", fields).text
    )
    assert (is_in(browser), len(events("person.changed_password"))) == (True, 1)


def test_another_browser_or_a_late_repeat_gets_no_session(world):
    token, fields = (
        services.invite(name="New", roles=["support"], by=None),
        {"username": "new", "password": PASSWORD},
    )
    form, other = PageForm.open(Client(), f"/join/{token}/", "Create account"), Client()
    cookies = deepcopy(form.browser.cookies)
    form.submit(fields)
    other.get("/accounts/login/")
    other.post(form.url, form.values | fields)
    assert not is_in(other)
    world.wait(seconds=31)
    form.browser.cookies = cookies
    assert not is_in(form.submit(fields).client)
