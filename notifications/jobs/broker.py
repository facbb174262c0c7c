"""django-q2's ORM broker on the database's clock.

Its own locks use the machine's. One that runs ahead would take over tasks that are still running, and queue tasks that
the others cannot see yet.
"""

import multiprocessing
import time

from django_q.brokers.orm import ORM
from django_q.conf import Conf

from notifications.core import sql
from notifications.jobs.steps import surviving_outages

# Set by the `worker` process once it has a lane, and read by the processes that it forked.
own_lane = multiprocessing.RawValue("i", -1)

_TAKE = """
    UPDATE django_q_ormq SET lock = clock_timestamp() + make_interval(secs => %s)
    WHERE id = (
        SELECT id FROM django_q_ormq WHERE key = ANY(%s) AND (lock IS NULL OR lock < clock_timestamp())
        ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING id, payload
"""


def queue_of(lane: int) -> str:
    return f"lane-{lane}"


class Broker(ORM):  # type: ignore[misc]
    def enqueue(self, task: str) -> int:
        task_id: int = self.get_connection().create(key=self.list_key, payload=task, lock=None).pk
        return task_id

    def dequeue(self) -> list[tuple[int, str]]:
        queues = [self.list_key]
        if self.list_key == Conf.CLUSTER_NAME:
            queues.append(queue_of(own_lane.value))
        # After an error, django-q2 would fetch nothing for ten seconds.
        with surviving_outages():
            if taken := sql.fetch(_TAKE, [Conf.RETRY, queues], keep_plan=True):
                return taken
            time.sleep(Conf.POLL)
        return []
