"""Two `web` and three `worker` commands, each with a data folder of its own, on one outside PostgreSQL."""

import base64
import os
import signal
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import httpx
import orjson
import pytest

from noticeledger.database.private import NAME
from notifications.core.encryption.keys import KEY_NAMES, variable
from notifications.sandbox.server import providers_toml, running
from tests.instance import descendants, free_port, new_instance
from tests.waiting import eventually

FAKETIME = [
    path
    for pattern in ("lib/*/faketime", "lib*/faketime", "local/lib/faketime")
    for path in Path("/usr").glob(f"{pattern}/libfaketime.so.1")
]
# libfaketime 0.9.10 shifts the monotonic deadline of Python's own sleep, which then fails.
SLEEP_BY_SELECT = "import select, time\ntime.sleep = lambda seconds: select.select([], [], [], seconds)\n"
PATIENCE = 120
pytestmark = pytest.mark.long


class Site:
    def __init__(self, stack):
        self._stack = stack
        self.sandbox = stack.enter_context(running())
        self.database = stack.enter_context(new_instance())
        self.database.folder.mkdir()
        stack.enter_context(self.database.postgres.in_use())
        self.sql = self.database.sql
        self._shared = {variable(name): base64.b64encode(os.urandom(32)).decode() for name in KEY_NAMES}
        self._shared["DATABASE_URL"] = (
            f"postgresql://{NAME}@/{NAME}?host={self.database.postgres.socket_folder}"
        )

    def machine(self, clock=None):
        machine = self._stack.enter_context(new_instance())
        machine.environment |= self._shared
        machine.folder.mkdir()
        if clock:
            (machine.folder / "sitecustomize.py").write_text(SLEEP_BY_SELECT)
            machine.environment |= {
                "LD_PRELOAD": str(FAKETIME[0]),
                "FAKETIME": clock,
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "DONT_FAKE_MONOTONIC": "1",
                "PYTHONPATH": str(machine.folder),
            }
        toml = providers_toml(self.sandbox.url).replace("sandbox = true", "timeout = 3")
        (machine.folder / "providers.toml").write_text(toml)
        return machine

    def workers_sending(self):
        """How far ahead the clock of each worker that is sending is, in hours."""
        return sorted(
            hours
            for (hours,) in self.sql(
                "SELECT round(seconds_ahead / 3600) FROM work_worker JOIN work_chain ON worker_id = work_worker.id"
                " WHERE job = 'send' AND last_beat > now() - interval '4 seconds'"
            )
        )

    def copies(self, domain):
        return Counter(m.to.partition("@")[0] for m in self.sandbox.received() if m.to.endswith(domain))


@pytest.fixture
def site():
    with ExitStack() as stack:
        yield Site(stack)


def start(machine, command):
    machine.port = free_port()
    machine.url = f"http://127.0.0.1:{machine.port}"
    machine.start(command, "--port", machine.port, *(["--web-processes", 1] if command == "web" else []))


def answers(machine, path, status=200):
    assert machine.processes[-1].poll() is None, machine.log.read_text()
    with suppress(httpx.TransportError):
        return httpx.get(machine.url + path, trust_env=False).status_code == status


def wait_for(machines, path, status=200):
    eventually(lambda: all(answers(machine, path, status) for machine in machines), PATIENCE)


def kill(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def cut_power(machine):
    main = machine.processes[-1]
    kill([main.pid, *descendants(main.pid)])
    main.wait()


def post(web, key, name):
    request = {"template": "security-alert", "to": {"email": f"{name}@example.com"}, "data": {"name": "A"}}
    httpx.post(
        f"{web.url}/api/v1/notices",
        json={**request, "idempotency_key": name},
        headers={"Authorization": f"Bearer {key}"},
        trust_env=False,
        timeout=PATIENCE,
    ).raise_for_status()


@contextmanager
def traffic(webs, key):
    """Every notice is posted to each web server, as a caller that retries through a load balancer would."""
    names, lists, done = [], [[], []], threading.Event()

    def keep_posting(web, names):
        while not done.wait(0.1):
            post(web, key, name := f"n{len(names)}")
            names.append(name)

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(keep_posting, web, mine) for web, mine in zip(webs, lists, strict=True)]
        try:
            yield names
        finally:
            done.set()
    for caller in callers:
        caller.result()
    names += max(lists, key=len)


