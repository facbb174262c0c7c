"""Whether cost stays flat as the ledger grows, and what a notice takes on disk."""

import statistics

import orjson

from tests.benchmarks import load, pages, polling
from tests.benchmarks.report import judge, rates, show
from tests.benchmarks.rig import ONE_A_REQUEST, UNPOLLED, until

_SIZES = "SELECT relname::text, pg_total_relation_size(relid) FROM pg_stat_user_tables"
_SUPPRESSED = "suppressed-seller@example.com"
_RECIPIENT_ID = "suppressed-seller"


def _rates(rig, count, rounds):
    sent, polled = [], []
    for _ in range(rounds):
        polling.send_then_poll(rig, count, sent, polled)
    return sent, polled


def _show_bytes(rig, before):
    [(notices,)] = rig.instance.sql("SELECT count(*) FROM ledger_notice")
    each = {table: (size - before[table]) / notices for table, size in rig.instance.sql(_SIZES)}
    show("Bytes for each delivered notice, indexes included", f"{sum(each.values()):,.0f}")
    for table in sorted(each, key=each.get, reverse=True)[:6]:
        show(f"  {table}", f"{each[table]:,.0f}")


def open_cases(rig, count=2000):
    """Seeded history is all settled. A legal notice to a suppressed address opens a case."""
    rig.instance.api("suppressions", {"address": _SUPPRESSED, "reason": "opt_out", "note": "Benchmark."})
    recipient = {"to": {"email": _SUPPRESSED}, "recipient_id": _RECIPIENT_ID}
    notices = [load.request(UNPOLLED) | recipient for _ in range(count)]
    rig.post_bodies(
        orjson.dumps({"notices": notices[n : n + load.BATCH]}) for n in range(0, count, load.BATCH)
    )
    first = notices[0]["idempotency_key"]
    [notice] = rig.instance.api("notices/search", {"idempotency_key": first})["items"]
    return [_SUPPRESSED, first, notice["id"], "nobody@example.com", _RECIPIENT_ID]


def _pages(rig, sizes):
    """The two ledgers are timed side by side, since a machine's speed drifts over minutes."""
    rig.grow_to(sizes[0])
    with rig.serving(ONE_A_REQUEST):
        calls = pages.find(rig, open_cases(rig))
        calls += pages.of_recipients(rig, [_RECIPIENT_ID, _SUPPRESSED])
    rig.settle_down()
    with rig.twin() as small:
        rig.grow_to(sizes[1])
        small.instance.start("serve", "--port", small.instance.port)
        until(small.instance.is_up)
        with rig.serving(ONE_A_REQUEST):
            times = pages.time_all([small, rig], calls)
            pages.compare(*times, pages.time_the_slowest(rig, calls, times[1]), sizes)


def flat(rig, count, rounds, sizes):
    before = dict(rig.instance.sql(_SIZES))
    empty = _rates(rig, count, rounds)
    rig.settle_down()
    _show_bytes(rig, before)
    _pages(rig, sizes)
    for name, small, large in zip(("Sending", "Polling"), empty, _rates(rig, count, rounds), strict=True):
        share = statistics.median(large) / statistics.median(small)
        show(f"{name} on a new ledger", rates(small))
        judge(f"{name} with {sizes[1]:,} behind", f"{rates(large)}, {share:.0%}", "80% of that", share >= 0.8)
