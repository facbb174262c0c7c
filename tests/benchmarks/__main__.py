"""Measures the product against its targets, and exits with 1 if it misses one: make bench ARGS="--help"."""

import argparse
import multiprocessing
import sys
from functools import partial

from tests.benchmarks import features, footprint, growth, polling, report, sending, webhooks
from tests.benchmarks.rig import new_rig

PARTS = {
    "peer": lambda rig, o: sending.beside_the_peer(rig, o.notices, o.rounds),
    "single": lambda rig, o: sending.single_posts(rig),
    "polling": lambda rig, o: polling.beside_a_bare_loop(rig, o.notices, o.rounds),
    "webhooks": lambda rig, o: webhooks.beside_a_bare_view(rig, o.notices // 2, o.rounds),
    "idle": lambda rig, o: footprint.idle(rig),
    "growth": lambda rig, o: growth.flat(rig, o.notices, o.rounds, (o.history // 10, o.history)),
    "soak": lambda rig, o: footprint.soak(rig, o.minutes),
    "backlog": lambda rig, o: footprint.backlog(rig, o.history),
    **{name: partial(features.run, name) for name in features.NAMES},
}


def run(part, options):
    with new_rig() as rig:
        PARTS[part](rig, options)
    sys.exit(bool(report.missed))


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Each part has a new instance.")
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"default: all of {', '.join(PARTS)}. `features` is those from {features.NAMES[0]} on",
    )
    parser.add_argument("--notices", type=int, default=20_000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--history", type=int, default=1_000_000, help="the large ledger, and the backlog")
    parser.add_argument("--minutes", type=float, default=20, help="of the soak")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the features' large sizes")
    options = parser.parse_args()
    parts = [each for part in options.parts for each in (features.NAMES if part == "features" else [part])]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part named {unknown.pop()}")
    failed = False
    for part in parts or PARTS:
        process = multiprocessing.get_context("fork").Process(target=run, args=(part, options))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
