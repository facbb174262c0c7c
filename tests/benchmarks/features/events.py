"""Outbound events: posting them beside an endpoint that hangs, and reading the feed."""

import asyncio
import threading
from uuid import uuid4

import uvloop
from aiohttp import web
from django.conf import settings

from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.webhooks import event_types, feed, services
from notifications.webhooks.guard import parse_networks
from tests.benchmarks.features.bench import API, WORKER
from tests.benchmarks.rig import answers, until
from tests.instance import free_port

_IN_A_CHANGE = 50


def _start_receiver(ids):
    async def take(request):
        await request.read()
        ids.append(request.headers["webhook-id"])
        return web.Response(status=204)

    async def hang(_):
        await asyncio.Event().wait()

    async def serve():
        app = web.Application()
        app.add_routes([web.post("/quick", take), web.post("/hanging", hang)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        await asyncio.Event().wait()

    port = free_port()
    threading.Thread(target=uvloop.run, args=[serve()], daemon=True).start()
    until(lambda: answers(f"http://127.0.0.1:{port}"))
    return f"http://127.0.0.1:{port}"


def _deliver(bench, ids, size):
    ids.clear()
    with bench.timed(WORKER, f"Post events beside an endpoint that hangs: {size:,}"):
        for start in range(0, size, _IN_A_CHANGE):
            lines = [
                ("notice.delivered", uuid4(), "delivered", "pending", "a@1", "email", None, False)
                for _ in range(min(_IN_A_CHANGE, size - start))
            ]
            feed.record(lines, clock.now())
        until(lambda: len(ids) >= size)
    assert len(set(ids)) == len(ids) == size


def _read_feed(bench):
    with bench.timed(API, "Read the whole feed, 1,000 to a page") as remarks:
        page, read = {"more": True, "next": ""}, 0
        while page["more"]:
            page = bench.api.get("events", params={"limit": 1000, "cursor": page["next"]}).json()
            read += len(page["items"])
        remarks.append(f"{read:,} events")


def run(bench):
    bench.rig.instance.environment["NOTICELEDGER_WEBHOOK_NETWORKS"] = "127.0.0.1"
    settings.WEBHOOK_NETWORKS = parse_networks("127.0.0.1")
    ids = []
    receiver = _start_receiver(ids)
    with bench.serving():
        for name in ("quick", "hanging"):
            services.add(name=name, url=f"{receiver}/{name}", types=list(event_types.TYPES), by=SYSTEM)
        for size in (1, bench.large(20_000)):
            _deliver(bench, ids, size)
        _read_feed(bench)