@pytest.mark.skipif(sys.platform != "linux", reason="sets a clock wrong with LD_PRELOAD")
def test_workers_join_die_and_disagree_about_the_time(site):
    assert FAKETIME, "libfaketime is missing. Run: scripts/provide faketime"
    webs = [site.machine(), site.machine()]
    ahead, right, behind = site.machine("+5h"), site.machine(), site.machine("-5h")

    # Three start at once on the empty database.
    for web in webs:
        start(web, "web")
    start(ahead, "worker")
    wait_for([*webs, ahead], "/readyz")
    assert site.sql("SELECT max(n) FROM (SELECT count(*) n FROM django_migrations GROUP BY app, name) c") == [
        (1,)
    ]
    assert "worker_clock_wrong" in ahead.log.read_text()
    start(right, "worker")
    assert webs[0].run("seed", "--notices", 0).returncode == 0
    key = webs[0].credentials["api_key"]

    with traffic(webs, key) as names:
        wait_for([right], "/readyz")
        start(behind, "worker")
        eventually(lambda: '"standing_aside":true' in behind.log.read_text(), PATIENCE)
        eventually(lambda: site.workers_sending() == [0], PATIENCE)

        # Whoever has this one dies with the request open, and whoever is left must find it, not send it again.
        post(webs[0], key, "stalled")
        eventually(lambda: site.sandbox.received("stalled@example.com"), PATIENCE)
        cut_power(ahead)
        cut_power(right)
        wait_for([behind], "/readyz")

    def statuses():
        return dict(site.sql("SELECT status, count(*) FROM ledger_notice GROUP BY 1"))

    post(webs[1], key, "last")
    eventually(lambda: "pending" not in statuses(), PATIENCE)
    received = site.copies("example.com")
    assert set(received.values()) == {1}
    assert {"stalled", "last"} <= set(received)
    # One that was claimed but never left is in front of a person. No other may be missing.
    unsent = {*names, "stalled", "last"} - set(received)
    assert Counter(statuses()) == Counter(delivered=len(received), review_required=len(unsent))
    assert len(unsent) < 10 < len(names)
    assert site.sql("SELECT count(*) = count(DISTINCT name) FROM django_q_schedule") == [(True,)]

    # A feed whose place lay in the future would skip the bounces and STOPs until then.
    [(now,)] = site.sql("SELECT now()")
    places = site.sql("SELECT cursor FROM inbox_bookmark WHERE cursor ^@ '['")
    assert places
    assert max(datetime.fromisoformat(orjson.loads(cursor)[0]) for (cursor,) in places) < now
    for web in webs:
        eventually((web.folder / "seals.jsonl").read_bytes, PATIENCE)
    behind.processes[-1].terminate()
    wait_for(webs, "/readyz", 503)
    wait_for(webs, "/healthz")


def test_a_worker_starts_afresh_when_every_queue_process_is_killed(site):
    machine = site.machine()
    assert machine.run("seed", "--notices", 0).returncode == 0
    server = machine.serve()
    wait_for([machine], "/readyz")
    # The deepest process that has children.
    sentinel = next(filter(descendants, reversed(descendants(server.pid))))
    kill(descendants(sentinel))
    post(machine, machine.credentials["api_key"], "after")
    eventually(site.sandbox.received, PATIENCE)
    # The slow way out, which waits for half a minute of silence, was not needed.
    assert "child_unresponsive" not in machine.log.read_text()
    assert "cluster_process_killed" in machine.log.read_text()
