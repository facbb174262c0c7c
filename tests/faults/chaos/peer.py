"""The same judge on django-post-office, to show that it can fail."""

import time
from collections import Counter

from notifications.sandbox.server import running
from tests.benchmarks.peer import Peer, Tuning
from tests.faults.chaos import judge
from tests.faults.chaos.storm import Result
from tests.faults.chaos.weather import Weather

MAILS = 2000
FAULTS = {"took-and-dropped": 0.05, "dropped-first": 0.05}
_WORDING = {"subject": "Your account", "text": "Quote {{ mark }}.", "html": "<p>Quote {{ mark }}.</p>"}


def run(instance, *, seed, retries):
    began = time.monotonic()
    marks = {f"reader{number}@example.com": judge.mark(number) for number in range(MAILS)}
    instance.folder.mkdir(exist_ok=True)
    with running() as sandbox, instance.postgres.in_use():
        weather = Weather(seed, {}, {}, send_faults=FAULTS, late_index_share=0)
        sandbox.direct(weather.choose, weather.observe)
        peer = Peer(instance, sandbox.url)
        mails = [{"to": address, "data": {"mark": mark}} for address, mark in marks.items()]
        peer.run(mails, _WORDING, Tuning(threads=10, retries=retries))
        statuses = peer.statuses()
    promises = {mark: judge.Promise(address, (address,)) for address, mark in marks.items()}
    claims = [
        judge.Claim(marks[address], address, "pending" if status.endswith("queued") else status)
        for address, status in statuses.items()
    ]
    verdict = judge.judge(promises, weather.copies(), weather.refusals, claims, [])
    counts = {"Sends": weather.counts()["Sends"], "Final statuses": Counter(statuses.values())}
    return Result(verdict, [], counts, time.monotonic() - began)
