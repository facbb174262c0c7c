"""Taking and sending notices with a file: the caller's own, or the revision's."""

import base64
import os

from tests.benchmarks.features.bench import API, WORKER, count, peak_megabytes
from tests.benchmarks.rig import ONE_A_REQUEST

_STATEMENT = """
caller_attachments = "optional"
sender.address = "notices@example.com"
samples.Typical = "{}"
policy.poll_after = ["20 h"]
wording.en.email = { subject = "Your statement", body = "It is attached." }
"""


def _pdf(kilobytes):
    return b"%PDF-" + os.urandom(kilobytes * 1000)


def _take_and_send(bench, template, size, name, **request):
    """The template is paused meanwhile, so that the two are timed apart and all fall due at once."""
    bench.call(f"templates/{template}/pause", {"reason": "Benchmark."})
    with bench.timed(API, f"Post {size:,} notices with {name}"):
        bench.post(size, template, data={}, **request)
    with bench.timed(WORKER, f"Send {size:,} notices with {name}") as remarks:
        bench.call(f"templates/{template}/resume", {"reason": "Benchmark."})
        bench.rig.wait_until_sent()
        remarks.append(f"largest process so far {max(map(peak_megabytes, bench.processes()))} MB")
    assert not count("ledger_attempt WHERE state <> 'accepted'")


def run(bench):
    (bench.files / "terms.pdf").write_bytes(_pdf(5000))
    bench.release("statement", _STATEMENT)
    bench.release("terms", f'{_STATEMENT}[[attachments]]\nfile = "terms.pdf"\n')
    with bench.serving(ONE_A_REQUEST):
        for size, kilobytes in ((bench.large(1000), 50), (bench.large(40), 5000)):
            given = [{"name": "a.pdf", "content": base64.b64encode(_pdf(kilobytes)).decode()}]
            name = f"{kilobytes:,} KB of their own"
            _take_and_send(bench, "statement", size, name, at_once=10_000 // kilobytes, attachments=given)
        _take_and_send(bench, "terms", bench.large(40), "the revision's 5,000 KB")
