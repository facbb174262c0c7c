import io
import re

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core import signing
from django.core.management import CommandError, call_command
from django.test import Client

from notifications.accounts import services
from notifications.accounts.roles import Role
from notifications.core.encryption.models import EncryptedRecord
from tests.accounts.support import (
    ask_for_setup_key,
    code_for,
    events,
    give_password,
    is_in,
    leave_for,
    set_up_app,
)

SECOND_STEP = "/accounts/login/second-factor/"
NEW_PASSWORD = "another long phrase"


def give_code(world, role, code):
    browser = give_password(world, role).client
    assert not is_in(browser)
    browser.post(SECOND_STEP, {"code": code})
    return browser


def recover(*arguments):
    printed = io.StringIO()
    call_command("recover", *arguments, stdout=printed)
    return printed.getvalue()


def test_a_real_instance_admits_nobody_without_a_second_factor(db):
    browser = Client()
    account = {"name": "First Admin", "username": "first", "password": NEW_PASSWORD, "time_zone": "UTC"}
    page = browser.post(f"/join/{services.invite_first_admin()}/", account, follow=True)
    assert "Set up a second factor" in page.text
    for path in ("/people/", "/notices/", "/accounts/password/"):
        assert browser.get(path)["Location"] == "/accounts/security/"
    browser.post("/people/invite/", {"name": "Second Person", "roles": ["admin"]})
    assert not services.open_invitations()
    set_up_app(browser)
    assert browser.get("/people/").status_code == 200
    browser.post("/accounts/security/app/remove/")
    assert browser.get("/people/")["Location"] == "/accounts/security/"
    assert [e.detail["kind"] for e in events("second_factor.removed")] == [
        "authenticator app",
        "recovery codes",
    ]


def test_a_test_instance_needs_only_passwords_unless_told_otherwise(world, settings):
    browsers = [give_password(world, role).client for role in Role.values]
    assert all(map(is_in, browsers))
    settings.SECOND_FACTOR_REQUIRED = True
    assert not any(map(is_in, browsers))


def test_a_code_is_asked_for_and_works_once(world):
    earlier, browser = world.browser("support"), world.browser("support")
    secret, recovery_codes = set_up_app(browser)
    assert (is_in(browser), is_in(earlier), len(recovery_codes)) == (True, False, 10)
    assert recovery_codes[0] not in browser.get("/accounts/security/codes/").text
    for code in (code_for(secret, 1), recovery_codes[0]):
        assert is_in(give_code(world, "support", code))
        assert not is_in(give_code(world, "support", code))
    assert [event.detail["with"] for event in events("person.signed_in")[-2:]] == [
        ["password", "authenticator app"],
        ["password", "recovery codes"],
    ]
    assert len(events("sign_in.second_factor_failed")) == 2
    browser.post("/accounts/security/codes/new/")
    assert not is_in(give_code(world, "support", recovery_codes[1]))


def test_someone_switched_off_halfway_through_signing_in_gets_no_session(world):
    secret, _ = set_up_app(world.browser("support"))
    browser = give_password(world, "support").client
    world.browser("admin").post(f"/people/{world.person('support').pk}/", {"roles": ["support"]})
    browser.post(SECOND_STEP, {"code": code_for(secret, 1)})
    assert "_auth_user_id" not in browser.session


def test_guessing_codes_is_limited_even_with_the_right_password(world):
    secret, _ = set_up_app(world.browser("support"))
    for wrong in ("x", "１２３", "1" * 5000, "1234567", "-"):
        assert not is_in(give_code(world, "support", wrong))
    browser = give_password(world, "support").client
    assert "Too many failed attempts" in browser.post(SECOND_STEP, {"code": code_for(secret, 1)}).text


@pytest.mark.parametrize("credential", ["", "{}", "[1]", '"x"', "not json", '{"id": 1, "response": {}}'])
def test_what_is_not_a_passkey_is_refused(world, credential):
    browser, sent = world.browser("support"), {"credential": credential}
    assert "There is a problem" in browser.post("/accounts/security/passkeys/add/", sent).text
    assert not is_in(Client().post("/accounts/login/passkey/", sent).client)
    set_up_app(browser)
    assert not is_in(give_password(world, "support").client.post(SECOND_STEP, sent).client)


def test_secrets_are_encrypted_and_destroyed_with_their_factor(world):
    browser, plaintexts = world.browser("support"), EncryptedRecord.objects.count()
    pending, stored = ask_for_setup_key(browser), Session.objects.get().session_data
    assert not stored.startswith(".")  # Which would mean compressed.
    assert pending.encode() not in signing.b64_decode(stored.partition(":")[0].encode())
    secret, _ = set_up_app(browser)
    app, codes = Authenticator.objects.order_by("-type")
    assert secret not in str(app.data)
    assert EncryptedRecord.objects.filter(pk__in=[app.data["secret"], codes.data["seed"]]).count() == 2
    browser.post("/accounts/security/app/remove/")
    assert EncryptedRecord.objects.count() == plaintexts


def test_changing_factors_later_asks_for_a_credential_again(world):
    browser = world.browser("support")
    secret, _ = set_up_app(browser)
    leave_for(browser, minutes=6)
    remove = "/accounts/security/app/remove/"
    page = browser.post(remove, follow=True)
    assert "Confirm that it is you" in page.text
    assert Authenticator.objects.exists()
    browser.post("/accounts/reauthenticate/code/", {"code": code_for(secret, 1), "next": remove})
    assert not Authenticator.objects.exists()
    assert events("person.confirmed_identity")[0].detail == {"with": "authenticator app"}


def test_the_command_line_lets_someone_back_in_who_lost_their_second_factor(world):
    browser = world.browser("admin")
    set_up_app(browser)
    recover(world.person("admin").username.upper(), "--lost", "second-factor", "--reason", "Phone lost")
    assert not is_in(browser)
    assert is_in(give_password(world, "admin").client)
    (event,) = events("person.credentials_reset")
    assert (event.actor_id, event.has_note, event.detail["password"]) == ("command", True, False)
    with pytest.raises(CommandError, match="Nobody has the username"):
        recover("nobody", "--lost", "password")
    with pytest.raises(CommandError, match="recover"):
        call_command("changepassword", world.person("admin").username)


def test_a_password_link_works_once_and_does_not_skip_the_second_factor(world):
    def new_link():
        return re.search(
            r"/accounts/password/\S+", recover(world.person("admin").username, "--lost", "password")
        )[0]

    secret, _ = set_up_app(world.browser("admin"))
    older, link = new_link(), new_link()
    assert "not correct" in give_password(world, "admin").text
    assert "There is a problem" in Client().post(link, {"password": "short"}).text
    assert not is_in(Client().post(link, {"password": NEW_PASSWORD}).client)
    assert [Client().get(each).status_code for each in (older, link)] == [404, 404]
    world.credentials["users"]["admin"]["password"] = NEW_PASSWORD
    assert is_in(give_code(world, "admin", code_for(secret, 1)))
    link = new_link()
    world.wait(hours=25)
    assert Client().get(link).status_code == 404


def test_someone_whose_password_is_void_is_sent_to_their_link_to_change_it(world):
    recover(world.person("admin").username, "--lost", "password")
    # As after signing in with a passkey.
    assert "Choose one with the link" in world.browser("admin").get("/accounts/password/", follow=True).text
