"""The running `worker` commands. Each holds a lane, and runs that lane's chain of every job."""

import socket
from datetime import datetime, timedelta
from itertools import count
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet

from notifications.core import clock, wall_clock
from notifications.core.locks import Lock
from notifications.core.version import VERSION
from notifications.jobs.models import Chain, Worker

# `worker` names itself to the process that it starts, and so keeps its lane when that is started again.
ID_VARIABLE = "NOTICELEDGER_WORKER_ID"
_LEASE = timedelta(seconds=10)


def running(now: datetime) -> QuerySet[Worker]:
    return Worker.objects.filter(alive_until__gt=now).order_by("lane")


@transaction.atomic
def join(worker_id: UUID, set_up: str) -> int:
    """Take the lowest free lane. Its last holder is gone, so its chains may start again at once."""
    Lock.WORKERS_JOINING.acquire()
    now = clock.now()
    Worker.objects.filter(alive_until__lte=now).delete()
    taken = set(Worker.objects.exclude(id=worker_id).values_list("lane", flat=True))
    lane = next(number for number in count() if number not in taken)
    Worker(
        id=worker_id,
        lane=lane,
        host=socket.gethostname(),
        version=VERSION,
        set_up=set_up,
        seconds_ahead=wall_clock.seconds_ahead(),
        started_at=now,
        alive_until=now + _LEASE,
    ).save()
    Chain.objects.filter(lane=lane).update(holder=None, lease_until=now)
    return lane


def stay(worker_id: UUID, set_up: str) -> bool:
    """False means that it was taken for dead, and must join again."""
    alive_until = clock.now() + _LEASE
    mine = Worker.objects.filter(id=worker_id)
    return bool(mine.update(alive_until=alive_until, set_up=set_up, seconds_ahead=wall_clock.seconds_ahead()))


def leave(worker_id: UUID) -> None:
    Worker.objects.filter(id=worker_id).delete()


STALLED_AFTER = timedelta(seconds=60)


def last_beats() -> dict[str, datetime | None]:
    beats = dict(Chain.objects.values_list("job").annotate(Max("last_beat")))
    return {job: beats.get(job) for job in settings.JOBS}


def workers_at_work() -> list[UUID]:
    """The workers in whose lane every job has lately been seen working."""
    now = clock.now()
    lately = list(
        Chain.objects.filter(last_beat__gte=now - STALLED_AFTER).values_list("lane", "job", "last_beat")
    )
    return [
        worker.id
        for worker in running(now)
        if settings.JOBS.keys()
        <= {job for lane, job, beat in lately if lane == worker.lane and beat and beat >= worker.started_at}
    ]


def stalled_jobs() -> list[str]:
    horizon = clock.now() - STALLED_AFTER
    return [job for job, beat in last_beats().items() if beat is None or beat < horizon]
