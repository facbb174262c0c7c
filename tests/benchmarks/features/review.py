"""The review queue: settling one case, and all of them."""

import time

from notifications.core import sql
from tests.benchmarks.features.bench import API, CONSOLE, count, fill, finished_job
from tests.benchmarks.rig import until

_IMPATIENT = """
sender.address = "notices@example.com"
samples.Typical = "{}"
policy = { poll_after = ["1 s"], watch_after = [], on_unconfirmed = "review" }
wording.en.email = { subject = "Your account", body = "Something has changed." }
"""
_OPEN = "ledger_case WHERE resolved_at IS NULL"
_ANSWERS = {"reason": "The provider's outage report.", "accept_risk": "on"}


def _wait_for_cases(size):
    until(lambda: time.sleep(0.3) or count(_OPEN) == size)


def run(bench):
    size = bench.large(5000)
    bench.release("impatient", _IMPATIENT)
    with bench.serving(), bench.rig.browser("operator") as operator:
        # The stand-in never reports on this address, so each attempt ends in a case.
        bench.post(size + 1, "impatient", to={"email": "no-receipt@example.com"}, data={})
        _wait_for_cases(size + 1)
        bench.repeated(CONSOLE, f"The review queue, {size:,} open", lambda _: operator.get("/review/"))
        bench.repeated(API, f"List cases, {size:,} open", lambda _: bench.api.get("cases"))
        [(case,)] = sql.fetch(f"SELECT id FROM {_OPEN} LIMIT 1")
        with bench.timed(CONSOLE, "Close 1 case"):
            fill(operator, f"/review/{case}/close/", **_ANSWERS)
        for choice, name in (("send", "Send again for"), ("close", "Close")):
            _wait_for_cases(size)
            with bench.timed(CONSOLE, f"{name} {size:,} cases, from the preview to the job's end"):
                tally, _ = finished_job(fill(operator, f"/review/all/{choice}/", **_ANSWERS))
            assert tally == {"Carried out": size}, tally
