import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client

from notifications.accounts import services
from notifications.accounts.models import Instance, Person
from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from tests.accounts.support import give_password
from tests.waiting import eventually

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


def test_of_two_first_admins_at_once_one_is_told_that_the_link_is_spent(db, monkeypatch):
    def join(name):
        try:
            chosen = ACCOUNT | {"name": name, "username": name, "time_zone": "UTC"}
            return Client().post(f"/join/{tokens.pop()}/", chosen)
        finally:
            connection.close()

    def once_the_other_waits(*arguments, **more):
        eventually(lambda: sql.fetch("SELECT FROM pg_locks WHERE NOT granted"))
        set_up(*arguments, **more)

    tokens, set_up = [services.invite_first_admin() for _ in "12"], services.set_up
    monkeypatch.setattr(services, "set_up", once_the_other_waits)
    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(join, ("One", "Two")))
    assert sorted("already been used" in page.text for page in pages) == [False, True]
    assert Person.objects.count() == 1


def test_the_first_account_is_an_admins_whichever_link_makes_it(db):
    with pytest.raises(CommandError, match="no admin yet"):
        call_command("invite", "First Author", "--role", "author")
    token = services.invite(name="First Admin", roles=["admin", "author"], by=None)
    Client().post(f"/join/{token}/", ACCOUNT | {"time_zone": "UTC", "also_author": "on"})
    assert Person.objects.get().roles == ["author", "admin"]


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
    give_password(world, "support", password="wrong")
    Client().post("/accounts/login/", {"login": user["username"].upper(), "password": user["password"]})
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
    for change in ({"roles": ["author"], "is_active": "on"}, {"roles": ["admin"]}):
        assert "only admin" in admin.post(f"/people/{world.person('admin').pk}/", change).text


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
        return [person for person, _ in world.browser("admin").get("/people/", filters).context["rows"]]

    assert len(listed()) == 6
    assert listed(role="auditor", access="on") == [world.person("auditor")]
    assert listed(access="off") == listed(role="nobody") == []


def test_the_allow_list_takes_addresses_as_people_type_them(world):
    def save(typed):
        chosen = {"default_country": "DE", "time_zone": "UTC", "allowed_recipients": typed}
        return world.browser("admin").post("/settings/", chosen).text

    save("+1 (202) 555-0100\r\n0151 1234 5678, A Reader <a@bücher.example>; +44 7700-900???\n *@example.com")
    kept = ["+12025550100", "+4915112345678", "a@xn--bcher-kva.example", "+447700900???", "*@example.com"]
    assert Instance.current().allowed_recipients == kept
    assert "“example.com” would match nobody" in save("example.com")
    assert Instance.current().allowed_recipients == kept
