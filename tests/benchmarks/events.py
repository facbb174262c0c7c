"""Times what events add to a change, and delivery through a real worker: python -m tests.benchmarks.events [EVENTS]"""

import asyncio
import os
import sys
import threading
import time
from uuid import uuid4

import django
import uvloop
from aiohttp import web


def start_receiver(port, ids):
    async def take(request):
        await request.read()
        ids.append(request.headers["webhook-id"])
        return web.Response(status=204)

    async def hang(_):
        await asyncio.sleep(60)

    async def serve():
        app = web.Application()
        app.add_routes([web.post("/quick", take), web.post("/hanging", hang)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        await asyncio.Event().wait()

    threading.Thread(target=uvloop.run, args=[serve()], daemon=True).start()


def recording_cost(size):
    """This process's CPU and its database connection's, for the lines and the insert of one change."""
    ids = [row[0] for row in sql.fetch("SELECT id FROM ledger_notice LIMIT %s", [size])]
    notices, now = read_notices(ids).values(), clock.now()
    [backend], rounds = sql.fetch("SELECT pg_backend_pid()"), max(100_000 // size // 20, 1000)
    with transaction.atomic():
        before = time.thread_time() + cpu_seconds(backend)
        for _ in range(rounds):
            recording.record(list(events.of_notices(notices, lambda *_: "pending")), now)
        spent = time.thread_time() + cpu_seconds(backend) - before
        transaction.set_rollback(True)
    show(f"CPU to record the events of {size} notices, for each", f"{spent / rounds / size * 1e6:.1f} µs")


def delivery(instance, count):
    port, ids = free_port(), []
    start_receiver(port, ids)
    for name in ("quick", "hanging"):
        endpoints.add(name=name, url=f"http://127.0.0.1:{port}/{name}", types=list(kinds.TYPES), by=SYSTEM)
    sandbox = free_port()
    instance.start("sandbox", "--port", sandbox, "--quiet")
    (instance.folder / "providers.toml").write_text(providers_toml(f"http://127.0.0.1:{sandbox}"))
    server = instance.serve()
    time.sleep(5)

    def cpu():
        postmaster = int((instance.folder / "postgres/postmaster.pid").read_text().split()[0])
        return cpu_seconds(descendants(server.pid) + descendants(postmaster))

    before, began = cpu(), time.monotonic()
    for _ in range(count // 50):
        lines = [
            ("notice.delivered", uuid4(), "delivered", "pending", "a@1", "email", None, False)
            for _ in range(50)
        ]
        recording.record(lines, clock.now())
    eventually(lambda: len(ids) >= count, 600)
    show("Delivery beside an endpoint that hangs", f"{count / (time.monotonic() - began):,.0f} a second")
    show("CPU of the workers and PostgreSQL, for each", f"{(cpu() - before) / count * 1e6:.0f} µs")
    assert len(set(ids)) == len(ids) == count

    began, page = time.monotonic(), {"more": True, "next": ""}
    while page["more"]:
        page = instance.api(f"events?limit=1000&cursor={page['next']}")
    show("Reading the feed, 1,000 to a page", f"{count / (time.monotonic() - began):,.0f} a second")

    before = cpu()
    asyncio.run(post_all(instance, "notices/batch", batches("sent", 5000), at_once=2))
    eventually(lambda: not unsent(instance), 600)
    show(
        "To compare: CPU from intake to accepted, for each notice", f"{(cpu() - before) / 5000 * 1e6:.0f} µs"
    )


if __name__ == "__main__":
    os.environ["NOTICELEDGER_WEBHOOK_NETWORKS"] = "127.0.0.1"
    from tests.instance import descendants, free_port, new_instance

    with new_instance() as instance:
        assert instance.start("seed", "--notices", 200).wait() == 0
        os.environ["NOTICELEDGER_DATA"] = str(instance.folder)
        os.environ["DJANGO_SETTINGS_MODULE"] = "notifications.project.settings"
        django.setup()
        # These need Django set up.
        from django.db import transaction

        from notifications.audit.services import SYSTEM
        from notifications.events import endpoints, kinds, recording
        from notifications.foundation import clock, sql
        from notifications.ledger import events
        from notifications.ledger.book import read_notices
        from notifications.sandbox.server import providers_toml
        from tests.benchmarks.spine import batches, cpu_seconds, post_all, show, unsent
        from tests.waiting import eventually

        with instance.postgres.in_use():
            for size in (1, 10, 100):
                recording_cost(size)
            delivery(instance, int(sys.argv[1]) if sys.argv[1:] else 50_000)
