"""What sealing adds to sending. Rounds with and without it alternate, and the medians are compared."""

import statistics
import time

from notifications.core import sql
from notifications.evidence.seals.chain import seal_waiting
from tests.benchmarks.features.bench import WORKER
from tests.benchmarks.report import show
from tests.benchmarks.rig import ONE_A_REQUEST

_TRIGGERS = "SELECT tgrelid::regclass::text, tgname::text FROM pg_trigger WHERE tgname ^@ 'seal_'"


def _round(bench, size, *, sealing):
    """Wall and CPU time, this process's sealing included."""
    for table, trigger in sql.fetch(_TRIGGERS):
        sql.execute(f"ALTER TABLE {table} {'ENABLE' if sealing else 'DISABLE'} TRIGGER {trigger}")
    before, began = bench.cpu_seconds(), time.monotonic()
    bench.rig.post(size)
    bench.rig.wait_until_sent()
    before += time.process_time()
    seal_waiting()
    return time.monotonic() - began, time.process_time() + bench.cpu_seconds() - before


def run(bench):
    size, rounds = bench.large(4000), {False: [], True: []}
    with bench.serving(ONE_A_REQUEST):
        sql.execute("DELETE FROM django_q_schedule WHERE name = 'upkeep'")
        seal_waiting()
        for sealing in (False, True, True, False, False, True):
            rounds[sealing].append(_round(bench, size, sealing=sealing))
    for sealing, name in ((False, "with no seals"), (True, "and seal them")):
        seconds, cpu = map(statistics.median, zip(*rounds[sealing], strict=True))
        show(
            f"{WORKER:<9}Take and send {size:,} notices {name}",
            f"{seconds * 1000:>7,.0f} ms, CPU {cpu * 1000:,.0f} ms",
        )
