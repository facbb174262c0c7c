import io
import re

import pytest
from django.core.management import call_command
from django.test import Client

from notifications.accounts.models import Instance, Person
from notifications.accounts.people import services
from notifications.audit.models import AuditEvent

ACCOUNT = {"name": "First Admin", "username": "First", "password": "a long enough phrase"}


def test_the_first_admin_sets_the_instance_up_with_a_link_that_works_once(db):
    older, token = services.invite_first_admin(), services.invite_first_admin()
    browser = Client()
    assert "There is a problem" in browser.post(f"/join/{token}/", {**ACCOUNT, "password": "short"}).text
    response = browser.post(
        f"/join/{token}/", {**ACCOUNT, "default_country": "DE", "time_zone": "Europe/Berlin"}, follow=True
    )
    assert "Sign out" in response.text
    instance = Instance.current()
    assert (instance.default_country, instance.time_zone, instance.is_test) == ("DE", "Europe/Berlin", False)
    assert Person.objects.get().roles == ["admin"]
    assert [Client().get(f"/join/{each}/").status_code for each in (token, older)] == [404, 404]
    assert services.invite_first_admin() is None


def test_an_invitation_gives_its_name_and_roles_and_expires(world):
    def invite():
        page = world.browser("admin").post(
            "/people/invite/", {"name": "Second Person", "roles": ["author", "approver"]}
        )
        return re.search(r"/join/[\w-]+/", page.text)[0]

    used, unused = invite(), invite()
    taken = {**ACCOUNT, "username": world.person("admin").username.upper()}
    assert "already has this username" in Client().post(used, taken).text
    Client().post(used, ACCOUNT)
    person = Person.objects.get(username="first")
    assert (person.name, person.roles) == ("Second Person", ["author", "approver"])
    world.wait(days=8)
    assert Client().get(unused).status_code == 404


def test_sign_ins_and_failures_are_audited(world):
    user = world.credentials["users"]["support"]
    browser = Client()
    assert (
        browser.post("/accounts/login/", {"login": user["username"], "password": "wrong"}).status_code == 200
    )
    assert (
        browser.post(
            "/accounts/login/", {"login": user["username"].upper(), "password": user["password"]}
        ).status_code
        == 302
    )
    actions = (
        AuditEvent.objects.filter(object_id=world.person("support").pk)
        .order_by("id")
        .values_list("action", flat=True)
    )
    assert list(actions) == ["person.joined", "sign_in.failed", "person.signed_in"]


def test_switching_someone_off_ends_their_session_but_the_last_admin_stays(world):
    admin, support = world.browser("admin"), world.browser("support")
    admin.post(f"/people/{world.person('support').pk}/", {"roles": ["support"]})
    assert support.get("/notices/").status_code == 302
    refusal = admin.post(f"/people/{world.person('admin').pk}/", {"roles": ["author"], "is_active": "on"})
    assert "only admin" in refusal.text


@pytest.mark.parametrize(
    "name",
    [
        "Demo approver",
        "DEMO  APPROVER.",
        "Démo app\u200brover",
        "Dem\u043e approver",
        "\u202erevorppa",
        "...",
    ],
)
def test_nobody_is_invited_under_a_name_that_reads_like_another(world, name):
    page = world.browser("admin").post("/people/invite/", {"name": name, "roles": ["approver"]})
    assert "There is a problem" in page.text
    assert not services.open_invitations()


def test_an_invitation_is_not_for_the_admin_who_made_it_and_names_them(world):
    admin = world.person("admin")
    link, twin = (
        f"/join/{services.invite(name='Second Person', roles=['approver'], by=admin)}/" for _ in "12"
    )
    assert world.browser("admin").post(link, ACCOUNT).status_code == 403
    Client().post(link, ACCOUNT)
    assert Person.objects.get(username="first").invited_by == admin
    assert "already has this name" in Client().post(twin, ACCOUNT | {"username": "second"}).text


def test_invitations_can_be_kept_from_admins(world, settings):
    settings.ADMINS_MAY_INVITE = False
    page = world.browser("admin").post("/people/invite/", {"name": "Second Person", "roles": ["approver"]})
    assert "accounts come only from" in page.text
    assert not services.open_invitations()
    call_command("invite", "Second Person", "--role", "approver", stdout=io.StringIO())
    assert services.open_invitations()


def test_an_admin_changes_nothing_of_a_person_but_their_access(world):
    before = Person.objects.values().get(pk=world.person("approver").pk)
    sent = ACCOUNT | {"email": "admin@example.com", "roles": ["approver"], "is_active": "on"}
    assert world.browser("admin").post(f"/people/{before['id']}/", sent).status_code == 302
    assert Person.objects.values().get(pk=before["id"]) == before


def test_a_long_list_of_people_comes_in_pages(world):
    Person.objects.bulk_create(Person(username=f"u{n}", name=f"Person {n:03}") for n in range(200))
    admin = world.browser("admin")
    first = admin.get("/people/").text
    assert ("Person 199" in first, "?after=2" in first) == (False, True)
    assert "Person 199" in admin.get("/people/?after=2").text


def test_people_are_filtered_by_role_and_access(world):
    def listed(**filters):
        return [person for person, _ in world.browser("admin").get("/people/", filters).context["people"]]

    assert len(listed()) == 6
    assert listed(role="auditor", access="on") == [world.person("auditor")]
    assert listed(access="off") == listed(role="nobody") == []
