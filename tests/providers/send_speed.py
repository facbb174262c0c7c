"""Sends a second through each adapter, to a sandbox in another process."""

import asyncio
import multiprocessing
import time

import uvloop

from notifications.core.enums import State
from notifications.sandbox.server import run
from tests.instance import free_port
from tests.providers.support import TABLES, Driver

SENDS, IN_FLIGHT = 5000, 50


async def measure(driver):
    content = {"text": "Some words. " * 60, "html": "<p>Some words.</p>" * 70} if driver.is_email else {}
    messages = iter([driver.message(**content) for _ in range(SENDS)])

    async def work():
        for message in messages:
            (report,) = await driver.provider.send([message])
            assert report.state is State.ACCEPTED

    while (await driver.provider.send([driver.message()]))[0].state is not State.ACCEPTED:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    wall, cpu = time.perf_counter(), time.process_time()
    await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{driver.kind:9} {SENDS / wall:6,.0f} a second, {cpu / SENDS * 1e6:4.0f} µs of CPU each")
    await driver.provider.close()


if __name__ == "__main__":
    port = free_port()
    sandbox = multiprocessing.Process(target=run, args=("127.0.0.1", port), daemon=True)
    sandbox.start()
    for kind in TABLES:
        uvloop.run(measure(Driver(kind, f"http://127.0.0.1:{port}")))
