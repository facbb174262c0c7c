"""A paused backlog: sending beside it, resuming it and cancelling it."""

from notifications.core import sql
from notifications.ledger.models import NO_MAILING
from tests.benchmarks import load
from tests.benchmarks.features.bench import API, CONSOLE, fill
from tests.benchmarks.rig import until

_HELD = "payout-hold"
_UNSENT = f"""
    SELECT FROM ledger_attempt WHERE provider IS NULL AND due_at IS NOT NULL
        AND coalesce(mailing_id, '{NO_MAILING}') = '{NO_MAILING}' AND NOT awaits_pace
        AND channel = 'email' AND revision_id = %s LIMIT 1
"""


def _send_others(bench, operator, held):
    size = bench.large(5000)
    with bench.timed(API, f"Post and send {size:,} notices beside {held:,} paused"):
        bench.rig.post(size)
        [lane] = sql.fetch("SELECT revision_id FROM ledger_notice ORDER BY id DESC LIMIT 1")
        until(lambda: not sql.fetch(_UNSENT, lane))
    bench.repeated(CONSOLE, f"The sending page, {held:,} paused", lambda _: operator.get("/sending/"))


def _cancel(bench, ids):
    with bench.timed(API, f"Cancel notices: {len(ids):,}"):
        for start in range(0, len(ids), load.BATCH):
            bench.call("notices/cancel", {"ids": ids[start : start + load.BATCH]})
    statuses = sql.fetch("SELECT DISTINCT status FROM ledger_notice WHERE id = ANY(%s::uuid[])", [ids])
    assert statuses == [("cancelled",)]


def run(bench):
    held, controls = bench.large(50_000), f"/sending/template/{_HELD}"
    with bench.serving(), bench.rig.browser("operator") as operator:
        with bench.timed(CONSOLE, "Pause a template"):
            fill(operator, f"{controls}/pause/", reason="Benchmark.")
        _send_others(bench, operator, 0)
        bench.rig.post_bodies(load.batches(_HELD, held))
        _send_others(bench, operator, held)
        for size in (1, bench.large(10_000)):
            _cancel(bench, bench.post(size, _HELD))
        with bench.timed(CONSOLE, f"Resume a template with {held:,} paused"):
            fill(operator, f"{controls}/resume/", reason="Benchmark.")
