"""Intake and sending, beside the peer."""

import statistics

import orjson

from tests.benchmarks import load
from tests.benchmarks.peer import Peer, Tuning
from tests.benchmarks.report import judge, milliseconds, percentile, rates, show
from tests.benchmarks.rig import BRANDED, IN_BATCHES, ONE_A_REQUEST, POLLED, UNPOLLED

PEER_TUNINGS = [Tuning(2, 100, 3000), Tuning(2, 100, 10_000), Tuning(2, 200, 3000), Tuning(3, 70, 5000)]


def to_accepted(rig, settings, count, into, template=UNPOLLED):
    bodies = list(load.batches(template, count))
    rig.fresh_provider()
    with rig.serving(settings), rig.timed_and_sealed(count, into):
        rig.post_bodies(bodies)
        rig.wait_until_sent()


def to_delivered(rig, count, into):
    bodies = list(load.batches(POLLED, count))
    rig.fresh_provider()
    with rig.serving(ONE_A_REQUEST), rig.timed_and_sealed(count, into):
        rig.post_bodies(bodies)
        rig.wait_until_sent()
        rig.wait_until_polled()


def intake_alone(rig, count, into):
    bodies = list(load.batches(UNPOLLED, count))
    with rig.serving(None), rig.timed_and_sealed(count, into):
        rig.post_bodies(bodies)


def single_posts(rig, seconds=20, per_second=200):
    bodies = [orjson.dumps(load.request(UNPOLLED)) for _ in range(seconds * per_second)]
    with rig.serving(ONE_A_REQUEST):
        url = f"{rig.instance.url}/api/v1/notices"
        latencies = load.post_all(url, rig.key, bodies, at_once=64, per_second=per_second)
    name = f"POST /notices at {per_second} a second, while sending"
    judge(name, milliseconds(latencies), "p99 under 50 ms", percentile(latencies, 0.99) < 0.05)


def _peer_wording():
    """The very mail that we send, with Django's placeholders. The peer is spared formatting money and dates."""
    from notifications.content import catalogue

    data = {"name": "NAME", "amount": 1, "currency": "EUR", "release_date": "2027-03-01"}
    mail = catalogue.released([UNPOLLED])[UNPOLLED].renderer.render("email", data, locale="", zone="UTC")
    for text, name in (("NAME", "name"), ("€1.00", "amount"), ("March 1, 2027", "release_date")):
        assert text in mail["text"]
        mail = {part: value.replace(text, f"{{{{ {name} }}}}") for part, value in mail.items()}
    return mail


def _peer_round(rig, peer, tuning, count):
    """Its rates to queue, and from intake to accepted."""
    requests = (load.request("") for _ in range(count))
    mails = [{"to": each["to"]["email"], "data": each["data"]} for each in requests]
    rig.fresh_provider()
    rig.settle_down()
    seconds = peer.run(mails, _peer_wording(), tuning)
    assert set(peer.statuses().values()) == {"sent"}
    return count / seconds["queue"], count / (seconds["queue"] + seconds["send"])


def beside_the_peer(rig, count, rounds):
    peer = Peer(rig.instance, rig.provider_url)
    tried = {tuning: _peer_round(rig, peer, tuning, count)[1] for tuning in PEER_TUNINGS}
    for tuning, rate in tried.items():
        show(f"Peer with {tuning}", f"{rate:,.0f} a second")
    best = max(tried, key=tried.get)
    queued, accepted, single, batched, intake, delivered, branded = ([] for _ in range(7))
    for _ in range(rounds):
        for into, rate in zip((queued, accepted), _peer_round(rig, peer, best, count), strict=True):
            into.append(rate)
        to_accepted(rig, ONE_A_REQUEST, count, single)
        intake_alone(rig, count, intake)
        to_accepted(rig, IN_BATCHES, count, batched)
        to_delivered(rig, count, delivered)
        to_accepted(rig, ONE_A_REQUEST, count, branded, BRANDED)
    show("Peer at its best: send_many in its own process", rates(queued))
    show("Peer at its best: intake to accepted", rates(accepted))
    for name, ours, theirs, times in (
        ("Intake to accepted, one mail a request", single, accepted, 2),
        ("Intake to accepted, with the provider's batch call", batched, accepted, 4),
        ("Batch intake over HTTP", intake, queued, 1),
    ):
        ratio = statistics.median(ours) / statistics.median(theirs)
        judge(name, f"{rates(ours)}, {ratio:.2f}x", f"{times}x the peer", ratio >= times)
    show("Intake to delivered, one mail a request and one lookup each", rates(delivered))
    show("Intake to accepted, one mail a request, with a layout and an inline logo", rates(branded))
