"""Queues django-q2's schedules by the database's clock.

Its own scheduler uses the machine's. One that runs ahead would fire each schedule early, and then move it out of the
other machines' reach.
"""

from ast import literal_eval
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils.module_loading import import_string
from django_q.models import Schedule
from django_q.tasks import async_task

from notifications.core import clock
from notifications.jobs.steps import Step, StepFailed

# Filled by `tasks.scheduled_task`.
TASKS: set[Callable[..., None]] = set()
_SCHEDULING = Step("scheduling", "Starting the schedules")
_QUEUEING = Step("schedule", "Starting the schedule “{}”")


def install(name: str, function: str, *arguments: object, minutes: int = 1) -> None:
    """Call under the start-up lock: schedule names are not unique."""
    terms = {"func": function, "args": repr(arguments), "schedule_type": Schedule.MINUTES, "minutes": minutes}
    now = clock.now()
    Schedule.objects.update_or_create(name=name, defaults=terms, create_defaults={**terms, "next_run": now})
    # As after the database's clock has been put back.
    too_late = Q(next_run=None) | Q(next_run__gt=now + 2 * timedelta(minutes=minutes))
    Schedule.objects.filter(too_late, name=name).update(next_run=now)


def install_once(name: str, function: str, *, after: timedelta) -> None:
    """Replaces one of this name that still waits."""
    terms = {"func": function, "schedule_type": Schedule.ONCE}
    Schedule.objects.update_or_create(name=name, defaults={**terms, "next_run": clock.now() + after})


def queue_due() -> None:
    _SCHEDULING.run(_queue_each)


@transaction.atomic
def _queue_each() -> None:
    """A schedule is queued and moved on in one transaction, so each slot is queued once. Missed slots are skipped."""
    now = clock.now()
    for schedule in Schedule.objects.select_for_update(skip_locked=True).filter(next_run__lte=now):
        _QUEUEING.run(_queue, schedule, now, subject=schedule.name or str(schedule.pk))


def _is_ours(function: str, arguments: tuple[object, ...]) -> bool:
    """Anyone with the database can write a schedule, and the workers that would run it hold the keys."""
    # Importing a package's `__main__` runs it.
    if "__" in function or not all(isinstance(each, str) for each in arguments):
        return False
    try:
        return import_string(function) in TASKS
    except ImportError:
        return False


def _queue(schedule: Schedule, now: datetime) -> None:
    given = literal_eval(schedule.args or "()")
    arguments = given if isinstance(given, tuple) else (given,)
    if is_ours := _is_ours(schedule.func, arguments):
        async_task(schedule.func, *arguments, group=schedule.name)
    if schedule.schedule_type == Schedule.ONCE:
        schedule.delete()
        return
    if not is_ours:
        raise StepFailed("It names no task of this version, so it is not run.")
    period = timedelta(minutes=schedule.minutes)
    schedule.next_run += period * ((now - schedule.next_run) // period + 1)
    schedule.save(update_fields=["next_run"])
