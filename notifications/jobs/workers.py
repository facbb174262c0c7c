"""The running `worker` commands: their heartbeats, and whether their jobs are running."""

import os
import socket
from datetime import datetime, timedelta
from uuid import NAMESPACE_DNS, UUID, uuid5

from django.db import transaction
from django.db.models import Max, QuerySet

from notifications.core import clock, wall_clock
from notifications.core.version import VERSION
from notifications.jobs.models import JobLease, Worker

# `worker` passes its id to the process that it starts, which keeps it across restarts.
ID_VARIABLE = "NOTICELEDGER_WORKER_ID"
# A worker is at work while both of these jobs are running in it.
ESSENTIAL_JOBS = ("send", "reconcile")
STALLED_AFTER = timedelta(seconds=60)
_DEAD_AFTER = timedelta(seconds=10)
_LEASES_KEPT_FOR = timedelta(days=1)


def own_id() -> UUID:
    if given := os.environ.get(ID_VARIABLE):
        return UUID(given)
    # Under django-q2's own `qcluster` command, the processes of one cluster have one parent.
    return uuid5(NAMESPACE_DNS, f"{os.getppid()}.{socket.gethostname()}")


def running(now: datetime) -> QuerySet[Worker]:
    return Worker.objects.filter(alive_until__gt=now).order_by("started_at")


@transaction.atomic
def join(worker_id: UUID, set_up: str) -> None:
    """Record a worker's start. Whatever held its leases is gone, so its jobs may start at once."""
    now = clock.now()
    Worker(
        id=worker_id,
        host=socket.gethostname(),
        version=VERSION,
        set_up=set_up,
        seconds_ahead=wall_clock.seconds_ahead(),
        started_at=now,
        alive_until=now + _DEAD_AFTER,
    ).save()
    JobLease.objects.filter(worker_id=worker_id).update(lease_until=now)


def beat(worker_id: UUID, set_up: str) -> bool:
    """False means that it was taken for dead, and must join again."""
    alive_until = clock.now() + _DEAD_AFTER
    mine = Worker.objects.filter(id=worker_id)
    return bool(mine.update(alive_until=alive_until, set_up=set_up, seconds_ahead=wall_clock.seconds_ahead()))


def leave(worker_id: UUID) -> None:
    Worker.objects.filter(id=worker_id).delete()


def prune() -> None:
    now = clock.now()
    Worker.objects.filter(alive_until__lte=now).delete()
    JobLease.objects.filter(lease_until__lt=now - _LEASES_KEPT_FOR).delete()


def last_beats() -> dict[str, datetime | None]:
    """When each essential job was last seen running, in any worker."""
    beats = dict(JobLease.objects.values_list("job").annotate(Max("last_beat")))
    return {job: beats.get(job) for job in ESSENTIAL_JOBS}


def stalled_jobs() -> list[str]:
    horizon = clock.now() - STALLED_AFTER
    return [job for job, seen_at in last_beats().items() if seen_at is None or seen_at < horizon]


def workers_at_work() -> list[UUID]:
    """The workers in which every essential job has lately been seen running."""
    now = clock.now()
    recent = JobLease.objects.filter(job__in=ESSENTIAL_JOBS, last_beat__gte=now - STALLED_AFTER)
    return [
        worker.id
        for worker in running(now)
        if recent.filter(worker_id=worker.id, last_beat__gte=worker.started_at).count() == len(ESSENTIAL_JOBS)
    ]


def should_stand_aside(worker_id: UUID) -> bool:
    """Whether this worker's clock is wrong, while another with a right one is at work.

    django-q2 uses the machine's clock, so a wrong one fires schedules early and queues tasks that others cannot see.
    """
    if abs(wall_clock.seconds_ahead()) <= Worker.CLOCK_TOLERANCE_SECONDS:
        return False
    others = Worker.objects.filter(id__in=workers_at_work()).exclude(id=worker_id)
    return any(not worker.has_wrong_clock for worker in others)
