"""The worker's process."""

from notifications.project.processes import machines
from notifications.work.cluster import run_cluster


def run() -> int:
    # Each worker reports its digest, so that machines which are set up differently are noticed.
    return run_cluster(machines.set_up_digest())
