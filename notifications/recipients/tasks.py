from notifications.jobs import long_jobs
from notifications.recipients import bulk_copies, erasure

long_jobs.register(erasure.JOB, erasure.run_job)
long_jobs.register(bulk_copies.JOB, bulk_copies.run_job)
