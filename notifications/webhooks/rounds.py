"""A round of posts to one endpoint: claiming it under a lease, and recording what came of it.

Nothing is stored for an event until it has been tried, so an endpoint that is down has a position and no queue.
"""

import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any
from uuid import UUID

import structlog
from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, Subquery

from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.batches import report_item_error
from notifications.core.ids import new_id
from notifications.webhooks import credentials, feed, outbox
from notifications.webhooks.client import PostResult, Target
from notifications.webhooks.feed import Event
from notifications.webhooks.models import Delivery, Endpoint, Extent
from notifications.webhooks.outbox import RetryPolicy

log = structlog.get_logger()

RETRIES = RetryPolicy(timedelta(seconds=5), timedelta(hours=1), give_up_after=timedelta(days=3))
# The longest that an endpoint which takes nothing is left alone.
_LONGEST_REST = timedelta(minutes=5)


@dataclass(slots=True)
class Post:
    event: Event
    # Set for a retry.
    delivery: Delivery | None = None
    result: PostResult | None = None


@dataclass(slots=True)
class FeedRange:
    """The posts for a range of the feed, and the position that it ends at."""

    posts: list[Post]
    end: int
    more: bool = False

    @property
    def reached(self) -> int:
        """Posts start in order, so all before the first that did not start are done."""
        return next((post.event.sequence - 1 for post in self.posts if not post.result), self.end)


@dataclass(slots=True)
class Round:
    endpoint: Endpoint
    target: Target
    # On `time.monotonic`, from before the lease began.
    claimed: float
    new: FeedRange
    retries: list[Post]
    replay: FeedRange
    posts: list[Post] = field(init=False)

    def __post_init__(self) -> None:
        self.posts = self.new.posts + self.retries + self.replay.posts


@dataclass(slots=True)
class _NewDelivery:
    """The columns of a `Delivery`. It is much cheaper to make than a model instance."""

    id: UUID
    endpoint_id: UUID
    sequence: int
    type: str
    subject_id: UUID
    began_at: datetime
    summary: None = None
    state: str = ""
    due_at: datetime | None = None
    try_count: int = 0
    tries: list[Any] = field(default_factory=list)


def claim(sizes: dict[UUID, int], usual_size: int, busy: list[UUID]) -> list[Round]:
    """A round for each endpoint that has something due and that no other worker has leased."""
    claimed, now = time.monotonic(), clock.now()
    has_work = (
        Q(position__lt=Subquery(Extent.objects.values("last")[:1]))
        | Q(replay_position__lt=F("replay_through"))
        | Q(next_due_at__lte=now)
    )
    ready = Endpoint.objects.alias(next_due_at=outbox.next_due_at()).filter(
        has_work, disabled_at=None, rests_until__lte=now
    )
    rounds = []
    for endpoint in outbox.LEASE.take(ready.exclude(id__in=busy)):
        # One that is failing gets one event at a time, until it takes one.
        size = 1 if endpoint.failing_since else sizes.get(endpoint.id, usual_size)
        try:
            rounds.append(_plan_round(endpoint, size, claimed, now))
        except Exception as error:
            log.exception("webhook_round_not_begun", endpoint=endpoint.id)
            report_item_error(error)
            Endpoint.objects.filter(id=endpoint.id).update(
                failing_since=endpoint.failing_since or now,
                fault="It failed on our side. The log says where.",
            )
    return rounds


