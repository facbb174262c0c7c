from datetime import timedelta
from uuid import uuid4

from notifications.core import clock
from notifications.jobs.leases import Lease
from notifications.jobs.models import JobLease
from tests.threads import in_parallel

LEASE = Lease("lease_until", timedelta(minutes=1))


def rows(count):
    JobLease.objects.bulk_create(JobLease(worker_id=uuid4(), lease_until=clock.now()) for _ in range(count))
    return JobLease.objects.order_by("id")


def test_each_row_goes_to_one_taker(db):
    due = rows(12)
    taken = [row.pk for some in in_parallel(*[lambda: LEASE.take(due, 3)] * 6) for row in some]
    assert sorted(taken) == [row.pk for row in due]


def test_a_holder_that_was_overtaken_changes_nothing(db):
    due = rows(1)
    [slow] = LEASE.take(due)
    assert LEASE.renew(slow) and not LEASE.take(due)
    with clock.shifted(timedelta(minutes=2)):
        [next_holder] = LEASE.take(due)
        assert not LEASE.renew(slow) and not LEASE.release(slow, job="slow")
        assert LEASE.release(next_holder, job="next")
        assert [row.job for row in LEASE.take(due)] == ["next"]
