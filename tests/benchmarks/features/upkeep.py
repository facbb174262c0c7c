"""What reads or rewrites the whole ledger: verifying, rotating keys, backup and restore, and the purge."""

import time

from notifications.core.audit.services import COMMAND_LINE
from notifications.evidence import retention
from tests.benchmarks.features.bench import COMMAND, CONSOLE, count, finished_job, press
from tests.benchmarks.report import show


def _back_up_and_restore(bench, size):
    file, keys = bench.files / f"{size}.backup", bench.rig.instance.folder / "keys.json"
    bench.command(f"Back up {size:,} notices", "backup", file)
    began = time.monotonic()
    output, _ = bench.run("restore", file, "--keys", keys, folder=bench.files / f"restored-{size}")
    # It starts a PostgreSQL of its own, whose CPU time cannot be counted from here.
    figures = f"{(time.monotonic() - began) * 1000:>7,.0f} ms, from {file.stat().st_size / 1e6:,.0f} MB"
    show(f"{COMMAND:<9}Restore {size:,} notices into a new folder", figures)
    assert f"Restored {size:,} notices" in output


def _whole_ledger(bench, auditor):
    size = count("ledger_notice")
    bench.command(f"Verify the record of {size:,} notices", "audit", "verify")
    with bench.timed(CONSOLE, f"Verify the record of {size:,} notices"):
        finished_job(press(auditor, "/integrity/").headers["Location"])
    assert not count("evidence_verification WHERE problem_count > 0")
    bench.command(f"Rotate the master key of {size:,} notices", "keys", "rotate", "master")
    _back_up_and_restore(bench, size)


def _purge(bench):
    """The made-up history spans 30 days."""
    for days in (29, 1):
        for what, record_days in (("content", None), ("records", days)):
            size = count(f"ledger_notice WHERE send_at < now() - interval '{days} days'")
            retention.set_period(None, days, record_days, by=COMMAND_LINE)
            bench.command(f"Purge the {what} of {size:,} notices", "privacy", "purge")
    assert not count("ledger_notice WHERE send_at < now() - interval '2 days'")


def run(bench):
    with bench.serving(), bench.rig.browser("auditor") as auditor:
        _whole_ledger(bench, auditor)
        bench.rig.grow_to(count("ledger_notice") + bench.large(28_000))
        _whole_ledger(bench, auditor)
        bench.command("Rotate the signing key", "keys", "rotate", "signing")
    # With no worker, whose schedule would purge as well.
    _purge(bench)
