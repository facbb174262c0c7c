"""`serve` as an operator runs it: real processes, a real django-q2 cluster, and real crashes."""

import os
import re
import signal
import stat
import subprocess
from contextlib import suppress

import httpx
import pytest

from noticeledger.database.private import NAME
from noticeledger.database.programs import find_programs
from notifications.sandbox.faults import NUMBERS
from notifications.sandbox.server import providers_toml, running
from tests.instance import descendants, new_instance
from tests.waiting import eventually

MARK = "zebramark"


@pytest.fixture
def sandbox():
    with running() as sandbox:
        yield sandbox


@pytest.fixture
def instance(sandbox):
    with new_instance() as instance:
        instance.seed()
        toml = providers_toml(sandbox.url).replace("sandbox = true", "timeout = 2")
        (instance.folder / "providers.toml").write_text(toml)
        yield instance


def post(instance, address):
    to = {"email" if "@" in address else "phone": address}
    request = {
        "idempotency_key": f"{MARK}-{address}",
        "template": "security-alert",
        "to": to,
        "data": {"name": MARK},
    }
    return instance.api("notices", {**request, "reference": MARK, "triggered_by": MARK})["id"]


def outcome(instance, notice):
    found = instance.api(f"notices/{notice}")
    return found["status"], [attempt["evidence_state"] for attempt in found["attempts"]]


def reaches(instance, notice, status):
    return eventually(lambda: outcome(instance, notice)[0] == status, 90)


def test_reconciliation_under_a_real_cluster_and_nothing_personal_in_clear(instance, sandbox):
    def address(name):
        return f"{MARK}+{name}@example.com"

    sandbox.inject("late-reply", to=address("slow"), seconds=2.5)
    sandbox.inject("stalled", to=address("lookup-stalls"), on="lookup")
    sandbox.inject("throttled", to=address("lookup-throttled"), on="lookup", seconds=1)
    delivered = ("delivered", ["delivered"])
    expected = {
        address("plain"): delivered,
        address("slow"): delivered,
        address("lookup-stalls"): delivered,
        address("lookup-throttled"): delivered,
        address("took-and-dropped"): delivered,
        address("took-and-dropped+late-index"): delivered,
        NUMBERS["took-and-dropped"]: delivered,
        address("throttled"): ("delivered", ["transient_failure", "delivered"]),
        address("soft-bounce"): ("pending", ["transient_failure"]),
        address("hard-bounce"): ("failed", ["permanent_failure"]),
        address("unknown-code"): ("failed", ["permanent_failure"]),
        address("no-receipt+bounces-later"): ("failed", ["permanent_failure"]),
        address("no-receipt"): ("review_required", ["accepted"]),
        address("dropped-first"): ("review_required", ["submission_unknown"]),
    }
    instance.serve()
    instance.start("worker")
    notices = {to: post(instance, to) for to in expected}
    eventually(lambda: sandbox.requests("lookup"), 60)
    eventually(lambda: sandbox.received(address("no-receipt+bounces-later")))
    sandbox.set_outcome(address("no-receipt+bounces-later"), "hard-bounce")
    for to, (status, _) in expected.items():
        reaches(instance, notices[to], status)
    assert {to: outcome(instance, notice) for to, notice in notices.items()} == expected
    assert sorted(message.to for message in sandbox.received()) == sorted(
        set(expected) - {address("dropped-first")}
    )
    assert len(instance.api("suppressions")["items"]) == 2

    dump = subprocess.run(
        [find_programs() / "pg_dump", "-h", instance.postgres.socket_folder, "-p", "5432", "-U", NAME, NAME],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    log = instance.log.read_text()
    assert notices[address("plain")] in dump
    assert "attempt_changed" in log
    for secret in (MARK, NUMBERS["took-and-dropped"][2:], instance.credentials["api_key"]):
        for spelling in (secret, secret.encode().hex()):
            assert spelling not in dump + log


@pytest.mark.long
def test_crashes_lose_nothing_and_duplicate_nothing(instance, sandbox):
    server = instance.serve()
    in_flight = post(instance, "stalled@example.com")
    eventually(lambda: sandbox.received(), 60)
    family = descendants(server.pid)
    server.kill()
    server.wait()
    eventually(lambda: not any(is_alive(pid) for pid in family))

    server = instance.serve()
    reaches(instance, post(instance, "after-sigkill@example.com"), "delivered")
    for pid in descendants(server.pid):
        # A child may have gone with its parent.
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    os.kill(int((instance.folder / "postgres" / "postmaster.pid").read_text().split()[0]), signal.SIGKILL)
    eventually(instance.is_up, 60)
    reaches(instance, post(instance, "after-children-died@example.com"), "delivered")
    reaches(instance, in_flight, "delivered")

    post(instance, "stalled+at-shutdown@example.com")
    eventually(lambda: len(sandbox.received()) == 4)
    family = descendants(server.pid)
    server.terminate()
    assert server.wait(60) == 0
    eventually(lambda: not any(is_alive(pid) for pid in family))
    assert not (instance.folder / "postgres" / "postmaster.pid").exists()
    assert sandbox.requests("send") == 4


def is_alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and not state.startswith("Z")


@pytest.mark.long
def test_a_first_run_and_what_stops_a_start():
    with new_instance() as instance:
        server = instance.serve()
        link = eventually(lambda: re.search(r"http://\S+/join/\S+", instance.log.read_text()))[0]
        with httpx.Client(trust_env=False) as browser:
            browser.get(link)
            account = {
                "name": "First Admin",
                "username": "first",
                "password": "a long enough phrase",
                "time_zone": "UTC",
            }
            assert browser.post(
                link, data={**account, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            ).is_redirect
            assert browser.get(f"{instance.url}/static/console.css").status_code == 200
        assert "in use" in instance.run("seed").stderr
        assert "Choose another --port" in instance.run("web", "--port", instance.port).stderr
        assert f"{instance.url}/join/" in instance.run("invite", "Second Admin", "--role", "admin").stdout

        keys, providers = instance.folder / "keys.json", instance.folder / "providers.toml"
        assert stat.S_IMODE(keys.stat().st_mode) == 0o600
        providers.write_text('[mail]\nkind = "postmark"\ntokn = "x"\n')
        assert re.search(r"line 3.*token", instance.run("worker").stderr, re.DOTALL)
        instance.environment["NOTICELEDGER_MASTER_KEY"] = "A" * 43 + "="
        assert "master key is not the one" in instance.run("worker").stderr
        del instance.environment["NOTICELEDGER_MASTER_KEY"]
        saved = keys.rename(keys.with_name("saved"))
        refusal = instance.run("worker")
        assert (refusal.returncode, "keys are missing" in refusal.stderr, keys.exists()) == (1, True, False)
        saved.rename(keys)
        assert server.poll() is None


def test_an_outside_database_is_used_when_named():
    with new_instance() as host, new_instance() as instance:
        host.folder.mkdir()
        with host.postgres.in_use():
            instance.environment["DATABASE_URL"] = (
                f"postgresql://{NAME}@/{NAME}?host={host.postgres.socket_folder}"
            )
            assert instance.run("seed", "--notices", 3).returncode == 0
            assert host.sql("SELECT count(*) FROM ledger_notice") == [(3,)]
        assert not (instance.folder / "postgres").exists()
        assert "cannot be reached" in instance.run("seed").stderr
