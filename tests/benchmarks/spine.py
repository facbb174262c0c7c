"""Times the main job through `serve`: python -m tests.benchmarks.spine [--history N] [--notices N]"""

import argparse
import asyncio
import os
import statistics
import time
from pathlib import Path

import aiohttp
import httpx
import orjson

from notifications.sandbox.server import providers_toml
from tests.instance import descendants, free_port, new_instance
from tests.waiting import eventually

DATA = {"name": "Sample Seller", "amount": 1250.5, "currency": "EUR", "release_date": "2027-03-01"}


def request(key, template="payout-hold", local="seller"):
    data = {**DATA, "amount": hash(key) % 100_000 / 100} if template == "payout-hold" else {"name": "Reader"}
    return {
        "idempotency_key": key,
        "template": template,
        "to": {"email": f"{local}+{key}@example.com"},
        "data": data,
    }


def show(name, figure):
    print(f"{name:<70}{figure}", flush=True)


def milliseconds(samples):
    ranked = sorted(samples)
    return f"median {statistics.median(ranked) * 1000:.0f} ms, p99 {ranked[int(len(ranked) * 0.99)] * 1000:.0f} ms"


async def post_all(instance, path, bodies, *, at_once, per_second=None):
    """Return each request's latency. With a rate, it is counted from when the request should have started."""
    headers = {"Authorization": f"Bearer {instance.credentials['api_key']}"}
    connector = aiohttp.TCPConnector(limit=at_once)
    async with aiohttp.ClientSession(
        instance.url, headers=headers, connector=connector, raise_for_status=True
    ) as http:
        began = time.monotonic()

        async def post(number, body):
            due = began + (number / per_second if per_second else 0)
            await asyncio.sleep(due - time.monotonic())
            async with http.post(f"/api/v1/{path}", data=body) as response:
                await response.read()
            return time.monotonic() - due

        return await asyncio.gather(*(post(number, body) for number, body in enumerate(bodies)))


def batches(prefix, count):
    return [
        orjson.dumps({"notices": [request(f"{prefix}{n}") for n in range(start, min(start + 1000, count))]})
        for start in range(0, count, 1000)
    ]


def unsent(instance):
    return instance.sql("SELECT 1 FROM ledger_attempt WHERE state IN ('queued', 'sending') LIMIT 1")


def cpu_seconds(pids):
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def memory_megabytes(pids):
    lines = (line for pid in pids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) // 1024


def idle(instance, server):
    family = [server.pid, *descendants(server.pid)]
    before = cpu_seconds(family)
    time.sleep(20)
    show("Idle: CPU of the Python processes", f"{(cpu_seconds(family) - before) / 20:.1%} of a core")
    show("Idle: their memory (PSS)", f"{memory_megabytes(family)} MB")
    for number in range(10):
        instance.api("notices", request(f"idle{number}", "security-alert"))
        time.sleep(0.7)
    time.sleep(3)
    rows = instance.sql(
        """SELECT extract(epoch FROM max(at) FILTER (WHERE source = 'send_reply') - attempt.created_at),
            extract(epoch FROM max(at) FILTER (WHERE source = 'poll') - max(at) FILTER (WHERE source = 'send_reply'))
        FROM ledger_attempt attempt JOIN ledger_observation USING (notice_id)
        WHERE attempt.created_at > now() - interval '1 minute' GROUP BY attempt.id"""
    )
    show(
        "Idle: intake to the recorded reply, the provider's 100 ms included",
        milliseconds([row[0] for row in rows]),
    )
    show(
        "Idle: lateness of a ladder step, the provider's 100 ms included",
        milliseconds([row[1] - 2 for row in rows]),
    )


def pages(instance):
    with httpx.Client(base_url=instance.url, trust_env=False) as browser:
        user = instance.credentials["users"]["auditor"]
        browser.get("/accounts/login/")
        form = {"login": user["username"], "password": user["password"]}
        browser.post("/accounts/login/", data={**form, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        browser.headers["Authorization"] = f"Bearer {instance.credentials['api_key']}"
        notice = instance.api("notices?limit=1")["items"][0]["id"]
        for path in (
            *("/notices/", "/notices/?status=failed", "/notices/?status=failed&template=payout-hold"),
            *(f"/notices/{notice}/", "/review/", "/suppressions/", "/audit/", "/templates/"),
            *("/api/v1/notices", "/api/v1/notices?limit=1000", "/api/v1/suppressions"),
        ):
            times = [browser.get(path).raise_for_status().elapsed.total_seconds() for _ in range(25)]
            show(f"GET {path.replace(notice, 'ID')}", milliseconds(times[5:]))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--history", type=int, default=1000, help="settled notices behind the new ones")
    parser.add_argument("--notices", type=int, default=20_000)
    parser.add_argument(
        "--only", nargs="*", default=["idle", "pages", "single", "send", "batch-send", "intake"]
    )
    options = parser.parse_args()
    with new_instance() as instance:
        began = time.monotonic()
        assert instance.start("seed", "--notices", options.history).wait() == 0
        show(f"seed --notices {options.history}", f"{time.monotonic() - began:.0f} s")
        port = free_port()
        instance.start("sandbox", "--port", port, "--latency", 0.1, "--quiet")

        def serve(settings, command="serve"):
            toml = providers_toml(f"http://127.0.0.1:{port}")
            (instance.folder / "providers.toml").write_text(toml.replace("[mail]", f"[mail]\n{settings}"))
            server = instance.start(command, "--port", instance.port)
            eventually(instance.is_up, 60)
            time.sleep(4)
            return server

        def stop(server):
            server.terminate()
            server.wait()

        server = serve("concurrency = 500")
        if "idle" in options.only:
            idle(instance, server)
        if "pages" in options.only:
            pages(instance)
        if "single" in options.only:
            bodies = [orjson.dumps(request(f"single{n}")) for n in range(2000)]
            latencies = asyncio.run(post_all(instance, "notices", bodies, at_once=32, per_second=200))
            show("POST /notices at 200 a second, while sending", milliseconds(latencies))
        for name, settings in (
            ("send", "concurrency = 500"),
            ("batch-send", "batch = 100\nconcurrency = 20"),
        ):
            if name in options.only:
                stop(server)
                server = serve(settings)
                # Lookups that earlier steps left due would be timed as sending.
                instance.sql("UPDATE ledger_attempt SET due_at = NULL WHERE state = 'accepted'")
                bodies, began = batches(name, options.notices), time.monotonic()
                asyncio.run(post_all(instance, "notices/batch", bodies, at_once=2))
                eventually(lambda: not unsent(instance), 600)
                label = settings.replace("\n", ", ")
                show(
                    f"Intake to accepted ({label})",
                    f"{options.notices / (time.monotonic() - began):,.0f} a second",
                )
        if "intake" in options.only:
            stop(server)
            serve("", "web")
            bodies, began = batches("intake", options.notices), time.monotonic()
            asyncio.run(post_all(instance, "notices/batch", bodies, at_once=2))
            show("Batch intake alone", f"{options.notices / (time.monotonic() - began):,.0f} a second")


if __name__ == "__main__":
    main()
