"""A trickle of made-up notices, marked so that only a sandbox can be given them."""

import random
import time

from notifications.core import clock
from notifications.jobs.outages import surviving_outages
from notifications.ledger.demo.requests import DEMO, make_up, pick_template
from notifications.ledger.intake import services

_PAUSE_SECONDS = 6
# Under the example's short ladder, these two faults end in review within half a minute.
_FIRST = ("dropped-first", "no-receipt", "dropped-first", "took-and-dropped", "hard-bounce")
_LATER = {
    "": 40,
    "took-and-dropped": 3,
    "late-index": 2,
    "throttled": 2,
    "hard-bounce": 2,
    "dropped-first": 1,
}


def _post(template: str, fault: str) -> None:
    with surviving_outages():
        services.accept([make_up(template, clock.now(), tag=fault)], by=DEMO, made_up=True)


def run() -> None:
    for fault in _FIRST:
        _post("security-alert", fault)
    _post("payout-hold", "hard-bounce")
    while True:
        time.sleep(_PAUSE_SECONDS)
        [fault] = random.choices(list(_LATER), list(_LATER.values()))
        _post("security-alert" if fault else pick_template(), fault)
