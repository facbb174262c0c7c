"""Evidence packs, a person's data and its erasure, and the audit trail's export."""

import uuid

from notifications.core.addresses import recipient_key
from notifications.core.audit import services as audit
from tests.benchmarks.features.bench import API, CONSOLE, count, fill, finished_job, press
from tests.benchmarks.rig import POLLED


def _delivered_to_a_new_person(bench, size):
    address = f"{uuid.uuid4().hex}@example.com"
    ids = bench.post(size, POLLED, to={"email": address})
    bench.rig.wait_until_sent()
    bench.rig.wait_until_polled()
    return address, ids


def _behind():
    return f"in a ledger of {count('ledger_notice'):,}"


def _pack_by_command(bench, name, *options):
    pack = bench.files / f"{uuid.uuid4()}.zip"
    bench.command(f"Make a {name}", "evidence", "export", pack, *options)
    return pack


def _small(bench, auditor, admin):
    """These are timed again after the ledger has grown, and should cost the same."""
    address, [notice] = _delivered_to_a_new_person(bench, 1)
    name = f"pack of 1 notice {_behind()}"
    bench.repeated(CONSOLE, f"Make a {name}", lambda _: press(auditor, f"/notices/{notice}/evidence/"))
    bench.repeated(API, f"Make a {name}", lambda _: bench.api.get(f"notices/{notice}/evidence"))
    pack = _pack_by_command(bench, name, "--notice", notice)
    _erase(bench, admin, address, 1)
    return pack


def _erase(bench, admin, address, size):
    """One person through the console, and another like them by command."""
    other, _ = _delivered_to_a_new_person(bench, size)
    name = f"Erase a person with {size:,} {_behind()}"
    with bench.timed(CONSOLE, name):
        page = f"/privacy/held/{recipient_key(address).hex}/erase/"
        tally, _ = finished_job(fill(admin, page, reason="Benchmark."))
    assert tally["Notices erased"] == size
    output = bench.command(name, "privacy", "erase", other, "--reason", "Benchmark.")
    assert f"Notices erased: {size:,}" in output


def _large(bench, auditor, admin):
    size = bench.large(2000)
    address, _ = _delivered_to_a_new_person(bench, size)
    key = recipient_key(address)
    with bench.timed(CONSOLE, f"Make a pack of {size:,} notices") as remarks:
        reply = press(auditor, f"/notices/evidence/?match={key.hex}").raise_for_status()
        remarks.append(f"{len(reply.content) / 1e6:.0f} MB of zip")
    (pack := bench.files / "console.zip").write_bytes(reply.content)
    output = bench.command(f"Verify a pack of {size:,} notices", "evidence", "verify", pack)
    assert f"Notices: {size:,}." in output, output
    _pack_by_command(bench, f"pack of {size:,} notices", "--recipient", address)
    with bench.timed(CONSOLE, f"Export what is held on a person with {size:,} notices"):
        press(admin, f"/privacy/held/{key.hex}/export/").raise_for_status()
    _erase(bench, admin, address, size)


def _audit_export(bench, auditor):
    size = count("audit_auditevent")
    name = f"Export an audit trail of {size:,} events"
    with bench.timed(CONSOLE, name):
        assert press(auditor, "/audit/export/", format="csv").text.count("\n") > size
    assert bench.command(name, "audit", "export").count("\n") > size


def run(bench):
    with bench.serving(), bench.rig.browser("auditor") as auditor, bench.rig.browser("admin") as admin:
        _audit_export(bench, auditor)
        pack = _small(bench, auditor, admin)
        bench.command("Verify a pack of 1 notice", "evidence", "verify", pack)
        bench.rig.grow_to(count("ledger_notice") + bench.large(20_000))
        revealed = (
            audit.Entry("notice.revealed", "notice", uuid.uuid4()) for _ in range(bench.large(50_000))
        )
        audit.record(audit.COMMAND_LINE, list(revealed))
        bench.rig.settle_down()
        _small(bench, auditor, admin)
        _large(bench, auditor, admin)
        _audit_export(bench, auditor)
