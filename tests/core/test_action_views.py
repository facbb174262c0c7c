"""The base view's promises, tried on the pages for API keys and people."""

import re
from datetime import timedelta
from functools import partial

import pytest
from django import forms
from django.db import connection
from django.test import Client

from notifications.accounts import api_keys, services
from notifications.accounts.models import ApiKey
from notifications.core import action_views, submissions
from notifications.core.audit.services import SYSTEM
from notifications.core.forms import DateField, DateTimeField, TimeField
from notifications.core.models import Submission
from tests.accounts.support import events, leave_for
from tests.forms.support import PageForm
from tests.threads import in_parallel

NAME = {"name": "Typed with care"}


def key_form(browser):
    return PageForm.open(browser, "/api-keys/new/", "Create key")


def shown_key(response):
    return re.search(r'value="(nl_[^"]+)"', response.text)[1]


def keys_made():
    return ApiKey.objects.exclude(name="Demo program").count()


def sign_in(world, role, browser=None, url="/accounts/login/"):
    """Through the page, with CSRF checks on, so that the CSRF secret changes as it does in a browser."""
    user, browser = world.credentials["users"][role], browser or Client(enforce_csrf_checks=True)
    return PageForm.open(browser, url, "Sign in").submit(
        {"login": user["username"], "password": user["password"]}
    )


def test_posts_at_the_same_moment_act_once_and_all_show_the_secret(world):
    form = key_form(world.browser("admin"))
    browsers = [world.browser("admin") for _ in range(4)]
    responses = in_parallel(*(partial(browser.post, form.url, form.values | NAME) for browser in browsers))
    [key] = {shown_key(response) for response in responses}
    assert keys_made() == 1
    assert key.encode() not in bytes(Submission.objects.get().content)


def test_of_two_people_who_saw_the_same_state_one_acts(world):
    services.set_access(world.person("auditor"), roles=["admin"], is_active=True, by=SYSTEM)
    page = f"/people/{world.person('support').pk}/"
    tabs = [PageForm.open(world.browser(role), page, "Save") for role in ("admin", "auditor")]
    roles = [{"roles": ["author"]}, {"roles": ["operator"]}]
    responses = in_parallel(*map(partial, [tab.submit for tab in tabs], roles))
    assert sorted(action_views.CHANGED in response.text for response in responses) == [False, True]
    assert len(events("person.access_changed")) == 2


def test_an_old_tab_does_not_switch_a_person_on_again_even_at_a_second_click(world):
    browser = world.browser("admin")
    old_tab = PageForm.open(browser, f"/people/{world.person('support').pk}/", "Save")
    services.set_access(world.person("support"), roles=["support"], is_active=False, by=SYSTEM)
    refusal = old_tab.submit({"roles": ["support", "author"]})
    assert action_views.CHANGED in refusal.text
    PageForm(browser, refusal, "Save").submit()
    assert (world.person("support").is_active, world.person("support").roles) == (
        False,
        ["author", "support"],
    )


def test_a_stale_form_keeps_its_text_and_shows_what_is_saved(world):
    tabs = [PageForm.open(world.browser("admin"), "/settings/", "Save") for _ in range(2)]
    tabs[0].submit({"allowed_recipients": "first@example.com"})
    refusal = tabs[1].submit({"allowed_recipients": "second@example.com"}).text
    assert "changed to “first@example.com”" in refusal
    assert "second@example.com</textarea>" in refusal


def test_an_invalid_post_does_not_use_the_form_up_and_other_input_is_not_given_the_old_outcome(world):
    browser = world.browser("admin")
    form = key_form(browser)
    assert "There is a problem" in form.submit().text
    first = shown_key(form.submit(NAME))
    again = form.submit({"name": "Another"})
    assert (action_views.OTHER_INPUT in again.text, first in again.text, keys_made()) == (True, False, 1)
    assert shown_key(PageForm(browser, again, "Create key").submit()) != first


@pytest.mark.parametrize("ending", ["time", "erasure"])
def test_an_outcome_is_forgotten_and_the_form_stays_used(world, ending):
    form = key_form(world.browser("admin"))
    form.submit(NAME)
    if ending == "time":
        world.wait(minutes=31)
        submissions.prune()
    else:
        submissions.forget_content()
    assert Submission.objects.get().content is None
    assert (action_views.ALREADY_DONE in form.submit(NAME).text, keys_made()) == (True, 1)


def test_a_form_older_than_its_record_is_refused(world, monkeypatch):
    form = key_form(world.browser("admin"))
    form.submit(NAME)
    world.wait(days=9)
    submissions.prune()
    assert not Submission.objects.exists()
    monkeypatch.setattr(submissions, "TOKEN_LIFETIME", timedelta(0))
    assert (action_views.EXPIRED in form.submit(NAME).text, keys_made()) == (True, 1)


