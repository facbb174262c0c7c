"""Polling by id, beside a bare httpx loop that makes the same lookups."""

import asyncio
import statistics
import time

import httpx
import uvloop
from httpx_aiohttp import AiohttpTransport

from tests.benchmarks import load
from tests.benchmarks.report import judge, rates, show
from tests.benchmarks.rig import IN_FLIGHT, ONE_A_REQUEST, UNPOLLED

_MAKE_DUE = """
    UPDATE ledger_attempt SET due_at = now() + '2 s'
    WHERE provider = 'mail' AND due_at > now() + '1 hour' AND sent_at > %s RETURNING external_id, due_at
"""


def send_then_poll(rig, count, sent, polled):
    """Append the two rates, and return the provider's ids."""
    from notifications.core import clock, sql

    bodies = list(load.batches(UNPOLLED, count))
    rig.fresh_provider()
    with rig.serving(ONE_A_REQUEST):
        began = clock.now()
        with rig.timed_and_sealed(count, sent):
            rig.post_bodies(bodies)
            rig.wait_until_sent()
        rows = sql.fetch(_MAKE_DUE, [began])
        assert len(rows) == count
        # Raises if marking them took so long that polling has begun.
        time.sleep((rows[0][1] - clock.now()).total_seconds())
        with rig.timed_and_sealed(count, polled):
            rig.wait_until_polled()
    return [external_id for external_id, _ in rows]


async def _look_up(url, ids):
    # httpx's own transport manages a tenth of this, which would flatter us.
    transport = AiohttpTransport(limits=httpx.Limits(max_connections=IN_FLIGHT))
    headers = {"X-Postmark-Server-Token": "bare"}
    async with httpx.AsyncClient(base_url=url, headers=headers, transport=transport) as client:

        async def keep_asking():
            for external_id in ids:
                (await client.get(f"/messages/outbound/{external_id}/details")).raise_for_status().json()

        await asyncio.gather(*(keep_asking() for _ in range(IN_FLIGHT)))


def beside_a_bare_loop(rig, count, rounds):
    ours, bare = [], []
    for _ in range(rounds):
        ids = send_then_poll(rig, count, [], ours)
        began = time.monotonic()
        uvloop.run(_look_up(rig.provider_url, iter(ids)))
        bare.append(count / (time.monotonic() - began))
    show("A bare httpx loop's lookups", rates(bare))
    share = statistics.median(ours) / statistics.median(bare)
    judge("Polling by id", f"{rates(ours)}, {share:.0%}", "60% of the bare loop", share >= 0.6)
