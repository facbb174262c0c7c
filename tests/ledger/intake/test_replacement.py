"""A notice is replaced once."""

from functools import partial

import pytest

from notifications.core.audit.services import SYSTEM
from notifications.ledger.intake import services
from notifications.ledger.intake.replacement import AlreadyReplaced
from tests.threads import in_parallel


def at_once(requests):
    return in_parallel(*(partial(services.accept_one, request, by=SYSTEM) for request in requests))


@pytest.mark.parametrize("cancelled_first", [False, True])
def test_a_second_replacement_is_refused_and_told_of_the_first(world, cancelled_first):
    old = str(world.post(send_at=world.later(hours=1)))
    if cancelled_first:
        world.call(f"notices/{old}/cancel")
    first, second = world.request(replaces=old), world.request(replaces=old)
    new = world.call("notices", first).json()["id"]
    refused = world.call("notices", second)
    assert (refused.status_code, refused.json()["replaced_by"]) == (422, new)
    assert world.call("notices", first).status_code == 200
    assert world.call("notices", second | {"replaces": new}).status_code == 201
    world.work(1, hours=2)
    assert len(world.sandbox.received()) == 1
    assert f"replaced this notice with {new}" in world.api.get(f"/api/v1/notices/{old}/timeline").text


def test_in_a_batch_the_first_that_is_valid_replaces_it(world):
    old = str(world.post())
    notices = [world.request(replaces=old, data={}), world.request(replaces=old), world.request(replaces=old)]
    results = world.call("notices/batch", {"notices": notices}).json()["results"]
    assert [result["code"] for result in results] == [422, 201, 422]
    assert results[2]["error"]["replaced_by"] == results[1]["notice"]["id"]


def test_of_rivals_one_is_accepted_and_of_twins_all_get_the_same_notice(world):
    old = str(world.post())
    rivals = at_once([world.request(replaces=old) for _ in range(6)])
    [winner] = [result.notice.id for result in rivals if not isinstance(result, AlreadyReplaced)]
    assert {result.replacement for result in rivals if isinstance(result, AlreadyReplaced)} == {winner}
    twins = at_once([world.request(replaces=str(winner))] * 6)
    assert len({result.notice.id for result in twins}) == 1
