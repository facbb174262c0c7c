"""Webhooks stored a second, beside a bare Django view on the same server and database, in alternating rounds."""

import asyncio
import os
import statistics
import subprocess
import sys
import time
import uuid

import aiohttp
import orjson

from notifications.providers.http import basic_auth
from tests.instance import free_port, new_instance

ROUNDS, REQUESTS, IN_FLIGHT = 5, 320, 16
TABLE = '[mail]\nkind = "postmark"\ntoken = "t"\nwebhook_secret = "s"\nbase_url = "http://127.0.0.1:{}"\n'


async def rate(port):
    async def post(session, count):
        for _ in range(count):
            event = {"RecordType": "Delivery", "MessageID": str(uuid.uuid4()), "Details": "250 OK " * 50}
            async with session.post(
                f"http://127.0.0.1:{port}/hooks/mail/", data=orjson.dumps(event)
            ) as reply:
                reply.raise_for_status()

    async with aiohttp.ClientSession(headers={"Authorization": basic_auth("any", "s")}) as session:
        began = time.monotonic()
        await asyncio.gather(*(post(session, REQUESTS // IN_FLIGHT) for _ in range(IN_FLIGHT)))
        return REQUESTS // IN_FLIGHT * IN_FLIGHT / (time.monotonic() - began)


def main():
    with new_instance() as instance:
        instance.folder.mkdir()
        (instance.folder / "providers.toml").write_text(TABLE.format(free_port()))
        port = free_port()
        server = ["--interface=wsgi", f"--port={port}", "--blocking-threads=4", "--log-level=error"]
        instance.processes.append(
            subprocess.Popen(
                [sys.executable, "-m", "granian", *server, "tests.benchmarks.bare_view:application"],
                env=os.environ | {"SOCKET_FOLDER": str(instance.postgres.socket_folder)},
            )
        )
        instance.serve("web")
        instance.sql("CREATE TABLE bare_row (id bigserial PRIMARY KEY, body bytea)")
        rounds = [(asyncio.run(rate(instance.port)), asyncio.run(rate(port))) for _ in range(ROUNDS)]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    sys.stdout.write(f"webhooks {ours:.0f}/s, bare view {bare:.0f}/s, ratio {ours / bare:.2f}\n")


if __name__ == "__main__":
    main()
