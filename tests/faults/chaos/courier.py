"""Posts the providers' webhooks: late, out of order, some twice and some never. It runs on the sandbox's loop."""

import asyncio
import random
import time
from collections import Counter
from contextlib import suppress

import aiohttp

from tests.providers.support import SECRET

LOST_SHARE, REPEATED_SHARE = 0.6, 0.25
_LONGEST_DELAY_SECONDS = 6
_AT_ONCE = 6


class Courier:
    def __init__(self, sandbox, url, tables, seed):
        self._sandbox, self._url, self._tables = sandbox, url, tables
        self._dice = random.Random(seed)
        self._due = asyncio.Queue()
        self._loop = self._task = None
        self._posted = {}
        self._owed = 0
        self.counts = Counter()

    def carry(self, message):
        if message.protocol == "smtp":
            return
        if self._task is None:
            self._loop, self._task = asyncio.get_running_loop(), asyncio.create_task(self._run())
        # Only what a lookup can find is lost. SES has no search, and nobody looks again after a delivery.
        if message.protocol != "ses" and len(message.steps) == 1 and self._dice.random() < LOST_SHARE:
            self.counts["never sent"] += 1
            return
        for step in message.steps:
            for _ in range(1 + (self._dice.random() < REPEATED_SHARE)):
                self._owed += 1
                wait = step.at - time.time() + self._dice.uniform(0, _LONGEST_DELAY_SECONDS)
                self._loop.call_later(wait, self._due.put_nowait, (message, step))

    def is_busy(self):
        if self._task and self._task.done():
            self._task.result()
        return self._owed > 0

    def stop(self):
        async def cancel():
            self._task.cancel()
            await asyncio.wait([self._task])

        if self._task:
            asyncio.run_coroutine_threadsafe(cancel(), self._loop).result()

    async def _run(self):
        options = {"timeout": aiohttp.ClientTimeout(5), "headers": {"Content-Type": "application/json"}}
        async with aiohttp.ClientSession(**options) as http:
            await asyncio.gather(*(self._work(http) for _ in range(_AT_ONCE)))

    async def _work(self, http):
        while True:
            message, step = await self._due.get()
            url = f"{self._url}/hooks/{self._tables[message.to] or message.protocol}/"
            while post := self._sandbox.webhook(message, step, url, SECRET):
                if await self._is_taken(http, post):
                    self._count(message, step)
                    break
                self.counts["tried again"] += 1
                await asyncio.sleep(0.5)
            self._owed -= 1

    async def _is_taken(self, http, post):
        with suppress(aiohttp.ClientError, TimeoutError):
            async with http.post(post.url, data=post.body, headers=post.headers) as reply:
                return reply.status == 200
        return False

    def _count(self, message, step):
        earlier = self._posted.setdefault(message.number, set())
        self.counts["posted"] += 1
        self.counts["repeated"] += step in earlier
        self.counts["out of order"] += any(other.at > step.at for other in earlier)
        earlier.add(step)
