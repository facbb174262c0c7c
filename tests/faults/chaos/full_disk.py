"""Fills a small disk of the run's own while notices are being sent, then frees it. It needs root, on Linux."""

import os
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, suppress

from noticeledger.database.private import NAME
from tests.faults.chaos.storm import Storm, comes_true
from tests.instance import new_instance

NOTICES = 3000
FULL_SECONDS = 20


def is_possible():
    with new_instance() as instance, suppress(subprocess.CalledProcessError, OSError), _disk(instance):
        return True
    return False


@contextmanager
def _disk(instance):
    """It holds the instance's data folder and its log."""
    place = instance.folder.parent
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", place], check=True, capture_output=True
    )
    try:
        yield place
    finally:
        try:
            instance.stop()
            log = instance.log.read_bytes() if instance.log.exists() else b""
        finally:
            subprocess.run(["umount", "--lazy", place], check=True)
        instance.log.write_bytes(log)


def _fill(ballast):
    with ballast.open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 20))
    assert os.statvfs(ballast).f_bavail < 256


def run(instance, *, seed, with_database, say):
    with new_instance() as host:
        host.folder.mkdir()
        with host.postgres.in_use(), _disk(instance) as place, Storm(instance, NOTICES, seed, say) as storm:
            if not with_database:
                instance.postgres = host.postgres
                socket_folder = host.postgres.socket_folder
                instance.environment["DATABASE_URL"] = f"postgresql://{NAME}@/{NAME}?host={socket_folder}"
            return _fill_and_free(storm, place / "ballast", with_database)


def _fill_and_free(storm, ballast, with_database):
    storm.start()
    orders, caller, sends = storm.workload.orders, storm.caller, storm.weather.send_times
    caller.post(orders[: NOTICES // 2], storm.dice)
    comes_true(lambda: len(sends) > NOTICES // 6)
    _fill(ballast)
    storm.say("the disk is full")
    acknowledged, sent = len(caller.promises), len(sends)
    caller.post(orders[NOTICES // 2 :], storm.dice)
    until = time.monotonic() + FULL_SECONDS
    while time.monotonic() < until:
        # A database that restarts gives some room back.
        _fill(ballast)
        time.sleep(0.2)
    if with_database:
        storm.expect(lambda: caller.counts["repeated after 503"], "No request was refused")
    else:
        storm.expect(lambda: caller.is_done() and len(sends) > 0.9 * NOTICES, "Sending stopped")
    if odd := [what for what in caller.counts if what.startswith("repeated") and "503" not in what]:
        storm.troubles.append(f"A request was {odd[0]}")
    while_full = Counter(acknowledged=len(caller.promises) - acknowledged, sends=len(sends) - sent)
    ballast.unlink()
    storm.say("the disk has room again")
    result = storm.finish()
    result.counts["While it was full"] = while_full
    result.counts["Slowest refusal"] = Counter(milliseconds=round(caller.slowest_refusal * 1000))
    return result
