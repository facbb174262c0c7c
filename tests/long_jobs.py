"""Runs long jobs in the test's own process, from the very tasks that were queued for them."""

from django.utils.module_loading import import_string
from django_q.models import OrmQ

from notifications.jobs.long_jobs import QUEUE


def run_next_task():
    """Run the oldest queued slice and return it, or None if there is none."""
    queued = OrmQ.objects.filter(key=QUEUE).order_by("id").first()
    if queued is None:
        return None
    task = queued.task
    queued.delete()
    import_string(task["func"])(*task["args"])
    return task


def run_long_jobs():
    while run_next_task():
        pass
