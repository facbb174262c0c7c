from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection, transaction
from django.urls import reverse
from django_q.models import OrmQ

from notifications.core import sql
from notifications.core.encryption.models import Ciphertext, EncryptedRecord
from notifications.core.errors import Refused
from notifications.jobs import long_jobs, tasks
from notifications.jobs.models import LongJob
from tests.long_jobs import run_long_jobs, run_next_task
from tests.waiting import eventually

faults = {}


def spell(job, parameters):
    for letter in parameters["word"][job.done :]:
        long_jobs.add_parts(job, "out", [letter.encode()])
        if pending := faults.get(letter):
            raise pending.pop()
        job.done += 1
        job.count("Letters")
        yield


@pytest.fixture
def start(world):
    long_jobs.register("spell", spell)
    faults.clear()
    return lambda word: long_jobs.start(
        "spell", {"word": word}, title="Spell", by=world.person("operator"), total=len(word)
    )


def outcome(job):
    job.refresh_from_db()
    return job.status, b"".join(long_jobs.read_parts(job, "out")).decode()


def test_a_job_runs_to_its_end_and_only_its_starter_sees_it(world, start):
    job = start("abc")
    assert OrmQ.objects.get().func() == tasks.run_long_jobs.path
    page = reverse("job", args=[job.id])
    assert 'value="0" max="3"' in world.browser("operator").get(page).text
    tasks.run_long_jobs()
    assert outcome(job) == ("finished", "abc")
    assert "3 of 3 done" in world.browser("operator").get(page).text
    assert page in world.browser("operator").get(reverse("jobs")).text
    assert world.browser("admin").get(page).status_code == 404


def test_jobs_take_turns(start, monkeypatch):
    monkeypatch.setattr(long_jobs, "LONGEST_TURN_SECONDS", 0)
    first, second = start("abc"), start("xyz")
    run_next_task()
    run_next_task()
    assert (outcome(first), outcome(second)) == (("running", "a"), ("running", "x"))
    run_long_jobs()
    assert (outcome(first), outcome(second)) == (("finished", "abc"), ("finished", "xyz"))


@pytest.mark.parametrize(("deaths", "expected"), [(1, ("finished", "abc")), (6, ("failed", "a"))])
def test_a_job_whose_worker_dies_resumes_but_not_for_ever(world, start, deaths, expected):
    job = start("abc")
    faults["b"] = [SystemExit()] * deaths
    for _ in range(deaths):
        with pytest.raises(SystemExit):
            run_long_jobs()
        world.wait(seconds=11)
    run_long_jobs()
    assert outcome(job) == expected


def test_one_slice_at_a_time_has_a_job_and_stop_ends_it(world, start):
    job = start("abc")
    with closing(long_jobs.LongJobRunner()) as runner:
        runner.turn(take_work=True)
        assert not long_jobs.any_waiting() and not run_next_task()
    assert long_jobs.any_waiting() and outcome(job) == ("running", "a")
    world.browser("operator").post(reverse("stop-job", args=[job.id]))
    run_long_jobs()
    assert outcome(job) == ("stopped", "a")


@pytest.mark.parametrize(("error", "said"), [(Refused("No b."), "No b."), (KeyError("private"), "a fault")])
def test_a_failing_step_is_undone_and_ends_the_job(start, error, said):
    job = start("abc")
    faults["b"] = [error]
    run_long_jobs()
    assert outcome(job) == ("failed", "a")
    assert said in job.summary


def test_an_old_job_goes_with_its_key_and_files(world, start):
    job = start("a")
    run_long_jobs()
    long_jobs.prune()
    assert outcome(job) == ("finished", "a")
    world.wait(days=8)
    long_jobs.prune()
    assert not LongJob.objects.exists()
    assert not EncryptedRecord.objects.filter(id=job.id).exists()
    assert not Ciphertext.objects.filter(record_id=job.id).exists()


def test_a_job_that_is_deleted_during_a_step_goes_with_what_the_step_wrote(start):
    def discard():
        with closing(connection):
            long_jobs.discard(LongJob.objects.all())

    job = start("a")
    with ThreadPoolExecutor() as threads, transaction.atomic():
        LongJob.objects.select_for_update().get()
        discarding = threads.submit(discard)
        eventually(lambda: sql.fetch("SELECT FROM pg_locks WHERE NOT granted"))
        long_jobs.add_parts(job, "out", [b"a"])
    discarding.result()
    assert not LongJob.objects.exists() and not Ciphertext.objects.filter(record_id=job.id).exists()
