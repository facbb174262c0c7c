"""A mailing from its file to its report, and how long urgent notices wait while it is sent."""

import statistics
import time
import uuid
from datetime import datetime

import httpx

from notifications.core import sql
from tests.benchmarks import usage
from tests.benchmarks.features import audiences
from tests.benchmarks.features.bench import API, CONSOLE, WORKER, count, fill
from tests.benchmarks.report import show
from tests.benchmarks.rig import ONE_A_REQUEST, until

# The template's first lookup is due after 30 seconds, so the end of this has sending and polling together.
_SECONDS_OF_SENDING = 45
_PROBES = {
    "login-code": ({"phone": "+12025550100"}, {"code": "123456"}),
    "security-alert": ({"email": "reader@example.com"}, {"name": "Reader"}),
}


def _prepare_by_command(bench, size):
    for kind, write in (("CSV", audiences.write_csv), ("xlsx", audiences.write_workbook)):
        write(file := bench.files / f"sellers.{kind.lower()}", size)
        options = ("--template", "terms-change", "--name", f"{size} from {kind}")
        output = bench.command(
            f"Check and store {size:,} rows of {kind}", "mailings", "prepare", file, *options
        )
        assert f": {size:,}\n" in output, output


def _upload(bench, author, size):
    audiences.write_csv(file := bench.files / "sellers.csv", size)
    with bench.timed(CONSOLE, f"Upload {size:,} rows of CSV, until the columns can be matched"):
        page = fill(author, "/mailings/new/", file, name=f"{size} uploaded", template="terms-change", pace="")
        until(lambda: not count("work_longjob WHERE status = 'running'"))
    with bench.timed(CONSOLE, f"Check those {size:,} rows"):
        fill(author, f"{page}match/")
        until(lambda: not count("work_longjob WHERE status = 'running'"))
        author.get(page).raise_for_status()
    [(mailing,)] = sql.fetch("SELECT mailing_id FROM mailings_upload WHERE id = %s", [page.split("/")[-2]])
    return mailing, page


def _state(mailing):
    return sql.fetch("SELECT state FROM mailings_mailing WHERE id = %s", [mailing])[0][0]


def _probe(bench, seconds):
    """Post one of each kind every second. Return when each was asked for."""
    asked, ends = {template: [] for template in _PROBES}, time.monotonic() + seconds
    while time.monotonic() < ends:
        for template, (to, data) in _PROBES.items():
            asked[template].append(time.time())
            bench.call(
                "notices", {"idempotency_key": uuid.uuid4().hex, "template": template, "to": to, "data": data}
            )
            time.sleep(0.5)
    return asked


def _show_waits(bench, template, asked):
    [address] = _PROBES[template][0].values()

    def received():
        reply = httpx.get(
            f"{bench.rig.provider_url}/messages.json", params={"to": address}, trust_env=False, timeout=60
        )
        return sorted(datetime.fromisoformat(m["received_at"]).timestamp() for m in reply.json()["messages"])

    until(lambda: len(received()) >= len(asked), 120)
    waits = [(taken - at) * 1000 for at, taken in zip(asked, received(), strict=True)]
    figures = f"{statistics.median(waits):>7,.0f} ms, slowest of {len(waits)} {max(waits):,.0f} ms"
    show(f"{API:<9}Meanwhile a {template}, from the POST until the provider has it", figures)


def _send(bench, approver, mailing, page):
    attempts = f"ledger_attempt WHERE mailing_id = '{mailing}'"
    seconds = _SECONDS_OF_SENDING * bench.scale
    with bench.timed(WORKER, f"Send it at full speed for {seconds:.0f} s") as remarks:
        fill(approver, f"{page}confirm/")
        asked = _probe(bench, seconds)
        sent, polled = (
            count(f"{attempts} AND sent_at IS NOT NULL"),
            count(f"{attempts} AND state = 'delivered'"),
        )
        remarks.append(f"{sent:,} sent, {polled:,} polled, {usage.megabytes(bench.processes())} MB")
    if _state(mailing) == "sending":
        with bench.timed(CONSOLE, "Cancel the rest, until the mailing has ended"):
            fill(approver, f"/mailings/{mailing}/cancel/", reason="Benchmark.")
            until(lambda: _state(mailing) == "cancelled")
    for template, times in asked.items():
        _show_waits(bench, template, times)


def _further_file(bench, author, mailing, size):
    audiences.write_csv(file := bench.files / "corrected.csv", size)
    file.write_text(file.read_text().replace("0@example.com", "0@example.org"))
    with bench.timed(CONSOLE, f"Upload, check and compare {size:,} rows with every tenth address changed"):
        page = fill(author, f"/mailings/{mailing}/add/", file)
        until(lambda: not count("work_longjob WHERE status = 'running'"))
        fill(author, f"{page}match/")
        until(lambda: not count("work_longjob WHERE status = 'running'"))
    bench.repeated(CONSOLE, "The page of that comparison", lambda _: author.get(page), 3)


def _report(bench, mailing, size):
    pack = bench.files / "report.zip"
    bench.command(f"Make the report on {size:,} rows", "evidence", "mailing", mailing, pack)
    bench.command(f"Verify the report on {size:,} rows", "evidence", "verify", pack)


def run(bench):
    size, rig = bench.large(120_000), bench.rig
    with bench.serving(ONE_A_REQUEST), rig.browser("author") as author, rig.browser("approver") as approver:
        for each in (10, bench.large(20_000)):
            _prepare_by_command(bench, each)
        _upload(bench, author, 10)
        corrected, page = _upload(bench, author, rows := bench.large(20_000))
        fill(approver, f"{page}confirm/")
        fill(approver, f"/mailings/{corrected}/pause/", reason="Benchmark.")
        _further_file(bench, author, corrected, rows)
        mailing, page = _upload(bench, author, size)
        _send(bench, approver, mailing, page)
        name = f"A mailing of {size:,} rows, counted by status"
        bench.repeated(API, name, lambda _: bench.api.get(f"mailings/{mailing}"), 3)
        bench.repeated(CONSOLE, name, lambda _: approver.get(f"/mailings/{mailing}/"), 3)
    _report(bench, mailing, size)
