import pytest

from notifications.accounts.models import Person
from notifications.content.models import Revision, Template
from notifications.ledger import provider_registry
from reconcile.provider_status.examples import EXAMPLES

STARTER = "/new-template/starter/"


def test_the_guide_is_for_admins_and_only_until_the_first_notice(world):
    admin = world.browser("admin")
    assert admin.get("/")["Location"] == "/getting-started/"
    assert "give yourself the Author role" in admin.get("/getting-started/").text
    assert world.browser("operator").get("/")["Location"] == "/dashboard/"
    world.post()
    assert admin.get("/")["Location"] == "/dashboard/"
    assert "set-up is complete" in admin.get("/getting-started/", follow=True).text


def test_whoever_takes_the_starter_cannot_approve_it(world):
    Person.objects.filter(pk=world.person("author").pk).update(roles=["author", "approver", "admin"])
    alone = world.browser("author")
    assert "There is a problem" in alone.post(STARTER, {"address": "me@example.com", "name": "A\u202eB"}).text
    assert not Template.objects.filter(key="first-notice")
    alone.post(STARTER, {"address": "me@example.com"})
    revision = Revision.objects.get(template__key="first-notice")
    assert (revision.editor_ids, revision.approvals_needed) == ([world.person("author").pk], 1)
    assert "someone else must approve" in alone.get("/templates/first-notice/1/approve/").text
    assert "already under Templates" in alone.post(STARTER, {"address": "me@example.com"}).text


def test_the_starter_is_a_text_where_only_texts_can_be_sent(world):
    world.use_providers(EXAMPLES["Twilio, for texts"])
    world.browser("author").post(STARTER)
    assert list(Revision.objects.get(template__key="first-notice").document.channels) == ["sms"]


def test_a_code_that_the_provider_refuses_is_reported_where_it_is_awaited(world):
    author = world.browser("author")
    author.post("/my-addresses/", {"address": "hard-bounce@example.com"})
    assert "did not reach you" not in author.get("/my-addresses/").text
    world.work(4, seconds=10)
    assert "did not reach you" in author.get("/my-addresses/").text


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_table_loads(name, settings, tmp_path):
    settings.PROVIDERS_FILE = tmp_path / "providers.toml"
    settings.PROVIDERS_FILE.write_text(EXAMPLES[name])
    assert len(provider_registry.on_disk()) == 1
