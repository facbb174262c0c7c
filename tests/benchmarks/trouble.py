"""Times sending beside a paused backlog: python -m tests.benchmarks.trouble [--backlog N]"""

import argparse
import asyncio
import time

import httpx
import orjson

from notifications.sandbox.server import providers_toml
from tests.benchmarks.spine import batches, milliseconds, post_all, request, show
from tests.instance import free_port, new_instance
from tests.waiting import eventually

_OTHERS = 5000
_UNSENT = """
    SELECT 1 FROM ledger_attempt
    WHERE provider IS NULL AND due_at IS NOT NULL
        AND channel = 'email' AND priority = %s AND revision_id = %s LIMIT 1
"""


def submit(browser, path, **fields):
    browser.get(path)
    reply = browser.post(path, data={**fields, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    assert reply.status_code == 302, reply.text
    return reply.elapsed.total_seconds()


def post_alerts(instance, prefix):
    notices = [request(f"{prefix}{n}", "security-alert") for n in range(_OTHERS)]
    bodies = [orjson.dumps({"notices": notices[n : n + 1000]}) for n in range(0, _OTHERS, 1000)]
    asyncio.run(post_all(instance, "notices/batch", bodies, at_once=2))
    [lane] = instance.sql("SELECT priority, revision_id FROM ledger_notice ORDER BY id DESC LIMIT 1")
    eventually(lambda: not instance.sql(_UNSENT, lane), 300)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--backlog", type=int, default=100_000, help="notices of the paused template")
    backlog = parser.parse_args().backlog
    with (
        new_instance() as instance,
        httpx.Client(base_url=instance.url, trust_env=False, timeout=120) as browser,
    ):
        assert instance.start("seed", "--notices", 0).wait() == 0
        port = free_port()
        instance.start("sandbox", "--port", port, "--quiet")
        toml = providers_toml(f"http://127.0.0.1:{port}").replace(
            "[mail]", "[mail]\nbatch = 100\nconcurrency = 20"
        )
        (instance.folder / "providers.toml").write_text(toml)
        instance.serve()
        user = instance.credentials["users"]["operator"]
        submit(browser, "/accounts/login/", login=user["username"], password=user["password"])
        submit(browser, "/sending/template/payout-hold/pause/", reason="Benchmark")
        for held in (0, backlog):
            asyncio.run(post_all(instance, "notices/batch", batches("held", held), at_once=2))
            began = time.monotonic()
            post_alerts(instance, f"beside{held}-")
            show(f"Intake to sent, {held:,} held", f"{_OTHERS / (time.monotonic() - began):,.0f} a second")
            eventually(
                lambda: not instance.sql("SELECT 1 FROM ledger_attempt WHERE state = 'accepted' LIMIT 1"), 300
            )
            times = [browser.get("/sending/").raise_for_status().elapsed.total_seconds() for _ in range(25)]
            show(f"GET /sending/, {held:,} held", milliseconds(times[5:]))
        seconds = submit(browser, "/sending/template/payout-hold/resume/", reason="Benchmark")
        show(f"Resuming a template with {backlog:,} held", f"{seconds * 1000:.0f} ms")


if __name__ == "__main__":
    main()
