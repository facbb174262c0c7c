import asyncio
import time
from contextlib import closing

from notifications.ledger.models import Attempt
from notifications.ledger.routing import pauses
from notifications.ledger.rules.health import FAILURES_TO_PAUSE
from notifications.ledger.sending.sender import Sender
from notifications.sandbox.server import providers_toml
from tests.ledger.support import post_many
from tests.waiting import eventually


def test_the_timeouts_of_a_frozen_worker_do_not_pause_the_provider(world):
    world.use_providers(providers_toml(world.sandbox.url).replace("[mail]", "[mail]\ntimeout = 3"))
    post_many(world, FAILURES_TO_PAUSE, "stalled")

    async def freeze():
        while world.sandbox.requests("send") < FAILURES_TO_PAUSE:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        time.sleep(4.5)  # noqa: ASYNC251

    def all_timed_out():
        job.wait(job.turn(take_work=False))
        return Attempt.objects.filter(state="submission_unknown").count() == FAILURES_TO_PAUSE

    with closing(Sender()) as job:
        start = job.calls.network.start
        job.calls.network.start = lambda calls: start([*calls, freeze()])
        job.turn(take_work=True)
        eventually(all_timed_out)
    assert pauses.current() == []
