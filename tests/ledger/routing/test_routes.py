import pytest

from notifications.ledger.routing import pauses
from notifications.sandbox.server import providers_toml
from tests.instance import free_port
from tests.ledger.support import act, notice_page, providers_used, with_spare


def test_a_route_carries_waiting_and_new_notices_of_its_template_alone(world):
    with_spare(world)
    world.release("terms")
    routed, other = world.post(template="terms"), world.post()
    act(world, "admin", "template/terms/route", email="spare")
    world.send()
    assert (providers_used(world, routed), providers_used(world, other)) == (["spare"], ["mail"])
    assert "an admin routed this template" in notice_page(world, routed)
    act(world, "admin", "template/terms/route")
    again = world.post(template="terms")
    world.send()
    assert providers_used(world, again) == ["mail"]


def test_only_an_admin_routes_and_only_to_a_provider_of_the_channel(world):
    assert world.browser("operator").get("/sending/template/login-code/route/").status_code == 403
    assert "Select a valid choice" in act(world, "admin", "template/login-code/route", sms="mail")
    assert "Choose the provider" in act(world, "admin", "template/login-code/route", only="on")


def test_the_next_provider_takes_over_until_a_probe_succeeds(world):
    with_spare(world)
    world.sandbox.inject("bad-credentials")
    moved = world.post()
    world.work(seconds=3)
    assert providers_used(world, moved) == ["mail", "spare"]
    assert "because “mail” was paused" in notice_page(world, moved)
    world.wait(seconds=30)
    probe = world.post()
    world.send()
    assert (providers_used(world, probe), pauses.current()) == (["mail"], [])


def test_a_retry_leaves_a_provider_that_is_out_of_reach_but_not_one_that_throttles(world):
    with_spare(world, f"http://127.0.0.1:{free_port()}")
    moved = world.post()
    world.work(seconds=3)
    assert (providers_used(world, moved), len(world.sandbox.received())) == (["mail", "spare"], 1)
    assert "certainly did not take" in notice_page(world, moved)
    with_spare(world)
    throttled = world.post("throttled@example.com")
    world.work(minutes=1)
    assert providers_used(world, throttled) == ["mail", "mail"]


def test_an_unknown_never_moves_even_when_the_policy_resends_it(world):
    with_spare(world)
    world.release("terms", on_unknown="resend", poll_after=["1 s"], watch_after=[])
    world.sandbox.inject("dropped-first")
    notice = world.post(template="terms")
    world.send()
    act(world, "operator", "provider/mail/pause")
    world.work(2, minutes=1)
    assert world.states(notice) == ["submission_unknown", "queued"]
    act(world, "operator", "provider/mail/resume", pace=5)
    world.work(1, seconds=1)
    assert providers_used(world, notice) == ["mail", "mail"]
    assert "an unknown never moves" in notice_page(world, notice)


@pytest.mark.parametrize(
    ("spare", "path", "fields"),
    [
        ("sandbox = true", "template/security-alert/route", {"email": "mail", "only": "on"}),
        ("sandbox = true", "provider/spare/settings", {"pace": 5}),
        ("sandbox = true", "provider/spare/observe", {}),
        ("sandbox = true", "provider/spare/pause", {}),
        ("sandbox = false", "provider/spare/settings", {"pace": 5, "takes_over": "on"}),
    ],
)
def test_notices_wait_rather_than_go_to_a_provider_that_may_not_take_over(world, spare, path, fields):
    with_spare(world, spare=spare)
    act(world, "admin", path, **fields)
    act(world, "admin", "provider/mail/pause")
    notice = world.post()
    world.send()
    assert world.states(notice) == ["queued"]


@pytest.mark.parametrize(("only", "provider"), [({}, "mail"), ({"only": "on"}, None)])
def test_a_route_to_a_provider_that_was_removed(world, only, provider):
    with_spare(world)
    act(world, "admin", "template/security-alert/route", email="spare", **only)
    world.use_providers(providers_toml(world.sandbox.url))
    notice = world.post()
    world.send()
    assert providers_used(world, notice) == [provider]
    assert "no longer set up" in world.browser("operator").get("/sending/").text
