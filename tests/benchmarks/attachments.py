"""Processor time and peak memory with attachments. Linux only.

    python -m tests.benchmarks.attachments [--notices 300] [--kilobytes 5000] [--fixed] [--port 8120]

It posts every notice first, and then starts a worker, so that they are all due at once.
"""

import argparse
import base64
import os
import time
from pathlib import Path

from notifications.sandbox.server import providers_toml, running
from tests.instance import descendants, new_instance
from tests.waiting import eventually

TEMPLATE = """key = "statement"
caller_attachments = "optional"
sender.address = "notices@example.com"
samples.Typical = "{}"
wording.en.email = { subject = "Your statement", body = "It is attached." }
"""


def processor_seconds(pid):
    fields = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in descendants(pid))
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    statuses = (Path(f"/proc/{each}/status").read_text() for each in descendants(pid))
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) // 1000


def report(name, process, before, began, count):
    spent = (processor_seconds(process.pid) - before) / count * 1000
    rate, peak = count / (time.monotonic() - began), peak_megabytes(process.pid)
    print(f"{name}: {rate:.0f} a second, {spent:.1f} ms of processor time each, largest process {peak} MB")


def main(options):
    content = b"%PDF-" + os.urandom(options.kilobytes * 1000)
    given = [] if options.fixed else [{"name": "a.pdf", "content": base64.b64encode(content).decode()}]
    with running(latency=0.1) as sandbox, new_instance() as instance:
        instance.port = options.port or instance.port
        instance.url = f"http://127.0.0.1:{instance.port}"
        instance.run("seed", "--notices", 0).check_returncode()
        (instance.folder / "providers.toml").write_text(providers_toml(sandbox.url))
        (instance.folder / "terms.pdf").write_bytes(content)
        path = instance.folder / "statement.toml"
        path.write_text(TEMPLATE + ('[[attachments]]\nfile = "terms.pdf"\n' if options.fixed else ""))
        instance.run("templates", "push", path, "--release").check_returncode()
        web = instance.serve("web")
        before, began = processor_seconds(web.pid), time.monotonic()
        notices = [
            {"idempotency_key": str(n), "template": "statement", "to": {"email": f"r{n}@example.com"}}
            for n in range(options.notices)
        ]
        size = 1000 if options.fixed else min(1000, max(1, 10_000 // options.kilobytes))
        for start in range(0, len(notices), size):
            batch = [{**notice, "attachments": given} for notice in notices[start : start + size]]
            assert {
                each["code"] for each in instance.api("notices/batch", {"notices": batch})["results"]
            } == {201}
        report("Intake", web, before, began, options.notices)
        worker = instance.start("worker")
        eventually(lambda: sandbox.requests("send"), 120)
        before, began = processor_seconds(worker.pid), time.monotonic()
        eventually(lambda: sandbox.requests("send") >= options.notices, 600)
        report("Sending", worker, before, began, options.notices)
        print(
            "Stored:", *instance.sql("SELECT pg_size_pretty(pg_total_relation_size('vault_ciphertext'))")[0]
        )
        print("Attempts:", instance.sql("SELECT state, count(*) FROM ledger_attempt GROUP BY state"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notices", type=int, default=300)
    parser.add_argument("--kilobytes", type=int, default=5000)
    parser.add_argument("--fixed", action="store_true", help="the revision's file, not each caller's")
    parser.add_argument("--port", type=int)
    main(parser.parse_args())
