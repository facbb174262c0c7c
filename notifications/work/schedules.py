"""Queues django-q2's schedules by the database's clock.

Its own scheduler uses the machine's. One that runs ahead would fire each schedule early, and then move it out of the
other machines' reach.
"""

from ast import literal_eval
from datetime import datetime, timedelta

import structlog
from django.db import transaction
from django_q.models import Schedule
from django_q.tasks import async_task

from notifications.foundation import clock

log = structlog.get_logger()


def install(name: str, function: str, *arguments: object, minutes: int = 1) -> None:
    """Call under the start-up lock: schedule names are not unique."""
    terms = {"func": function, "args": repr(arguments), "schedule_type": Schedule.MINUTES, "minutes": minutes}
    Schedule.objects.update_or_create(
        name=name, defaults=terms, create_defaults={**terms, "next_run": clock.now()}
    )


@transaction.atomic
def queue_due() -> None:
    """A schedule is queued and moved on in one transaction, so each slot is queued once. Missed slots are skipped."""
    now = clock.now()
    for schedule in Schedule.objects.select_for_update(skip_locked=True).filter(next_run__lte=now):
        try:
            with transaction.atomic():
                _queue(schedule, now)
        except (SyntaxError, TypeError, ValueError):
            log.exception("schedule_unreadable", schedule=schedule.pk)


def _queue(schedule: Schedule, now: datetime) -> None:
    given = literal_eval(schedule.args or "()")
    async_task(schedule.func, *(given if isinstance(given, tuple) else [given]), group=schedule.name)
    if schedule.schedule_type == Schedule.ONCE:
        schedule.delete()
        return
    period = timedelta(minutes=schedule.minutes)
    schedule.next_run += period * ((now - schedule.next_run) // period + 1)
    schedule.save(update_fields=["next_run"])
