from datetime import timedelta

from notifications.core import submissions
from notifications.jobs import failures, long_jobs, workers
from notifications.jobs.registry import scheduled
from notifications.jobs.slices import Job, continuous
from notifications.jobs.steps import Step

_PRUNING = Step("task_pruning", "Clearing away old jobs and failures", every=timedelta(minutes=1))


@continuous(long_jobs.SCHEDULE, only_while=long_jobs.any_waiting, lease=timedelta(seconds=30))
def run_long_jobs() -> Job:
    return long_jobs.LongJobRunner()


@scheduled("job_pruning")
def prune() -> None:
    with _PRUNING.guard():
        failures.prune()
        workers.prune()
        long_jobs.prune()
        submissions.prune()
