"""Taking over a provider's list of bounces, and exporting the suppressions."""

import csv
import random

from tests.benchmarks.features.bench import API, CONSOLE, count, fill, finished_job, press

_AT_ONCE = 1000
# Real servers repeat the address and add an id, so no two diagnostics are the same text.
_DIAGNOSTICS = [
    ("5.1.1", "550 5.1.1 <{address}>: Recipient address rejected: User unknown in virtual mailbox table"),
    (
        "5.1.1",
        "550 5.1.1 The email account that you tried to reach does not exist. Please try double-checking the"
        " recipient's email address for typos or unnecessary spaces. {serial}.{number} - gsmtp",
    ),
    ("550", "550 Requested action not taken: no such user ({serial})"),
    ("550", ""),
]


def _write_export(path, rows):
    chance = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["status", "reason", "email", "created"])
        for row in range(rows):
            address = f"{path.stem}.{row}@d{int(chance.paretovariate(0.3)) % 100_000}.example.com"
            status, text = chance.choice(_DIAGNOSTICS)
            serial = f"d9si{chance.getrandbits(48):012x}"
            said = text.format(address=address, serial=serial, number=row % 999)
            writer.writerow([status, said, address, 1_700_000_000 + row])
    return path


def _import(bench, operator, size):
    before = count("suppression_suppression")
    file = _write_export(bench.files / f"command{size}.csv", size)
    bench.command(f"Import {size:,} bounces", "suppressions", "import", file)
    file = _write_export(bench.files / f"console{size}.csv", size)
    with bench.timed(CONSOLE, f"Upload and check {size:,} bounces"):
        _, report = finished_job(fill(operator, "/suppressions/import/", file))
    with bench.timed(CONSOLE, f"Import those {size:,} bounces"):
        finished_job(press(operator, report).headers["Location"])
    assert count("suppression_suppression") == before + 2 * size


def _add(bench, size):
    wanted = [
        {"address": f"api{size}.{n}@example.com", "reason": "opt_out", "note": "Asked."} for n in range(size)
    ]
    with bench.timed(API, f"Add {size:,} suppressions"):
        for start in range(0, size, _AT_ONCE):
            results = bench.call("suppressions/batch", {"suppressions": wanted[start : start + _AT_ONCE]})
            assert {result["code"] for result in results["results"]} == {201}


def _rows_in(text):
    return sum(1 for _ in csv.DictReader(text.splitlines()))


def _export(bench, operator):
    size = count("suppression_suppression")
    name = f"Export {size:,} suppressions"
    assert _rows_in(bench.command(name, "suppressions", "export")) == size
    with bench.timed(CONSOLE, name):
        assert _rows_in(press(operator, "/suppressions/export/").text) == size
    with bench.timed(API, name):
        page = bench.api.get("suppressions", params={"limit": _AT_ONCE}).json()
        listed = len(page["items"])
        while page["next"]:
            page = bench.api.get("suppressions", params={"limit": _AT_ONCE, "cursor": page["next"]}).json()
            listed += len(page["items"])
    assert listed == size


def run(bench):
    with bench.serving(), bench.rig.browser("operator") as operator:
        for imported, added in ((10, 10), (bench.large(50_000), bench.large(5000))):
            _import(bench, operator, imported)
            _add(bench, added)
            _export(bench, operator)
