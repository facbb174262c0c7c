"""The program that posts the notices. It repeats a request until it is answered, and remembers each answer."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.faults.chaos.judge import Claim, Promise


class Caller:
    def __init__(self, instance):
        headers = {"Authorization": f"Bearer {instance.credentials['api_key']}"}
        self._http = httpx.Client(
            base_url=f"{instance.url}/api/v1/", headers=headers, trust_env=False, timeout=20
        )
        self._pool = ThreadPoolExecutor(3)
        self._closed = threading.Event()
        self._jobs = []
        self.promises = {}
        self.counts = Counter()
        self.slowest_refusal = 0

    def post(self, orders, dice):
        """In the background: some singly, most in batches, and some twice at the same time."""
        orders = list(orders)
        while orders:
            size = 1 if dice.random() < 0.5 else dice.randint(2, 150)
            part, orders = orders[:size], orders[size:]
            for _ in range(1 + (twice := dice.random() < 0.05)):
                self._jobs.append(self._pool.submit(self._post, part))
            self.counts["sent twice"] += twice

    def is_done(self):
        while self._jobs and self._jobs[-1].done():
            self._jobs.pop().result()
        return not self._jobs

    def _post(self, orders):
        if len(orders) == 1:
            notices = [self.call("POST", "notices", json=orders[0].request)]
        else:
            reply = self.call("POST", "notices/batch", json={"notices": [order.request for order in orders]})
            notices = [result["notice"] for result in reply["results"]]
        for order, notice in zip(orders, notices, strict=True):
            self.promises.setdefault(order.mark, Promise(notice["id"], tuple(order.to.values())))

    def call(self, method, path, patience=300, **options):
        deadline = time.monotonic() + patience
        while not self._closed.is_set() and time.monotonic() < deadline:
            try:
                reply = self._http.request(method, path, **options)
            except httpx.TransportError:
                self.counts["repeated after no reply"] += 1
            else:
                if not reply.is_server_error:
                    return reply.raise_for_status().json()
                self.counts[f"repeated after {reply.status_code}"] += 1
                self.slowest_refusal = max(self.slowest_refusal, reply.elapsed.total_seconds())
            time.sleep(0.3)
        raise TimeoutError(f"{method} {path} was never answered")

    def listed(self, path):
        query = {"limit": 1000}
        while True:
            page = self.call("GET", path, params=query)
            yield from page["items"]
            if not page["next"]:
                return
            query["cursor"] = page["next"]

    def any_pending(self):
        return bool(self.call("GET", "notices", params={"status": "pending", "limit": 1})["items"])

    def claims(self):
        return [
            Claim(
                notice["idempotency_key"],
                notice["id"],
                notice["status"],
                [(attempt["evidence_state"], attempt["external_id"]) for attempt in notice["attempts"]],
            )
            for notice in self.listed("notices")
        ]

    def suppressions(self):
        return [(item["address"], item["reason"]) for item in self.listed("suppressions")]

    def close(self):
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)
        self._http.close()
