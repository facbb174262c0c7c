import pytest

from tests.providers.support import TABLES


@pytest.mark.parametrize("kind", [*TABLES, "smtp"])
def test_every_kind_is_shown_and_checked_without_a_send(world, public, line, kind):
    line(kind)
    admin = world.browser("admin")
    assert ("/hooks/main/" in admin.get("/providers/").text) == (kind != "smtp")
    checked = admin.post("/providers/check/").text
    assert ("accepts the" in checked, ">Fault<" in checked, world.sandbox.requests("send")) == (
        True,
        False,
        0,
    )
