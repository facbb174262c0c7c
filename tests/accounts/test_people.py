import re

from django.test import Client

from notifications.accounts import services
from notifications.accounts.models import Instance, Person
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


def test_a_new_api_key_is_shown_once_and_works(world):
    admin = world.browser("admin")
    key = re.search(r'value="(nl_[\w-]+)"', admin.post("/api-keys/new/", {"name": "Billing"}).text)[1]
    assert Client(headers={"Authorization": f"Bearer {key}"}).get("/api/v1/notices").status_code == 200
    assert key not in admin.get("/api-keys/").text
