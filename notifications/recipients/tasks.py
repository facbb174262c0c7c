from notifications.jobs import long_jobs
from notifications.recipients import bulk_copies, erasure

long_jobs.register("erase_recipient", erasure.run_job)
long_jobs.register("send_suppressed", bulk_copies.run_job)
