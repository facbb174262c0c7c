"""Times `suppressions import` on made-up bounces, and reports the command's peak memory.

python -m tests.benchmarks.import_suppressions [ROWS...]
"""

import csv
import os
import random
import sys
import time

import django

# Real servers repeat the address and add an id, so no two diagnostics are the same text.
DIAGNOSTICS = [
    ("5.1.1", "550 5.1.1 <{address}>: Recipient address rejected: User unknown in virtual mailbox table"),
    (
        "5.1.1",
        "550 5.1.1 The email account that you tried to reach does not exist. Please try double-checking the"
        " recipient's email address for typos or unnecessary spaces. {serial}.{number} - gsmtp",
    ),
    ("550", "550 Requested action not taken: no such user ({serial})"),
    ("550", ""),
]


def write_export(path, rows):
    chance = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["status", "reason", "email", "created"])
        for row in range(rows):
            address = f"reader.{row}@d{int(chance.paretovariate(0.3)) % 100_000}.example.com"
            status, text = chance.choice(DIAGNOSTICS)
            serial = f"d9si{chance.getrandbits(48):012x}"
            said = text.format(address=address, serial=serial, number=row % 999)
            writer.writerow([status, said, address, 1_700_000_000 + row])


def measure(rows):
    # It needs Django set up.
    from tests.instance import new_instance

    with new_instance() as instance:
        assert instance.run("seed", "--notices", 0).returncode == 0
        path = instance.log.with_name("bounces.csv")
        write_export(path, rows)
        with instance.postgres.in_use():
            started = time.monotonic()
            _, status, usage = os.wait4(instance.start("suppressions", "import", path).pid, 0)
            seconds = time.monotonic() - started
            assert status == 0, instance.log.read_text()
            assert instance.sql("SELECT count(*) FROM suppression_suppression") == [(rows,)]
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    print(f"{rows:,} rows: {seconds:.1f} s ({usage.ru_utime:.1f} s of it in Python), peak memory {peak} MiB")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for size in sys.argv[1:] or ["100000", "1000000"]:
        measure(int(size))
