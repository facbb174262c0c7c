"""Times the dashboard, its lists and the metrics as the ledger grows: `python -m tests.benchmarks.dashboard N...`."""

import html
import re
import statistics
import sys
import time

import httpx

from tests.instance import new_instance

ROUNDS = 7


def median_ms(client, url):
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        client.get(url).raise_for_status()
        times.append(time.perf_counter() - began)
    return round(statistics.median(times) * 1000)


def measure(instance, size):
    key = {"Authorization": f"Bearer {instance.credentials['api_key']}"}
    with httpx.Client(base_url=instance.url, headers=key, trust_env=False, timeout=120) as client:
        client.get("/accounts/login/")
        user = instance.credentials["users"]["operator"]
        form = {"login": user["username"], "password": user["password"]}
        client.post("/accounts/login/", data={**form, "csrfmiddlewaretoken": client.cookies["csrftoken"]})
        for url in ("/dashboard/", "/dashboard/?period=30d", "/api/v1/metrics"):
            print(f"{size:>9,} {url}: {median_ms(client, url)} ms", flush=True)
        links = re.findall(r'href="(/notices/\?[^"]+)"', client.get("/dashboard/?period=30d").text)
        # The first link of each sort covers the whole period.
        lists = {re.sub(r"(start|end)=[^&]+&?", "", url): url for url in map(html.unescape, reversed(links))}
        slowest = max((median_ms(client, url), name) for name, url in lists.items())
        print(f"{size:>9,} the slowest of {len(lists)} lists: {slowest[0]} ms, {slowest[1]}", flush=True)


def main(sizes):
    with new_instance() as instance:
        done = 0
        for size in sizes:
            assert instance.start("seed", "--notices", size - done).wait() == 0
            if not done:
                instance.serve("web")
            done = size
            instance.sql("ANALYZE")
            measure(instance, size)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1000, 100_000])
