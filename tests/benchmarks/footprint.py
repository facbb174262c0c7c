"""CPU and memory of all the Python processes: idle, over a soak, and with a backlog."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import load
from tests.benchmarks.report import judge, milliseconds, show
from tests.benchmarks.rig import ONE_A_REQUEST, POLLED
from tests.benchmarks.usage import cpu_seconds, family, megabytes

_MOST_MEGABYTES = 800
_SOAK_RATE = 200
_DELAYS = """
    SELECT extract(epoch FROM max(at) FILTER (WHERE source = 'send_reply') - attempt.created_at),
        extract(epoch FROM max(at) FILTER (WHERE source = 'poll') - max(at) FILTER (WHERE source = 'send_reply'))
    FROM ledger_attempt attempt JOIN ledger_observation USING (notice_id)
    WHERE attempt.notice_id = ANY(%s::uuid[]) GROUP BY attempt.id
"""


def idle(rig, seconds=65):
    with rig.serving(ONE_A_REQUEST) as server:
        before = cpu_seconds(family(server.pid)), cpu_seconds(family(rig.postmaster))
        time.sleep(seconds)
        share = (cpu_seconds(family(server.pid)) - before[0]) / seconds
        database = (cpu_seconds(family(rig.postmaster)) - before[1]) / seconds
        figure = f"{share + database:.1%} of a core, {database:.1%} of it PostgreSQL"
        judge("An idle instance", figure, "under 3%", share + database < 0.03)
        show("Its Python processes' memory", f"{megabytes(family(server.pid))} MB")
        ids = []
        for _ in range(10):
            ids.append(rig.instance.api("notices", load.request(POLLED))["id"])
            time.sleep(0.7)
        rig.wait_until_polled()
    rows = rig.instance.sql(_DELAYS, [ids])
    show("Intake to the recorded reply, the provider's 100 ms included", milliseconds([r[0] for r in rows]))
    show("Lateness of a ladder step, the same included", milliseconds([r[1] - 1 for r in rows]))


def _sampled(server, work):
    """The memory once a second while `work` runs."""
    samples = []
    with ThreadPoolExecutor() as threads:
        running = threads.submit(work)
        while not running.done():
            samples.append(megabytes(family(server.pid)))
            time.sleep(1)
        running.result()
    return samples


def _judge(name, samples):
    quarter = len(samples) // 4
    # The first quarter is left for warming up.
    second, last = statistics.median(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])
    figure = f"peak {max(samples)} MB; {second:.0f} MB in its second quarter, {last:.0f} MB in its last"
    judge(name, figure, "under 800 MB, and flat", max(samples) < _MOST_MEGABYTES and last < 1.05 * second)


def soak(rig, minutes):
    def post():
        bodies = (next(load.batches(POLLED, _SOAK_RATE // 4)) for _ in range(int(minutes * 60 * 4)))
        load.post_all(f"{rig.instance.url}/api/v1/notices/batch", rig.key, bodies, at_once=2, per_second=4)
        rig.wait_until_sent()
        rig.wait_until_polled()

    with rig.serving(ONE_A_REQUEST) as server:
        _judge(f"Memory over {minutes:g} minutes at {_SOAK_RATE} a second", _sampled(server, post))


def backlog(rig, count):
    def post():
        rig.post(count)
        while (
            short := count
            - rig.instance.sql("SELECT count(*) FROM ledger_attempt WHERE state = 'queued'")[0][0]
        ) > 0:
            rig.post(short + 10 * load.BATCH)

    # The provider takes 200 a second, so nearly all of them wait.
    with rig.serving("concurrency = 20") as server:
        _judge(f"Memory while a backlog grows to {count:,}", _sampled(server, post))
