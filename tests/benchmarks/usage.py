"""CPU time and memory of processes, as Linux counts them."""

import os
from contextlib import suppress
from pathlib import Path

from tests.instance import descendants


def family(*parents):
    return [pid for parent in parents for pid in (parent, *descendants(parent))]


def cpu_seconds(pids):
    """Children that have ended are included."""
    ticks = 0
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def megabytes(pids):
    """Proportional set size, which counts a page that forked processes share once."""
    kilobytes = 0
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
            kilobytes += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return kilobytes * 1024 // 10**6
