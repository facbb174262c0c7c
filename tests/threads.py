"""Calls that race one another."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection


def in_parallel(*calls):
    """Start each call at the same moment, on a thread and connection of its own, and return their results."""
    barrier = threading.Barrier(len(calls), timeout=60)

    def run(call):
        try:
            connection.ensure_connection()
            barrier.wait()
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