def _plan_round(endpoint: Endpoint, size: int, claimed: float, now: datetime) -> Round:
    target = credentials.target(credentials.read(endpoint.id), settings.WEBHOOK_NETWORKS)
    _skip_expired_events(endpoint)
    # Retries and a replay each have a share, so that a steady flow of new events starves neither. The single
    # try of a failing endpoint is a new event if there is one: the trouble may lie with the old one.
    retries = _retries(endpoint, size // 4, now)
    replay = _feed_range(endpoint, endpoint.replay_position, size // 4, endpoint.replay_through)
    new = _feed_range(endpoint, endpoint.position, size - len(retries) - len(replay.posts))
    if not new.posts:
        retries = _retries(endpoint, size, now)
        replay = _feed_range(endpoint, endpoint.replay_position, size - len(retries), endpoint.replay_through)
    return Round(endpoint, target, claimed, new, retries, replay)


def _skip_expired_events(endpoint: Endpoint) -> None:
    if endpoint.position < (dropped := feed.extent().dropped):
        with transaction.atomic():
            Endpoint.objects.filter(id=endpoint.id, position__lt=dropped).update(position=dropped)
            detail = {"name": endpoint.name, "until": feed.moment_of(dropped).isoformat(timespec="seconds")}
            audit.record(audit.SYSTEM, [audit.Entry("webhook.missed_events", "webhook", endpoint.id, detail)])


def _feed_range(endpoint: Endpoint, after: int, size: int, through: int | None = None) -> FeedRange:
    if size <= 0 or (through is not None and after >= through):
        return FeedRange([], after)
    page = feed.read(after, size, endpoint.types, through)
    end = page.position if page.more or through is None else through
    return FeedRange([Post(event) for event in page.events], end, page.more)


def _retries(endpoint: Endpoint, size: int, now: datetime) -> list[Post]:
    due = list(outbox.waiting(endpoint.id).filter(due_at__lte=now).order_by("due_at")[:size])
    events = feed.by_sequence([each.sequence for each in due if each.sequence])
    if expired := [each.id for each in due if each.sequence not in events]:
        Delivery.objects.filter(id__in=expired).update(state=Delivery.State.GIVEN_UP, due_at=None)
    return [Post(events[each.sequence], each) for each in due if each.sequence in events]


@transaction.atomic
def record(done: Round) -> None:
    """Save the tries, move the endpoint on and end its lease, unless another worker has taken it since."""
    # A worker that freezes in here must not keep the endpoint from the others.
    sql.execute("SET LOCAL idle_in_transaction_session_timeout = '30s'")
    held = done.endpoint
    endpoint = outbox.LEASE.held(held).select_for_update().first()
    if endpoint is None:
        return
    now = clock.now()
    _save_deliveries(done, now)
    endpoint.position = max(endpoint.position, done.new.reached)
    # Someone may have stopped the replay meanwhile, or begun another.
    if (endpoint.replay_position, endpoint.replay_through) == (held.replay_position, held.replay_through):
        endpoint.replay_position = done.replay.reached
    if results := [post.result for post in done.posts if post.result]:
        _update_health(endpoint, results, now)
    endpoint.lease_until = now
    endpoint.save()


def _save_deliveries(done: Round, now: datetime) -> None:
    new: list[_NewDelivery] = []
    changed: list[Delivery] = []
    for post in done.posts:
        if not (result := post.result):
            continue
        event = post.event
        row: Any = post.delivery or _NewDelivery(
            new_id(now), done.endpoint.id, event.sequence, event.type, UUID(event.line[1]), now
        )
        state = Delivery.State.DELIVERED if result.ok else Delivery.State.RETRYING
        RETRIES.note_try(row, state, result.remark, result.milliseconds, now)
        (changed if post.delivery else new).append(row)
    sql.insert(Delivery, new)
    outbox.save_tries(changed)


def _update_health(endpoint: Endpoint, results: list[PostResult], now: datetime) -> None:
    rest = timedelta(seconds=max(result.retry_after or 0 for result in results))
    if any(result.ok for result in results):
        endpoint.failing_since, endpoint.fault = None, ""
    else:
        endpoint.failing_since, endpoint.fault = endpoint.failing_since or now, results[-1].remark
        rest = max(rest, min(RETRIES.wait(now - endpoint.failing_since), _LONGEST_REST))
        log.warning("webhook_failing", endpoint=endpoint.id, fault=endpoint.fault)
    endpoint.rests_until = now + rest
    if any(result.status == HTTPStatus.GONE for result in results) and not endpoint.disabled_at:
        endpoint.disabled_at, endpoint.gone = now, True
        detail = {"name": endpoint.name, "cause": "It answered 410."}
        audit.record(audit.SYSTEM, [audit.Entry("webhook.disabled", "webhook", endpoint.id, detail)])