def test_a_damaged_token_is_refused(world):
    page = key_form(world.browser("admin")).submit(NAME | {submissions.TOKEN_FIELD: "cut off"})
    assert (action_views.EXPIRED in page.text, keys_made()) == (True, 0)


def test_an_action_that_crashed_is_not_run_again_and_holds_no_transaction(world, monkeypatch):
    def crash(**_):
        assert not connection.in_atomic_block
        raise OSError

    form = key_form(world.browser("admin"))
    monkeypatch.setattr(api_keys, "issue_key", crash)
    with pytest.raises(OSError):
        form.submit(NAME)
    assert action_views.INTERRUPTED in form.submit(NAME).text


def test_another_person_is_not_shown_the_outcome(world):
    services.set_access(world.person("auditor"), roles=["admin"], is_active=True, by=SYSTEM)
    form = key_form(world.browser("admin"))
    form.submit(NAME)
    form.browser = world.browser("auditor")
    assert form.submit(NAME).status_code == 403


@pytest.mark.parametrize("signed_in_meanwhile", [False, True])
def test_typed_text_outlasts_a_sign_in(world, signed_in_meanwhile):
    browser = sign_in(world, "admin").client
    form = key_form(browser)
    leave_for(browser, minutes=31)
    if signed_in_meanwhile:
        sign_in(world, "admin", browser)
    page = form.submit(NAME)
    if not signed_in_meanwhile:
        page = sign_in(world, "admin", browser, page.wsgi_request.get_full_path())
    assert (action_views.SIGNED_OUT in page.text, keys_made()) == (True, 0)
    PageForm(browser, page, "Create key").submit()
    assert ApiKey.objects.filter(**NAME).count() == 1


def test_a_form_that_comes_back_after_a_sign_in_is_still_stale(world):
    browser, url = sign_in(world, "admin").client, f"/people/{world.person('support').pk}/"
    form = PageForm.open(browser, url, "Save")
    leave_for(browser, minutes=31)
    form.submit()
    services.set_access(world.person("support"), roles=["support"], is_active=False, by=SYSTEM)
    page = sign_in(world, "admin", browser, f"/accounts/login/?next={url}")
    assert action_views.CHANGED in PageForm(browser, page, "Save").submit().text


def test_typed_text_is_not_shown_to_the_next_person(world):
    services.set_access(world.person("auditor"), roles=["admin"], is_active=True, by=SYSTEM)
    browser = sign_in(world, "admin").client
    form = key_form(browser)
    leave_for(browser, minutes=31)
    page = sign_in(world, "auditor", browser, form.submit(NAME).wsgi_request.get_full_path())
    assert "Create an API key" in page.text
    assert NAME["name"] not in page.text
    assert (form.submit(NAME).status_code, keys_made()) == (403, 0)


def test_a_download_after_a_sign_in_leads_back_to_its_list(world):
    browser = sign_in(world, "admin").client
    form = PageForm.open(browser, "/audit/?action=person.signed_in", "Export CSV")
    leave_for(browser, minutes=31)
    page = sign_in(world, "admin", browser, form.submit().wsgi_request.get_full_path())
    assert page.wsgi_request.get_full_path() == "/audit/?action=person.signed_in"
    assert action_views.SIGNED_OUT in page.text


def test_htmx_is_told_where_to_go(world):
    browser, htmx = world.browser("admin"), {"headers": {"HX-Request": "true"}}
    form = PageForm.open(browser, "/settings/", "Save")
    assert form.submit(**htmx)["HX-Redirect"] == "/settings/"
    browser.logout()
    assert form.submit(**htmx)["HX-Redirect"] == "/accounts/login/?next=%2Fsettings%2F"


@pytest.mark.parametrize(
    ("field", "whole", "halves"),
    [
        (DateField, "2030-01-31", ["2030-01", "2030-01-3", "01/02/2030", "30-01-31"]),
        (TimeField, "21:30", ["21", "21:3", "9:30", "09:30 PM"]),
        (DateTimeField, "2030-01-31 21:30", ["2030-01-31", "2030-01-31 21", "2030-01-31 09:30 PM", "21:30"]),
    ],
)
def test_half_a_date_or_time_is_an_error(field, whole, halves):
    optional = field(required=False)
    assert optional.clean(" ") is None
    assert optional.widget.format_value(optional.prepare_value(optional.clean(whole))) == whole
    for half in halves:
        with pytest.raises(forms.ValidationError, match="as in"):
            optional.clean(half)
