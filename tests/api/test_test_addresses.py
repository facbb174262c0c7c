"""The manual's table of test addresses, row by row."""

import re
from typing import NamedTuple

import pytest

from notifications.sandbox import faults
from reconcile.job import Reconciler
from tests.api.manual import ROOT
from tests.waiting import eventually
from tests.world import run_job


class Row(NamedTuple):
    name: str
    number: str
    description: str
    status: str
    reason: str
    suppresses: str

    def expected(self, channel):
        reasons = re.findall(r"[a-z_]{4,}", self.reason) or [None]
        return self.status, reasons[-1 if channel == "SMS" else 0], self.suppresses in ("Both", channel)

    def address(self, channel):
        return self.number if channel == "SMS" else f"{self.name}@example.com"


ROWS = [
    Row(*(cell.strip(" `") for cell in line.split("|")[1:-1]))
    for line in (ROOT / "docs/sandbox.md").read_text().splitlines()
    if re.match(r"\| `[\w-]+` \| `\+", line)
]
# This one holds up the others by pausing their provider.
PAUSING = [row for row in ROWS if row.name == "bad-credentials"]


def post(world, address, **more):
    return world.post(address, **more) if "@" in address else world.post(None, address, **more)


def run_for(world, seconds):
    world.send()
    for _ in range(seconds // 10):
        world.wait(seconds=10)
        run_job(Reconciler)
        world.send()


def test_the_table_lists_what_the_sandbox_plays():
    assert [row[:3] for row in ROWS] == [
        (name, number, faults.DESCRIPTIONS[name]) for name, number in faults.NUMBERS.items()
    ]


@pytest.mark.parametrize(
    "rows", [[row for row in ROWS if row not in PAUSING], PAUSING], ids=["most", "pausing"]
)
def test_each_address_and_number_gives_its_outcome(world, monkeypatch, rows):
    wanted = {row.address(channel): row.expected(channel) for row in rows for channel in ("email", "SMS")}
    notices = {address: post(world, address) for address in wanted}
    # The sandbox keeps real time, so its waits are shortened, and so is the lease that a stalled send runs out.
    monkeypatch.setattr(faults, "DEFAULT_DELAY_SECONDS", 2.5)
    world.provider_options("timeout = 2")
    with monkeypatch.context() as shorter:
        shorter.setattr("notifications.providers.base.LATE_REPLY_SECONDS", 4)
        world.send()
    eventually(lambda: all(message.history() == message.steps for message in world.sandbox.received()))
    run_for(world, 120)
    suppressed = {each["address"] for each in world.api.get("/api/v1/suppressions").json()["items"]}
    found = {address: world.get(notice) for address, notice in notices.items()}
    assert {
        address: (notice["status"], notice["attempts"][0]["reason"], address in suppressed)
        for address, notice in found.items()
    } == wanted


@pytest.mark.parametrize(
    ("used", "fresh"),
    [("hard-bounce@example.com", "run42+hard-bounce@example.com"), ("+12025550164", "+13125550164")],
)
def test_a_used_address_is_suppressed_and_a_fresh_one_bounces(world, used, fresh):
    post(world, used)
    run_for(world, 10)
    notices = [post(world, used), post(world, fresh)]
    run_for(world, 10)
    assert [world.status(notice) for notice in notices] == ["suppressed", "failed"]


@pytest.mark.parametrize("channel", ["email", "SMS"])
def test_the_other_statuses_are_reached_as_the_manual_says(world, channel):
    address = {row.name: row.address(channel) for row in ROWS}
    world.release(
        "lenient", poll_after=["2 s"], watch_after=[], on_unconfirmed="settle", on_unknown="give_up"
    )
    notices = {
        "expired": post(world, address["delivered"], expires_at=world.later(minutes=-1)),
        "cancelled": post(world, address["delivered"], send_at=world.later(hours=1)),
        "accepted": post(world, address["no-receipt"], template="lenient"),
        "closed": post(world, address["dropped-first"], template="lenient"),
    }
    world.call(f"notices/{notices['cancelled']}/cancel")
    run_for(world, 60)
    assert [world.status(notice) for notice in notices.values()] == list(notices)
