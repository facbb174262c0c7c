"""Single sign-on, against a real OpenID provider on loopback."""

import re
import socket
import threading
import time

import pytest
from allauth.mfa.models import Authenticator
from django.db import connection
from django.test import Client
from oidc_provider_mock import run_server_in_thread

from notifications.accounts import services
from notifications.accounts.authentication import sso_settings
from notifications.accounts.models import Person
from notifications.core import sql
from notifications.core.errors import SetupError
from tests.accounts.support import answer, code_for, events, is_in, leave_for, set_up_app, visit
from tests.forms.support import PageForm
from tests.tls import self_signed, speak_only_tls
from tests.waiting import eventually


def outsider():
    return Person.objects.get(sso_subject__isnull=False)


def test_groups_give_roles_at_each_sign_in(provider):
    page = visit(provider, groups=["cn=legal,dc=example", "it", "other"])
    assert page.request["PATH_INFO"] == "/statuses/"
    person = outsider()
    assert (person.name, person.username, person.roles) == (
        "Outside Approver",
        "sso:outside",
        ["approver", "admin"],
    )
    assert events("person.signed_in")[-1].detail == {"with": ["single sign-on"]}
    assert page.client.get("/accounts/password/")["Location"] == "/accounts/security/"

    visit(provider, groups="compliance", name="Renamed Approver")
    assert page.client.get("/people/").status_code == 403
    assert events("person.renamed")[0].detail == {
        "name_before": "Outside Approver",
        "name": "Renamed Approver",
    }
    assert "None of your groups" in visit(provider, groups=[]).text
    assert not is_in(page.client)
    assert [(e.actor_id, e.detail["roles"]) for e in events("person.access_changed")] == [
        ("sso", ["approver"]),
        ("sso", []),
    ]


@pytest.mark.parametrize("groups", [[], ["Compliance team"], "it-support", None, 7, [["it"]]])
def test_a_stranger_gets_no_account(provider, groups):
    assert "None of your groups" in visit(provider, groups=groups).text
    assert not Person.objects.filter(sso_subject__isnull=False)
    assert len(events("sign_in.sso_refused")) == 1


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm.roles", {"realm": {"roles": ["it"]}}),
        ("https://example.com/g", {"https://example.com/g": ["it"]}),
    ],
)
def test_groups_may_be_in_another_claim(provider, settings, claim, claims):
    settings.OIDC |= {"GROUPS_CLAIM": claim}
    visit(provider, **claims)
    assert outsider().roles == ["admin"]


def test_a_matching_name_or_username_never_opens_an_existing_account(world, provider):
    local = world.person("approver")
    for subject in ("one", "two"):
        page = visit(provider, subject, name=local.name, preferred_username=local.username)
        assert page.wsgi_request.user.sso_subject
    assert len({p.name for p in Person.objects.filter(name__startswith=local.name)}) == 3
    assert world.person("approver").sso_subject is None


def test_an_admin_can_switch_someone_off_but_not_change_their_roles(world, provider):
    browser = visit(provider).client
    world.browser("admin").post(f"/people/{outsider().pk}/", {"roles": ["admin"]})
    assert (outsider().roles, is_in(browser)) == (["approver"], False)
    assert "switched off" in visit(provider).text


def test_a_change_of_groups_does_not_undo_a_switching_off_at_the_same_moment(provider, monkeypatch):
    def switch_off():
        Person.objects.filter(sso_subject__isnull=False).update(is_active=False)
        connection.close()

    def meanwhile(*arguments, **access):
        admin.start()
        eventually(lambda: not admin.is_alive() or sql.fetch("SELECT FROM pg_locks WHERE NOT granted"))
        set_access(*arguments, **access)

    visit(provider)
    admin, set_access = threading.Thread(target=switch_off), services.set_access
    monkeypatch.setattr(services, "set_access", meanwhile)
    visit(provider, groups=["it"])
    admin.join()
    assert (outsider().roles, outsider().is_active) == (["admin"], False)


def test_a_blank_name_gives_way_to_the_username(provider):
    visit(provider, name=" ")
    assert outsider().name == "Outside"


def test_a_password_is_no_way_around_the_provider(provider):
    visit(provider)
    person = outsider()
    person.set_password("a long enough phrase")
    person.save()
    typed = {"login": person.username, "password": "a long enough phrase"}
    page = Client().post("/accounts/login/", typed, follow=True)
    assert ("uses single sign-on" in page.text, is_in(page.client)) == (True, False)
    # A refused passkey that still counted would spare the next sign-in its second factor.
    visit(provider, browser=page.client)
    assert events("person.signed_in")[-1].detail == {"with": ["single sign-on"]}


