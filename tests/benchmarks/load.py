"""The requests that benchmarks post, and the client that posts them."""

import asyncio
import random
import time
import uuid

import aiohttp
import orjson
import uvloop

BATCH = 1000


def request(template):
    """Every notice has its own key, address, name, amount and date, so that no cache serves the next one."""
    key = uuid.uuid4().hex
    data = {
        "name": f"Seller {key[:8]}",
        "amount": random.randrange(100, 10_000_000) / 100,
        "currency": "EUR",
        "release_date": f"2027-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
    }
    return {
        "idempotency_key": key,
        "template": template,
        "to": {"email": f"seller+{key}@example.com"},
        "data": data,
    }


def batches(template, count):
    for start in range(0, count, BATCH):
        yield orjson.dumps({"notices": [request(template) for _ in range(min(BATCH, count - start))]})


def post_all(url, headers, bodies, *, at_once, per_second=None):
    """Return each request's latency. With a rate, it is counted from when the request should have started."""
    return uvloop.run(_post_all(url, headers, enumerate(bodies), at_once, per_second))


async def _post_all(url, headers, bodies, at_once, per_second):
    latencies = []
    connector = aiohttp.TCPConnector(limit=at_once)
    async with aiohttp.ClientSession(headers=headers, connector=connector, raise_for_status=True) as http:
        began = time.monotonic()

        async def keep_posting():
            for number, body in bodies:
                due = time.monotonic()
                if per_second:
                    due = began + number / per_second
                    await asyncio.sleep(due - time.monotonic())
                async with http.post(url, data=body) as response:
                    await response.read()
                latencies.append(time.monotonic() - due)

        await asyncio.gather(*(keep_posting() for _ in range(at_once)))
    return latencies
