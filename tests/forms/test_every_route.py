"""Every form in the console is posted twice, and posted from a page that has gone stale."""

import importlib
import pkgutil
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test import Client
from django.urls import get_resolver, resolve

from notifications.core.action_views import ActionView
from notifications.core.submissions import TOKEN_FIELD
from tests.core.test_access import routes
from tests.forms import scenarios
from tests.forms.support import SCENARIOS, PageForm
from tests.notes import ADDRESS, tables_holding

for module in pkgutil.iter_modules(scenarios.__path__):
    importlib.import_module(f"{scenarios.__name__}.{module.name}")

# Programs call these, and each has its own tests for a repeated call. None is for unknown API paths.
_FOR_PROGRAMS = {None, "hook", "unsubscribe"}
# django-allauth's own views. `tests/accounts/test_double_clicks.py` tests what answers their second click.
_ALLAUTH = {
    *("account_login", "account_logout", "account_change_password", "account_reauthenticate"),
    *("mfa_authenticate", "mfa_login_webauthn", "mfa_reauthenticate", "mfa_reauthenticate_webauthn"),
    *("mfa_activate_totp", "mfa_deactivate_totp", "mfa_add_webauthn", "mfa_remove_webauthn"),
    "mfa_generate_recovery_codes",
}
_BOOKKEEPING = {"django_session", "cache", "core_submission"}


def database_contents():
    """A checksum of each table."""
    tables = sorted(set(connection.introspection.table_names()) - _BOOKKEEPING)
    checksum = "SELECT '{0}', sum(hashtext(t::text)) FROM {0} t"
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(map(checksum.format, tables)))
        return dict(cursor.fetchall())


def outcome_of(response):
    page = BeautifulSoup(response.text, "html.parser")
    said = [element.get_text(" ", strip=True) for element in page.select("h1, main > [role=status]")]
    shown = [box.get("value") for box in page.select("input[readonly]")]
    return response.status_code, response.redirect_chain, said, shown


def open_form(browser, plan, url_name):
    response = browser.get(plan.page, follow=True)
    for button in plan.first:
        response = PageForm(browser, response, button).submit(plan.fields)
    # These post nothing when they are half filled.
    assert not BeautifulSoup(response.text, "html.parser").select(
        "input:is([type=date], [type=time], [type=datetime-local], [type=number])"
    )
    form = PageForm(browser, response, plan.button)
    assert resolve(urlsplit(form.url).path).url_name == url_name
    assert TOKEN_FIELD in form.values
    return form


def with_an_address_in_each_note(fields):
    """A reason that starts with a small letter is a choice."""
    notes = fields.keys() & {"reason", "note", "comment", "text", "summary"}
    return fields | {name: f"{fields[name]} {ADDRESS}" for name in notes if fields[name][:1].isupper()}


def assert_refused(form, plan):
    before = database_contents()
    response = form.submit(plan.fields, follow=False)
    assert database_contents() == before, "A stale form acted."
    if response.status_code == 302:
        response = form.browser.get(response["Location"], follow=True)
    if response.status_code != 404:
        page = BeautifulSoup(response.text, "html.parser")
        assert page.select(".note-bad, .note-warn:not(.standing)"), "A stale form was not told so."
        for name in ("reason", "note", "comment"):
            assert plan.fields.get(name, "") in page.decode(formatter=None), "Typed text was lost."


def test_every_route_that_takes_a_post_is_on_the_base_view_and_has_a_scenario():
    posted = [route for route in routes(get_resolver().url_patterns) if route.callback.takes_posts]
    on_base = [
        route for route in posted if issubclass(getattr(route.callback, "view_class", object), ActionView)
    ]
    assert {route.name for route in posted if route not in on_base} == _FOR_PROGRAMS | _ALLAUTH
    assert {route.name for route in on_base} == set(SCENARIOS)


def test_a_function_view_takes_no_post(world):
    assert world.browser("support").post("/statuses/").status_code == 405


@pytest.mark.parametrize("url_name", sorted(SCENARIOS))
def test_a_form_acts_once_and_not_when_stale(world, url_name):
    plan = SCENARIOS[url_name](world)
    plan.fields = with_an_address_in_each_note(plan.fields)
    browser = world.browser(plan.role) if plan.role else Client()
    form = open_form(browser, plan, url_name)
    if resolve(urlsplit(form.url).path).func.view_class.repeatable:
        assert_repeatable(form, plan)
        return
    if plan.change:
        plan.change()
        assert_refused(form, plan)
        form = open_form(browser, plan, url_name)
    other_tab = None if plan.change or plan.never_stale else open_form(browser, plan, url_name)

    before = database_contents()
    first = form.submit(plan.fields)
    assert plan.then or database_contents() != before, BeautifulSoup(first.text, "html.parser").main.get_text(
        " ", strip=True
    )
    after = database_contents()
    second = form.submit(plan.fields, follow=False)
    assert database_contents() == after, "It acted twice."
    if first.redirect_chain:
        assert second["Location"] == first.redirect_chain[0][0]
        second = browser.get(second["Location"], follow=True)
        second.redirect_chain = first.redirect_chain
    else:
        second.redirect_chain = []
    assert outcome_of(second) == outcome_of(first)
    if plan.then:
        plan.then(browser, second)
        assert database_contents() != before

    if ADDRESS in str(plan.fields):
        assert tables_holding(ADDRESS) == [], "A note was stored in clear."
        assert plan.then or ADDRESS not in second.text, "A note was shown unmasked."
    if other_tab:
        assert_refused(other_tab, plan)


def assert_repeatable(form, plan):
    """A download or a reveal is served each time, and its address can be opened after signing in again."""
    for _ in range(2):
        response = form.submit(plan.fields)
        assert response.status_code == 200
        assert response.getvalue()
        assert response.streaming or 'class="note note-bad' not in response.content.decode(errors="replace")
    assert form.browser.get(form.url, follow=True).status_code == 200