def test_a_second_factor_is_required_here_unless_the_provider_is_trusted_with_it(provider, settings):
    settings.SECOND_FACTOR_REQUIRED = True
    settings.OIDC |= {"SECOND_FACTOR": "provider"}
    browser = visit(provider).client
    assert is_in(browser)
    settings.OIDC |= {"SECOND_FACTOR": "here"}
    assert not is_in(browser)
    secret, _ = set_up_app(browser)
    browser = visit(provider).client
    assert not is_in(browser)
    browser.post("/accounts/login/second-factor/", {"code": code_for(secret, 1)})
    assert is_in(browser)


def test_confirming_needs_the_same_person_to_give_their_credentials_again(provider):
    browser = visit(provider).client
    leave_for(browser, minutes=6)
    guarded, now = "/accounts/security/app/", int(time.time())
    assert "Confirm with single sign-on" in browser.get(guarded, follow=True).text
    assert "someone other than you" in visit(provider, "two", browser, auth_time=now).text
    assert "credentials again" in visit(provider, "one", browser, auth_time=now - 600).text
    assert (browser.get(guarded).status_code, events("person.confirmed_identity")) == (302, [])
    assert "Setup key" in visit(provider, "one", browser, auth_time=now, next_url=guarded).text
    assert events("person.confirmed_identity")[0].detail == {"with": "single sign-on"}


def test_a_form_that_needed_confirmation_is_shown_again(provider):
    browser, remove = visit(provider).client, "/accounts/security/app/remove/"
    set_up_app(browser)
    leave_for(browser, minutes=6)
    browser.post(remove)
    assert Authenticator.objects.exists()
    page = visit(provider, "one", browser, auth_time=int(time.time()), next_url=remove)
    PageForm(browser, page, "Remove the app").submit()
    assert not Authenticator.objects.exists()


def test_an_answer_works_once_in_the_browser_that_asked_and_leads_nowhere_else(provider):
    browser = Client()
    back = answer(provider, browser, next_url="https://example.com/")
    assert Client().get(back).status_code == 403
    assert browser.get(back)["Location"] == "/"
    assert browser.get(back).status_code == 403


def test_trouble_at_the_provider_is_explained(provider, settings):
    browser = Client()
    for _ in range(2):
        state = re.search(r"state=\w+", browser.get("/accounts/sso/")["Location"])[0]
        assert (
            "cancelled or denied" in browser.get(f"/accounts/sso/callback/?error=access_denied&{state}").text
        )
    assert len(events("sign_in.sso_refused")) == 1
    settings.OIDC |= {"CLIENT_SECRET": "wrong"}
    assert "answer was not valid" in visit(provider).text
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.OIDC |= {"ISSUER": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        assert "could not be reached" in browser.get("/accounts/sso/").text
    settings.OIDC = {}
    assert browser.get("/accounts/sso/").status_code == 404


def test_the_providers_certificate_is_checked_against_the_operators_file(
    provider, settings, monkeypatch, tmp_path
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    own, other = tmp_path / "own.pem", tmp_path / "other.pem"
    self_signed(other)
    with run_server_in_thread() as server:
        speak_only_tls(server, self_signed(own))
        settings.OIDC |= {"ISSUER": f"https://127.0.0.1:{server.server_port}"}
        for trusted, status in ((own, 302), (other, 502), (tmp_path / "moved.pem", 502)):
            monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
            assert Client().get("/accounts/sso/").status_code == status


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"ISSUER": "http://login.example.com"}, "https"),
        ({"CLIENT_ID": None}, "NOTICELEDGER_OIDC_CLIENT_ID"),
        ({"ADMIN_GROUPS": None}, "at least one role"),
        ({"ADMINS_GROUPS": "it"}, "ADMINS_GROUPS is not a setting"),
        ({"SECOND_FACTOR": "no"}, "here or provider"),
    ],
)
def test_faulty_settings_are_named(settings, change, complaint):
    sound = {
        "ISSUER": "https://login.example.com",
        "CLIENT_ID": "a",
        "CLIENT_SECRET": "b",
        "ADMIN_GROUPS": "it",
    }
    settings.OIDC = {name: value for name, value in (sound | change).items() if value}
    with pytest.raises(SetupError, match=complaint):
        sso_settings.read()
