"""Webhooks stored a second, beside a bare Django view on the same kind of server and the same database."""

import os
import statistics
import subprocess
import sys
import time
import uuid

import orjson
from aiohttp import encode_basic_auth

from tests.benchmarks import load
from tests.benchmarks.report import judge, rates, show
from tests.benchmarks.rig import ONE_A_REQUEST, answers, until
from tests.instance import free_port

IN_FLIGHT = 16


def _rate(url, ids):
    event = {"RecordType": "Delivery", "Details": "250 OK " * 50, "DeliveredAt": "2027-01-01T00:00:00Z"}
    bodies = [orjson.dumps({**event, "MessageID": each}) for each in ids]
    began = time.monotonic()
    load.post_all(
        f"{url}/hooks/mail/", {"Authorization": encode_basic_auth("any", "s")}, bodies, at_once=IN_FLIGHT
    )
    return len(bodies) / (time.monotonic() - began)


def beside_a_bare_view(rig, count, rounds):
    """Each of our webhooks reports a real attempt, and the workers apply them while more come in."""
    from notifications.core import clock, sql

    port = free_port()
    options = [
        "--interface=wsgi",
        f"--port={port}",
        "--workers=2",
        "--blocking-threads=4",
        "--log-level=error",
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "granian", *options, "tests.benchmarks.bare_view:application"],
        env=os.environ | {"SOCKET_FOLDER": str(rig.instance.postgres.socket_folder)},
    )
    rig.instance.processes.append(server)
    sql.execute("CREATE TABLE bare_row (id bigserial PRIMARY KEY, body bytea)")
    until(lambda: answers(f"http://127.0.0.1:{port}"))
    ours, bare = [], []
    with rig.serving(f'{ONE_A_REQUEST}\nwebhook_secret = "s"'):
        for _ in range(rounds):
            began = clock.now()
            rig.post(count)
            rig.wait_until_sent()
            sent = sql.fetch("SELECT external_id FROM ledger_attempt WHERE sent_at > %s", [began])
            bare.append(_rate(f"http://127.0.0.1:{port}", (str(uuid.uuid4()) for _ in sent)))
            ours.append(_rate(rig.instance.url, (external_id for (external_id,) in sent)))
            until(lambda: not sql.fetch("SELECT FROM inbox_arrival WHERE due_at IS NOT NULL LIMIT 1"))
    server.terminate()
    show("A bare Django view that inserts one row", rates(bare))
    share = statistics.median(ours) / statistics.median(bare)
    judge(
        "Webhook intake, applied meanwhile",
        f"{rates(ours)}, {share:.0%}",
        "50% of the bare view",
        share >= 0.5,
    )
