"""The worker's process."""

from django.conf import settings
from django.db import connection
from django_q.signals import post_execute, post_execute_in_worker

from noticeledger.database.config import private_postgres
from noticeledger.processes import machines
from notifications.jobs.cluster import run_worker
from notifications.ledger import provider_registry


def _set_up() -> str:
    provider_registry.refresh()
    return machines.set_up_digest()


def _close_connection(**_: object) -> None:
    connection.close()


def run() -> int:
    if not private_postgres(settings.DATA_FOLDER):
        # An outside server rations connections, and PgBouncer to 20, so a process between tasks keeps none.
        post_execute_in_worker.connect(_close_connection)
        post_execute.connect(_close_connection)
    # Each worker reports its digest, so that machines which are set up differently are noticed.
    return run_worker(_set_up)
