import pytest

from tests.providers.support import PUBLIC_URL, TABLES
from tests.reconcile.inbox.support import Line


@pytest.mark.parametrize("kind", [*TABLES, "smtp"])
def test_every_kind_is_shown_and_checked_without_a_send(world, settings, kind):
    settings.PUBLIC_URL = PUBLIC_URL
    Line(world, kind)
    admin = world.browser("admin")
    assert ("/hooks/main/" in admin.get("/providers/").text) == (kind != "smtp")
    checked = admin.post("/providers/check/").text
    assert ("accepts the" in checked, ">Fault<" in checked, world.sandbox.requests("send")) == (
        True,
        False,
        0,
    )
