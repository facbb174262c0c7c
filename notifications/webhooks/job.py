"""The `webhooks` job: adds new events to the feed, and posts them to all endpoints side by side."""

import asyncio
import time
from functools import cached_property
from uuid import UUID

import structlog
from django.db import Error

from notifications.core import sql
from notifications.core.batches import skipping_on_error
from notifications.jobs.network import Network
from notifications.jobs.slices import Job
from notifications.jobs.steps import Step
from notifications.webhooks import feed, rounds
from notifications.webhooks.client import PostResult, WebhookClient, encode
from notifications.webhooks.models import Endpoint
from notifications.webhooks.rounds import Round

log = structlog.get_logger()

AT_ONCE = 16
_LARGEST_ROUND = 1000
_FIRST_ROUND = 250
# No post starts later than this after the claim, so each ends well inside the lease.
_STARTING_SECONDS = 5
_SECONDS_BETWEEN_LOOKS = 0.2
_SECONDS_BETWEEN_LOOKS_WITH_NO_ENDPOINT = 2
_ANY_WORK = """
    SELECT 1 WHERE EXISTS (SELECT FROM events_endpoint WHERE disabled_at IS NULL)
    OR (SELECT id FROM events_batch WHERE last IS NULL ORDER BY id LIMIT 1) IS NOT NULL
"""
_PUBLISHING = Step("event_publishing", "Adding events to the feed")
_POSTING = Step("webhook_posting", "Posting events to webhook endpoints")
_RECORDING = Step("webhook_recording", "Recording the posts to webhook endpoints")


def has_work() -> bool:
    """Whether an endpoint is enabled, or an event waits for its number."""
    return bool(sql.fetch(_ANY_WORK))


class WebhookJob(Job):
    def __init__(self) -> None:
        self._under_way: dict[UUID, Round] = {}
        self._ended: list[Round] = []
        self._clients: dict[UUID, WebhookClient] = {}
        self._sizes: dict[UUID, int] = {}
        self._next_look = 0.0

    @cached_property
    def _network(self) -> Network[Round]:
        return Network()

    @property
    def busy(self) -> bool:
        return bool(self._under_way)

    def turn(self, *, take_work: bool) -> float:
        if self._under_way:
            self._ended += self._network.collect()
        if self._ended:
            _RECORDING.run(self._record)
        if take_work and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            _PUBLISHING.run(feed.publish)
            _POSTING.run(self._start)
        return min(max(self._next_look - time.monotonic(), 0), 1) if take_work else _SECONDS_BETWEEN_LOOKS

    def wait(self, seconds: float) -> None:
        if self._under_way:
            self._network.wait(seconds)
        else:
            time.sleep(seconds)

    def close(self) -> None:
        if not self._clients:
            return
        self._network.close([client.close() for client in self._clients.values()])
        # What a round that was cut short did deliver is not posted again.
        self._ended = list(self._under_way.values())
        try:
            self._record()
        except Error:
            log.exception("webhook_round_not_recorded")

    def _start(self) -> None:
        if not Endpoint.objects.filter(disabled_at=None).exists():
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS_WITH_NO_ENDPOINT
            return
        for each in rounds.claim(self._sizes, _FIRST_ROUND, list(self._under_way)):
            key = each.endpoint.id
            client = self._clients.get(key)
            if client is None or client.target != each.target:
                self._network.start([client.close()] if client else [])
                client = self._clients[key] = WebhookClient(each.target)
            self._under_way[key] = each
            self._network.start([self._run(each, client)])

    def _record(self) -> None:
        """If the database is away this raises, and the rounds wait here for the next turn."""
        while self._ended:
            done = self._ended[-1]
            with skipping_on_error():
                rounds.record(done)
            del self._under_way[self._ended.pop().endpoint.id]
            tried = sum(1 for post in done.posts if post.result)
            self._sizes[done.endpoint.id] = min(max(4 * tried, _FIRST_ROUND), _LARGEST_ROUND)
            # A trickle gathers until the next look. A backlog does not wait for it.
            if tried >= AT_ONCE or done.new.more or done.replay.more:
                self._next_look = 0

    async def _run(self, each: Round, client: WebhookClient) -> None:
        waiting = iter(each.posts)
        failures_in_a_row = 0

        async def work() -> None:
            nonlocal failures_in_a_row
            while failures_in_a_row < AT_ONCE and time.monotonic() < each.claimed + _STARTING_SECONDS:
                if not (post := next(waiting, None)):
                    return
                post.result = PostResult(fault="The try was cut short on our side.")
                try:
                    post.result = await client.post(post.event.id, encode(post.event.payload))
                except Exception:
                    log.exception("webhook_post_failed", endpoint=each.endpoint.id)
                failures_in_a_row = 0 if post.result.ok else failures_in_a_row + 1
                if post.result.retry_after:
                    # Asked to slow down: nothing more starts.
                    list(waiting)

        await asyncio.gather(*(work() for _ in range(min(AT_ONCE, len(each.posts)))))
        self._network.post(each)
