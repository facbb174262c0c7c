"""Slices and workers, each piece alone. `faults/test_machines.py` runs them in real processes."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.test import Client
from django_q.models import OrmQ

from notifications.core import clock, wall_clock
from notifications.jobs import slices, workers
from notifications.jobs.models import Worker
from notifications.ledger.tasks import send
from reconcile.tasks import reconcile


class ScriptedJob(slices.Job):
    """Takes one action in each turn, and hands over after the first."""

    def __init__(self, *actions):
        self.actions, self.turns, self.took_over = list(actions), 0, False

    def take_over(self, at):
        self.took_over = True

    def should_hand_over(self, seconds_worked):
        return self.turns > 0

    def turn(self, *, take_work):
        self.turns += 1
        self.actions.pop(0)()
        return 0


def die():
    raise SystemExit


@pytest.fixture
def join(db, monkeypatch):
    def as_new_worker():
        workers.join(worker := uuid4(), "")
        monkeypatch.setenv(workers.ID_VARIABLE, str(worker))
        return worker

    return as_new_worker


def run(task, job):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(task, "function", lambda: job)
        task()


def run_and_die(task, *actions):
    job = ScriptedJob(*actions, die)
    with pytest.raises(SystemExit):
        run(task, job)
    return job


def queued():
    """Empties the queue."""
    tasks = [(each.group(), each.args()) for each in OrmQ.objects.order_by("id")]
    OrmQ.objects.all().delete()
    return tasks


def test_a_slice_works_until_the_next_has_begun_and_a_second_delivery_does_nothing(join):
    join()
    duplicate, successors = ScriptedJob(), []
    first = ScriptedJob(lambda: run(send, duplicate), queued, lambda: successors.append(run_and_die(send)))
    run(send, first)
    assert (first.turns, first.took_over, duplicate.turns, successors[0].took_over) == (3, False, 0, True)


def test_a_job_whose_slice_died_is_queued_again(join):
    join()
    slices.queue_missing()
    assert sorted(queued()) == [("reconcile", ()), ("send", ())]
    run_and_die(send)
    slices.queue_missing()
    assert queued() == [("reconcile", ())]
    with clock.shifted(timedelta(seconds=6)):
        slices.queue_missing()
        assert ("send", ()) in queued()
        assert not run_and_die(send).took_over


def test_a_task_that_one_worker_cannot_use_is_passed_on_but_not_for_ever(join):
    join()
    join()
    run_and_die(send)
    send()
    assert queued() == [("send", (1,))]
    send(1)
    assert queued() == []


def status(path):
    return Client().get(path, headers={"Host": "10.0.0.5:8000"}).status_code


def test_readiness_needs_a_worker_that_sends_and_reconciles(join):
    worker = join()
    for task in (send, reconcile):
        assert (status("/healthz"), status("/readyz")) == (200, 503)
        run_and_die(task)
    assert status("/readyz") == 200
    workers.leave(worker)
    join()
    assert status("/readyz") == 503


def test_a_worker_with_a_wrong_clock_stands_aside_only_for_a_healthy_one(join, monkeypatch):
    other, mine = join(), uuid4()
    monkeypatch.setattr(wall_clock, "seconds_ahead", lambda: 3600)
    assert not workers.should_stand_aside(mine)
    for task in (send, reconcile):
        run_and_die(task)
    assert workers.should_stand_aside(mine)
    Worker.objects.filter(id=other).update(seconds_ahead=-60)
    assert not workers.should_stand_aside(mine)
