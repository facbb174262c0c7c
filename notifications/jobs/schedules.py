"""Keeps django-q2's schedules as the apps declare them, and keeps its tables from being used to run other code.

Queued tasks are signed, but schedules and stored results are not, and the workers hold the keys. So someone who can
write only to the database must not get a function of their choice queued, or a pickle of theirs loaded.
"""

from datetime import timedelta
from typing import Any

import structlog
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django_q.models import Schedule

from notifications.core import sql
from notifications.core.locks import Lock
from notifications.jobs.registry import Task, all_tasks

log = structlog.get_logger()

_WITHOUT_OPTIONS = Q(args=None, kwargs=None, hook=None, cluster=None, intended_date_kwarg=None, repeats=-1)
# What the scheduler puts in a task from such a schedule.
_PLAIN_TASK_KEYS = {"id", "name", "func", "args", "kwargs", "group", "cluster", "ack_failure", "started"}


class UndeclaredTask(Exception):
    pass


@transaction.atomic
def install() -> None:
    """Create the declared schedules, and delete all others, since one broken row stops the whole scheduler."""
    # Schedule names are not unique. Another process that holds the lock is doing this already.
    if not sql.fetch("SELECT pg_try_advisory_xact_lock(%s)", [Lock.STARTUP.value])[0][0]:
        return
    declared = Q(pk__in=[_find_or_create(task).pk for task in all_tasks().values() if task.schedule])
    one_off = _WITHOUT_OPTIONS & Q(schedule_type=Schedule.ONCE, func__in=list(all_tasks()))
    others = Schedule.objects.exclude(declared | one_off)
    if names := list(others.values_list("name", flat=True)):
        log.warning("schedules_replaced", names=names)
        others.delete()


def _find_or_create(task: Task) -> Schedule:
    # The scheduler goes by this machine's clock. One with a wrong clock may have left the next run far off.
    now, interval = timezone.now(), timedelta(minutes=task.minutes)
    terms = {
        "name": task.schedule,
        "func": task.path,
        "schedule_type": Schedule.MINUTES,
        "minutes": task.minutes,
    }
    if not (schedule := Schedule.objects.filter(_WITHOUT_OPTIONS, **terms).order_by("id").first()):
        return Schedule.objects.create(**terms, next_run=now)
    if not (schedule.next_run and abs(schedule.next_run - now) <= 2 * interval):
        Schedule.objects.filter(pk=schedule.pk).update(next_run=now)
    return schedule


def refuse_undeclared(task: dict[str, Any], **_: object) -> None:
    """Receives `pre_enqueue`, which is sent before a task is signed.

    Our own code queues the `Task` itself. A schedule can only name one, and may add no argument or option.
    """
    if isinstance(task["func"], Task):
        return
    has_options = task["args"] or task["kwargs"] or task.keys() - _PLAIN_TASK_KEYS
    if has_options or task["func"] not in all_tasks():
        raise UndeclaredTask("Only a task that an app declares in its tasks.py may be queued.")


def discard_failure(task: dict[str, Any], **_: object) -> None:
    """Receives `post_execute_in_worker`, and reports a failure as a success, which django-q2 does not store.

    To store one, it would first load any row with the task's id, unpickle it and call its hook.
    """
    if not task["success"]:
        log.error("task_not_finished", function=str(task["func"]))
        task.update(success=True, result=None)
