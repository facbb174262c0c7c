from notifications.jobs import long_jobs
from notifications.jobs.slices import Job, continuous
from reconcile.job import Reconciler
from reconcile.review import bulk

long_jobs.register("settle_cases", bulk.run_job)


@continuous("reconcile")
def reconcile() -> Job:
    return Reconciler()
