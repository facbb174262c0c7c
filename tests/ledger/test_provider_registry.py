"""An edit of providers.toml needs no restart."""

import pytest
from django.conf import settings
from django_q.signals import pre_execute

from notifications.core.errors import SetupError
from notifications.ledger import provider_registry
from notifications.ledger.sending.sender import Sender
from notifications.sandbox.server import providers_toml


@pytest.fixture
def edit(world, monkeypatch):
    monkeypatch.setattr(provider_registry, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(provider_registry, "BETWEEN_LOOKS_SECONDS", 0)
    # An earlier test may have moved the monotonic clock on.
    monkeypatch.setattr(provider_registry, "_looked_at", 0)
    return lambda old, new: settings.PROVIDERS_FILE.write_text(
        providers_toml(world.sandbox.url).replace(old, new)
    )


def test_a_slice_keeps_its_providers_and_the_next_has_the_edit(world, edit):
    sender = Sender()
    assert not sender.should_hand_over(0)
    edit("[mail]", "[renamed]")
    assert sender.should_hand_over(0)
    assert list(provider_registry.providers()) == ["mail", "text"]
    sender.close()
    pre_execute.send("django_q")
    assert not provider_registry.was_edited()
    world.call("notices", world.request())
    world.send()
    assert world.api.get("/api/v1/notices").json()["items"][0]["attempts"][0]["provider"] == "renamed"


def test_a_bad_edit_leaves_the_last_good_one_in_force_also_for_a_new_process(world, edit, monkeypatch):
    admin = world.browser("admin")
    edit("[mail]", "[renamed]")
    assert "provider-renamed" in admin.get("/providers/").text
    edit("token =", "tokn =")
    for _ in range(2):
        page = admin.get("/providers/").text
        assert "provider-renamed" in page
        assert "<code>tokn</code> is not a key" in page
        monkeypatch.setattr(provider_registry, "_loaded", None)
    with pytest.raises(SetupError):
        provider_registry.start()
    edit("[mail]", "[mended]")
    page = admin.get("/providers/").text
    assert "provider-mended" in page
    assert "not in use" not in page


def test_a_file_that_is_being_saved_is_not_taken_for_an_empty_one(world, edit, monkeypatch):
    monkeypatch.setattr(provider_registry, "SETTLE_SECONDS", 600)
    for half_way in (lambda: settings.PROVIDERS_FILE.write_text(""), settings.PROVIDERS_FILE.unlink):
        half_way()
        provider_registry.refresh()
        assert list(provider_registry.providers()) == ["mail", "text"]
