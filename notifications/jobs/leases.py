"""The leases that keep one task at a time working in each chain.

django-q2 delivers a task at least once and a schedule runs once a minute, so neither can be trusted with
"exactly one, all the time". A task works for a short slice, queues its successor, and goes on until that
successor has taken the lease, which leaves no gap. A task that finds its token stale does nothing.
A lane's tasks go to a queue of their own, so each worker runs one chain of each job.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django_q.tasks import async_task

from notifications.core import clock, sql
from notifications.jobs import schedules, workers
from notifications.jobs.broker import queue_of
from notifications.jobs.models import Chain

LEASE = timedelta(seconds=5)
_RUN_SLICE = "notifications.jobs.tasks.run_slice"
_REVIVE = "notifications.jobs.tasks.revive"


@dataclass(frozen=True, slots=True)
class Hold:
    chain_id: int
    job: str
    token: UUID
    since: datetime
    # True if a predecessor is still finishing its calls.
    handed_over: bool


def _lanes(now: datetime) -> list[int]:
    return list(workers.running(now).values_list("lane", flat=True)) or [0]


def _queue_successor(chain: Chain) -> None:
    chain.successor = chain.successor or uuid4()
    async_task(
        _RUN_SLICE,
        chain.pk,
        chain.successor.hex,
        cluster=queue_of(chain.lane),
        group=chain.job,
        ack_failure=True,
    )


@transaction.atomic
def revive(job: str) -> None:
    """Start each of the job's chains whose lease has lapsed."""
    now = clock.now()
    lanes = _lanes(now)
    Chain.objects.bulk_create([Chain(job=job, lane=n, lease_until=now) for n in lanes], ignore_conflicts=True)
    for chain in Chain.objects.select_for_update(skip_locked=True).filter(
        job=job, lane__in=lanes, lease_until__lte=now
    ):
        chain.holder, chain.lease_until = None, now + LEASE
        _queue_successor(chain)
        chain.save()


@transaction.atomic
def take(chain_id: int, token: UUID) -> Hold | None:
    chain = Chain.objects.select_for_update().filter(pk=chain_id, successor=token).first()
    if chain is None:
        return None
    now = clock.now()
    hold = Hold(chain_id, chain.job, token, now, handed_over=bool(chain.holder) and chain.lease_until > now)
    chain.holder, chain.successor, chain.lease_until, chain.last_beat = token, None, now + LEASE, now
    chain.save()
    return hold


def renew(hold: Hold) -> bool:
    """Extend the lease. False means that another task has it now."""
    return bool(
        sql.fetch(
            "UPDATE work_chain SET last_beat = clock_timestamp(), lease_until = clock_timestamp() + %s"
            " WHERE id = %s AND holder = %s RETURNING id",
            [LEASE, hold.chain_id, hold.token],
        )
    )


@transaction.atomic
def call_successor(hold: Hold) -> bool:
    """Queue the next slice. False means that the chain ends here, as its lane is no longer needed."""
    chain = Chain.objects.select_for_update().filter(pk=hold.chain_id, holder=hold.token).first()
    if chain is None or chain.lane not in _lanes(clock.now()):
        return False
    _queue_successor(chain)
    chain.save()
    return True


def give_back(hold: Hold) -> None:
    """Let the lease lapse at once, so that a restart need not wait for it."""
    Chain.objects.filter(pk=hold.chain_id, holder=hold.token).update(holder=None, lease_until=clock.now())


def install_schedules() -> None:
    """Call under the start-up lock: schedule names are not unique."""
    for job in settings.JOBS:
        schedules.install(job, _REVIVE, job)
    for task in settings.SCHEDULES:
        schedules.install(task, task)
