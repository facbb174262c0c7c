import re

import pytest

from notifications.core import clock
from notifications.ledger import provider_registry
from notifications.ledger.routing import pauses
from notifications.ledger.sending import dispatch
from notifications.mailings import services
from tests.mailings.support import confirmed, feed, send_all, table

ROWS = [f"reader-{n}@example.com,Reader" for n in range(12)]


def time_left(world, mailing):
    page = world.browser("operator").get(f"/mailings/{mailing.id}/").text
    return "".join(re.findall(r'id="time-left">([^<]*)', page))


def started(world, pace, rows=ROWS, header="email,name", **policy):
    world.release("news", **policy)
    mailing = confirmed(world, table(*rows, header=header), template="news", pace=pace)
    feed()
    return mailing


def quiet(start, end):
    """Quiet hours, in minutes from now."""
    now = clock.now().hour * 60 + clock.now().minute
    return {
        name: "{:02}:{:02}".format(*divmod((now + at) % 1440, 60))
        for name, at in (("start", start), ("end", end))
    }


def test_it_follows_the_pace_and_is_not_given_while_anything_is_paused(world):
    mailing, by = started(world, 1), world.person("operator").actor
    send_all(world)
    assert time_left(world, mailing) == "About 11 minutes to go."
    for subject, said in {mailing.template: "its template is paused", "mail": "“mail” is paused"}.items():
        pauses.pause(subject, reason="Doubt", by=by)
        assert time_left(world, mailing) == f"It waits, because {said}."
        pauses.resume(subject, reason="Cleared", by=by)
    services.pause(mailing.id, reason="Wait", by=by)
    assert time_left(world, mailing) == ""


@pytest.mark.parametrize(
    ("minutes", "said"),
    [
        ((-60, 480), "It waits for quiet hours to end, on "),
        ((5, 480), "It will not finish before quiet hours begin, on "),
        ((60, 480), "About 11 minutes to go."),
    ],
)
def test_it_keeps_to_quiet_hours(world, minutes, said):
    mailing = started(world, 1, quiet_hours=quiet(*minutes))
    send_all(world)
    assert time_left(world, mailing).startswith(said)


def test_it_is_not_known_with_quiet_hours_in_many_zones(world):
    rows = [f"{row},Asia/Tokyo" for row in ROWS]
    mailing = started(world, 1, rows, "email,name,time_zone", quiet_hours=quiet(60, 120))
    assert "is not known" in time_left(world, mailing)


def test_it_keeps_to_the_providers_limit(world):
    world.provider_options("send_rate = 0.01")
    assert time_left(world, started(world, 60)) == "About 20 minutes to go."


def test_it_is_measured_when_the_pace_is_not_what_limits_it(world):
    mailing = started(world, None)
    assert time_left(world, mailing) == ""
    assert len(dispatch.claim(provider_registry.providers()["mail"], 5)) == 5
    world.wait(seconds=50)
    assert time_left(world, mailing) == "", "no worker is feeding it"
    feed()
    assert time_left(world, mailing) == "About 2 minutes to go."
