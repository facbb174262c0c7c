"""What ends a session, and what slows guessing."""

import os
import subprocess
import sys

import pytest
from django.test import Client

from notifications.accounts.models import Person
from notifications.core import sql
from tests.accounts.support import events, give_password, is_in, leave_for

LIMITED = "Too many failed attempts"


def test_switching_someone_back_on_revives_no_session(world):
    admin, unused = world.browser("admin"), world.browser("support")
    page = f"/people/{world.person('support').pk}/"
    admin.post(page, {"roles": ["support"]})
    assert "switched off" in give_password(world, "support").text
    assert len(events("sign_in.switched_off")) == 1
    admin.post(page, {"roles": ["support"], "is_active": "on"})
    assert not is_in(unused)
    assert is_in(give_password(world, "support").client)


def test_a_person_and_an_admin_can_end_sessions(world):
    here, elsewhere = world.browser("support"), world.browser("support")
    here.post("/accounts/logout/elsewhere/")
    assert (is_in(here), is_in(elsewhere)) == (True, False)
    world.browser("admin").post(f"/people/{world.person('support').pk}/sign-out/")
    assert not is_in(here)
    assert len(events("person.sessions_ended")) == 2


@pytest.mark.parametrize("headers", [{"HX-Request": "true"}, {"Sec-Fetch-Mode": "cors"}])
def test_a_page_that_refreshes_itself_keeps_no_session_alive(world, headers):
    browser = world.browser("support")
    leave_for(browser, minutes=20)
    assert "Sign out" in browser.get("/notices/", headers=headers).text
    leave_for(browser, minutes=11)
    assert browser.get("/notices/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert "signed out after 30 minutes without activity" in browser.get("/notices/", follow=True).text
    assert len(events("person.timed_out")) == 1


def test_activity_keeps_a_session_for_twelve_hours_and_no_longer(world):
    browser, still_in = world.browser("support"), []
    for _ in range(25):
        leave_for(browser, minutes=29)
        still_in.append(is_in(browser))
    assert still_in == [True] * 24 + [False]


def forwarded(addresses):
    return {"headers": {"X-Forwarded-For": addresses}}


def guess(number, addresses):
    return (
        Client()
        .post("/accounts/login/", {"login": f"u{number}", "password": "x"}, **forwarded(addresses))
        .text
    )


def test_guesses_at_one_account_are_limited_from_any_address(world, settings):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1
    for number in range(5):
        assert (
            LIMITED not in give_password(world, "admin", password="x", **forwarded(f"192.0.2.{number}")).text
        )
    for _ in range(2):
        assert LIMITED in give_password(world, "admin", **forwarded("192.0.2.9")).text
    assert len(events("sign_in.limited")) == 1
    assert is_in(give_password(world, "support", **forwarded("192.0.2.9")).client)
    assert "192.0.2" not in str(sql.fetch("SELECT * FROM cache"))


def test_behind_a_proxy_a_client_is_limited_by_the_address_that_the_proxy_saw(world, settings):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1
    limited = [LIMITED in guess(number, f"198.51.100.{number}, 192.0.2.1") for number in range(11)]
    assert limited == [False] * 10 + [True]
    assert is_in(give_password(world, "support", **forwarded("192.0.2.2")).client)


def test_the_addresses_of_one_ipv6_subscriber_share_a_limit(world, settings):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1
    assert [LIMITED in guess(number, f"2001:db8::{number}") for number in range(11)][9:] == [False, True]
    assert LIMITED not in guess(11, "2001:db8:0:1::1")


@pytest.mark.parametrize(("proxies", "header"), [(0, "192.0.2.{}"), (2, "192.0.2.{}"), (1, "unknown-{}")])
def test_a_header_that_no_proxy_vouches_for_is_ignored(world, settings, proxies, header):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxies
    assert [LIMITED in guess(number, header.format(number)) for number in range(11)][9:] == [False, True]


def run(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "noticeledger", *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def test_another_process_sees_the_same_limit(world):
    for _ in range(5):
        guess(1, "")
    attempt = (
        "from django.test import Client;"
        "print(Client(SERVER_NAME='localhost').post('/accounts/login/', {'login': 'u1', 'password': 'x'}).text)"
    )
    assert LIMITED in run("shell", "-c", attempt).stdout


def test_the_deployment_check_is_clean_with_an_https_address():
    result = run(
        "check", "--deploy", "--fail-level", "WARNING", NOTICELEDGER_URL="https://notices.example.com"
    )
    assert (result.returncode, result.stdout) == (0, "System check identified no issues (2 silenced).\n")


def test_a_mistyped_setting_stops_start_up():
    result = run("check", NOTICELEDGER_SECOND_FACTOR="requried")
    assert (result.returncode, "must be required or optional" in result.stderr) == (1, True)


def test_only_what_the_proxy_calls_plain_http_is_redirected(db, settings):
    settings.SECURE_SSL_REDIRECT, settings.SECURE_SSL_HOST = True, "notices.example.com"
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    assert Client().get("/api/v1/openapi.json").status_code == 200
    plain = Client().get("/notices/", headers={"X-Forwarded-Proto": "http"})
    assert plain["Location"] == "https://notices.example.com/notices/"


def test_a_new_password_does_not_commit_without_its_audit_event(world, monkeypatch):
    browser, old = world.browser("admin"), world.credentials["users"]["admin"]["password"]
    monkeypatch.setattr("notifications.core.audit.services.record", lambda *_: 1 / 0)
    new = "a quite different passphrase"
    with pytest.raises(ZeroDivisionError):
        browser.post("/accounts/password/", {"oldpassword": old, "password1": new, "password2": new})
    assert world.person("admin").check_password(old)


def test_a_new_password_does_not_undo_what_an_admin_did_while_it_was_hashed(world, monkeypatch):
    def switch_off_meanwhile(person, password):
        Person.objects.filter(pk=person.pk).update(is_active=False)
        set_password(person, password)

    browser, old = world.browser("support"), world.credentials["users"]["support"]["password"]
    set_password, new = Person.set_password, "a quite different passphrase"
    monkeypatch.setattr(Person, "set_password", switch_off_meanwhile)
    browser.post("/accounts/password/", {"oldpassword": old, "password1": new, "password2": new})
    assert (world.person("support").check_password(new), world.person("support").is_active) == (True, False)
