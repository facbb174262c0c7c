"""`make chaos`: sends notices through every adapter under faults, and exits with 1 if a promise is broken."""

import argparse
import gc
import os
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.faults.chaos import full_disk, limits, peer, storm
from tests.instance import new_instance

say = partial(print, flush=True)
PARTS = ("storm", "peer", "disk", "limits", "long", "actions")
_PYTEST = (sys.executable, "-m", "pytest", "-q", "-n2", "--show-capture=no")
_EXAMPLES = 20


def show(title, result, *, examples=_EXAMPLES):
    verdict = result.verdict
    say(f"\n{title} ({result.seconds:.0f} s)")
    for name, counts in result.counts.items():
        if counts := +counts:
            line = "; ".join(f"{what}: {count:,}" for what, count in counts.most_common())
            say(textwrap.fill(line, 110, initial_indent=f"  {name:<26}", subsequent_indent=" " * 28))
    rows = {
        "Duplicates": len(verdict.duplicates),
        "Acknowledged and lost": len(verdict.lost),
        "States that contradict the truth": len(verdict.contradictions),
        "Wrong suppressions": len(verdict.wrong_suppressions),
        "Neither settled nor in review": len(verdict.unsettled),
    }
    if examples:
        settled = verdict.unknowns - len(verdict.left_to_a_person)
        rows |= {
            "Arrived unknowns settled with no person": f"{settled:,} of {verdict.unknowns:,}",
            "Longest time without a send": f"{result.longest_silence:.0f} s",
            "Stalls, lost processes, audit verify": "; ".join(result.troubles) or "clean",
        }
    say("", *(f"  {name:<42}{figure}" for name, figure in rows.items()), sep="\n")
    say(*result.violations[:examples], sep="\n")
    return not result.violations


@contextmanager
def _instance(options):
    with new_instance() as instance:
        if options.port:
            instance.port, instance.url = options.port, f"http://127.0.0.1:{options.port}"
        try:
            yield instance
        finally:
            if options.log and instance.log.exists():
                with options.log.open("ab") as log:
                    log.write(instance.log.read_bytes())


def _parts(options):
    """Whether each part went as it must."""
    seed = options.seed
    if "storm" in options.only:
        sizes = {name: getattr(options, name) for name in ("notices", "kills", "freezes", "restarts")}
        with _instance(options) as instance:
            result = storm.run(instance, seed=seed, say=say, **sizes)
        yield show(f"{options.notices:,} notices, seed {seed}", result)
    if "peer" in options.only:
        for retries in (3, 0):
            with _instance(options) as instance:
                result = peer.run(instance, seed=seed, retries=retries)
            # A judge that finds nothing here is broken.
            yield not show(f"django-post-office, {peer.MAILS:,} mails, {retries} retries", result, examples=0)
    if "disk" in options.only:
        if not full_disk.is_possible():
            say("\nA full disk was not tried: mounting one needs root, on Linux.")
            yield options.only is PARTS
        else:
            for with_database, what in ((True, "the database, "), (False, "")):
                with _instance(options) as instance:
                    result = full_disk.run(instance, seed=seed, with_database=with_database, say=say)
                yield show(f"A full disk under {what}the data folder and the log", result)
    if "limits" in options.only and sys.platform == "linux":
        with _instance(options) as instance:
            result = limits.run(instance, seed=seed, say=say)
        yield show(f"Input past each limit, with {limits.CAP_MEGABYTES} MiB to spare", result)
    if "long" in options.only:
        say("\nThe tests that are too long for the suite")
        yield subprocess.run([*_PYTEST, "-m", "long"]).returncode == 0
    if "actions" in options.only:
        say(f"\nPeople's actions mixed with providers' faults, {options.runs} runs of each mix, seed {seed}")
        longer = {**os.environ, "STATEFUL_RUNS": str(options.runs), "STATEFUL_SEED": str(seed)}
        yield subprocess.run([*_PYTEST, "tests/stateful"], env=longer).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--notices", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--freezes", type=int, default=3)
    parser.add_argument("--restarts", type=int, default=3, help="of PostgreSQL")
    parser.add_argument("--runs", type=int, default=50, help="of each mix of people's actions")
    parser.add_argument("--port", type=int, help="the instance's (default: a free one)")
    parser.add_argument("--log", type=Path, help="add the instances' logs to this file")
    # Unwind, so that processes are stopped and the disk is unmounted.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    # A full collection would walk every message, and hold the sandbox up meanwhile.
    gc.set_threshold(20_000, 20, 10_000)
    return 0 if all(list(_parts(parser.parse_args()))) else 1


if __name__ == "__main__":
    sys.exit(main())
