"""What an admin does with endpoints."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import destroy
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.locks import Lock
from notifications.webhooks import credentials, event_types, feed, rounds
from notifications.webhooks.client import PostResult, encode, post_once
from notifications.webhooks.models import Delivery, Endpoint

MOST_ENDPOINTS = 20


def add(*, name: str, url: str, types: Sequence[str], by: Actor) -> tuple[Endpoint, str]:
    """It gets the events from now on. Returns it with its secret."""
    metadata = {
        **credentials.address_metadata(url, settings.WEBHOOK_NETWORKS),
        "secret": credentials.new_secret(),
    }
    position = _end_of_feed()
    with transaction.atomic():
        now = clock.now()
        endpoint = Endpoint(
            id=new_id(now), name=name, types=list(types), position=position, rests_until=now, lease_until=now
        )
        _check_name(endpoint)
        if Endpoint.objects.count() >= MOST_ENDPOINTS:
            raise Refused(f"There are at most {MOST_ENDPOINTS} endpoints. Remove one, or read the feed.")
        endpoint.save()
        credentials.write(endpoint.id, metadata)
        _audit("added", endpoint, by, host=metadata["name"], types=endpoint.types)
    return endpoint, metadata["secret"]


@transaction.atomic
def edit(pk: UUID, *, name: str, url: str, types: Sequence[str], by: Actor) -> None:
    """An empty `url` keeps the address."""
    endpoint = _locked(pk)
    endpoint.name, endpoint.types, endpoint.rests_until = name, list(types), clock.now()
    _check_name(endpoint)
    moved = {}
    if url:
        metadata = {**credentials.read(pk), **credentials.address_metadata(url, settings.WEBHOOK_NETWORKS)}
        credentials.write(pk, metadata)
        moved = {"host": metadata["name"]}
    endpoint.save()
    _audit("changed", endpoint, by, types=endpoint.types, **moved)


@transaction.atomic
def disable(pk: UUID, *, by: Actor) -> None:
    endpoint = _locked(pk)
    endpoint.disabled_at, endpoint.gone = endpoint.disabled_at or clock.now(), False
    endpoint.save()
    _audit("disabled", endpoint, by)


def enable(pk: UUID, *, skip: bool = False, by: Actor) -> None:
    """It goes on from where it stopped, or with `skip` from now."""
    position = _end_of_feed() if skip else 0
    with transaction.atomic():
        endpoint = _locked(pk)
        endpoint.disabled_at, endpoint.gone, endpoint.rests_until = None, False, clock.now()
        endpoint.failing_since, endpoint.fault = None, ""
        endpoint.position = max(endpoint.position, position)
        endpoint.save()
        _audit("enabled", endpoint, by, skipped=skip)


@transaction.atomic
def remove(pk: UUID, *, by: Actor) -> None:
    endpoint = _locked(pk)
    _audit("removed", endpoint, by)
    destroy([pk])
    endpoint.delete()


@transaction.atomic
def rotate_secret(pk: UUID, *, overlap: bool = True, by: Actor) -> str:
    _audit("secret_rotated", _locked(pk), by, overlap=overlap)
    return credentials.rotate_secret(pk, overlap=overlap)


def send_test(endpoint: Endpoint, *, by: Actor) -> PostResult:
    """Post a test event now, once. If it is taken, a failing endpoint's wait is over."""
    target, now = credentials.target(credentials.read(endpoint.id), settings.WEBHOOK_NETWORKS), clock.now()
    pk = new_id(now)
    payload = event_types.test_payload(pk, now)
    _audit("tested", endpoint, by)
    result = post_once(target, payload["id"], encode(payload))
    delivery = Delivery(
        id=pk, endpoint_id=endpoint.id, type=event_types.TEST, began_at=now, try_count=0, tries=[]
    )
    state = Delivery.State.DELIVERED if result.ok else Delivery.State.GIVEN_UP
    rounds.RETRIES.note_try(delivery, state, result.remark, result.milliseconds, now)
    delivery.save(force_insert=True)
    if result.ok:
        Endpoint.objects.filter(id=endpoint.id).update(rests_until=now, failing_since=None, fault="")
    return result


@transaction.atomic
def replay(delivery: Delivery, *, by: Actor) -> None:
    endpoint = _lock_and_end_rest(delivery.endpoint_id)
    if not (delivery.sequence and feed.by_sequence([delivery.sequence])):
        raise Refused("This event is not in the feed, so it cannot be sent again.")
    _restart_tries(Delivery.objects.filter(id=delivery.id))
    _audit("replayed", endpoint, by, sequence=delivery.sequence)


@transaction.atomic
def replay_range(pk: UUID, *, since: datetime, until: datetime | None, only_failed: bool, by: Actor) -> None:
    """Send again the events that entered the feed in this period, which may be from before it was added."""
    endpoint = _lock_and_end_rest(pk)
    if until and until <= since:
        raise Refused("The end must be after the start.", field="until")
    after = feed.sequence_at(since)
    # What lies past its position is still to come anyway.
    through = min(feed.sequence_at(until), endpoint.position) if until else endpoint.position
    if only_failed:
        failed = Delivery.objects.filter(
            endpoint_id=pk,
            state__in=[Delivery.State.RETRYING, Delivery.State.GIVEN_UP],
            sequence__range=(after, through),
        )
        if not _restart_tries(failed):
            raise Refused("No delivery of an event from that period has failed.")
    else:
        if endpoint.replaying:
            raise Refused("A replay is under way. Wait for it, or stop it.")
        page = feed.read(after, 1, endpoint.types, through)
        if not (page.events or page.more):
            raise Refused("That period has no event of this endpoint's types to send again.")
        endpoint.replay_position = page.events[0].sequence - 1 if page.events else page.position
        endpoint.replay_through = through
        endpoint.save()
    period = {"since": since.isoformat(), "until": (until or clock.now()).isoformat()}
    _audit("replayed", endpoint, by, only_failed=only_failed, **period)


@transaction.atomic
def stop_replay(pk: UUID, *, by: Actor) -> None:
    endpoint = _locked(pk)
    endpoint.replay_position = endpoint.replay_through = 0
    endpoint.save()
    _audit("replay_stopped", endpoint, by)


def _restart_tries(deliveries: QuerySet[Delivery]) -> int:
    now = clock.now()
    return deliveries.update(state=Delivery.State.RETRYING, began_at=now, due_at=now)


def _end_of_feed() -> int:
    feed.publish()
    return feed.extent().last


def _locked(pk: UUID) -> Endpoint:
    if endpoint := Endpoint.objects.select_for_update().filter(id=pk).first():
        return endpoint
    raise Refused("This endpoint has been removed.")


def _lock_and_end_rest(pk: UUID) -> Endpoint:
    endpoint = _locked(pk)
    if endpoint.disabled_at:
        raise Refused("This endpoint is disabled. Enable it first.")
    endpoint.rests_until = clock.now()
    endpoint.save()
    return endpoint


def _check_name(endpoint: Endpoint) -> None:
    Lock.ENDPOINT_NAMES.acquire()
    if Endpoint.objects.filter(name__iexact=endpoint.name).exclude(id=endpoint.id).exists():
        raise Refused("Another endpoint has this name.", field="name")


def _audit(verb: str, endpoint: Endpoint, by: Actor, **detail: Any) -> None:
    audit.record(
        by, [audit.Entry(f"webhook.{verb}", "webhook", endpoint.id, {"name": endpoint.name, **detail})]
    )
