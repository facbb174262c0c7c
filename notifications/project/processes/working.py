"""The worker's process."""

from notifications.ledger import configured
from notifications.project.processes import machines
from notifications.work.cluster import run_cluster


def _set_up() -> str:
    configured.refresh()
    return machines.set_up_digest()


def run() -> int:
    # Each worker reports its digest, so that machines which are set up differently are noticed.
    return run_cluster(_set_up)
