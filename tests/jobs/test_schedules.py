"""The declared schedules, under django-q2's own scheduler."""

from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import OrmQ, Schedule
from django_q.monitor import save_task
from django_q.scheduler import scheduler
from django_q.signals import post_execute_in_worker

from notifications.evidence.tasks import verify
from notifications.jobs import schedules
from notifications.jobs.checks import check_cluster_settings


def tick():
    """The names of the schedules that the scheduler queues now."""
    OrmQ.objects.all().delete()
    scheduler()
    return sorted(queued.group() for queued in OrmQ.objects.all())


def test_each_kind_of_work_is_one_named_schedule_in_a_tasks_module(db):
    schedules.install()
    schedules.install()
    names = tick()
    assert {"send", "reconcile", "mailings", "webhooks", "alerts", "upkeep"} <= set(names)
    assert len(names) == len(set(names))
    assert {func.split(".")[-2] for func in Schedule.objects.values_list("func", flat=True)} == {"tasks"}
    assert tick() == []


@pytest.mark.parametrize("hours", [5, -5, None])
def test_a_schedule_that_a_wrong_clock_moved_is_due_again(db, hours):
    schedules.install()
    tick()
    Schedule.objects.filter(name="alerts").update(next_run=hours and timezone.now() + timedelta(hours=hours))
    schedules.install()
    assert tick() == ["alerts"]


@pytest.mark.parametrize(
    "change",
    [
        {"args": "("},
        {"args": "{'seal': 9}"},
        {"func": "builtins.print"},
        {"hook": "builtins.print"},
        {"kwargs": "position={}"},
        {"kwargs": "q_options={'chain': ['builtins.print']}"},
        {"kwargs": "q_options={'save': True}"},
        {"intended_date_kwarg": "position"},
    ],
)
def test_a_schedule_that_was_changed_in_the_database_is_not_run_and_is_put_back(db, change):
    schedules.install()
    everything = tick()
    Schedule.objects.filter(name="verify").update(**change, next_run=timezone.now())
    assert tick() == []
    schedules.install()
    assert tick() == ["verify"]
    assert Schedule.objects.count() == len(everything)


def test_a_task_that_is_put_off_runs_once(db):
    schedules.install()
    tick()
    verify.queue_after(timedelta(hours=1))
    verify.queue_after(timedelta(0))
    schedules.install()
    assert (tick(), tick()) == (["verify again"], [])


def test_a_failed_task_loads_no_row_that_was_put_in_its_place(db, django_assert_num_queries):
    task = {"func": "any", "success": False, "result": "reader@example.com"}
    post_execute_in_worker.send(sender="django_q", func=None, task=task)
    with django_assert_num_queries(0):
        save_task(task, None)
    assert task["result"] is None


@pytest.mark.parametrize("change", [{"timeout": None}, {"retry": 300}, {"timeout": 30}])
def test_cluster_settings_that_would_repeat_a_task_are_refused(settings, change):
    assert check_cluster_settings() == []
    settings.Q_CLUSTER = {**settings.Q_CLUSTER, **change}
    assert [error.id for error in check_cluster_settings()] == ["work.E001"]
