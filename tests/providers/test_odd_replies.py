"""Real exchanges with parts swapped for nonsense. TEST_FUZZ_ROUNDS makes the run longer."""

import os
import random
from dataclasses import replace

import orjson
import pytest

from notifications.core.enums import Answer
from notifications.providers import payloads
from notifications.providers.base import Webhook
from notifications.providers.client import ApiClient
from notifications.sandbox.faults import OUTCOMES
from tests.providers.support import PUBLIC_URL, SECRET, as_webhook

ROUNDS = int(os.environ.get("TEST_FUZZ_ROUNDS", "40"))
NONSENSE = [
    None,
    True,
    -1,
    1e308,
    2**63,
    "",
    "\0",
    "é /?#%",
    "9" * 70_000,
    "0001-01-01T00:00:00+23:59",
    [],
    [None],
    {},
]


def spoil(data, dice):
    if dice.random() < 0.08:
        return dice.choice(NONSENSE)
    if isinstance(data, dict):
        return {key: spoil(value, dice) for key, value in data.items()}
    if isinstance(data, list):
        return [spoil(value, dice) for value in data]
    if isinstance(data, str) and data.startswith("{"):
        return orjson.dumps(spoil(payloads.parse(data), dice)).decode()
    return data


def spoil_bytes(body, dice):
    if (data := payloads.parse(body)) is not None and dice.random() < 0.8:
        return orjson.dumps(spoil(data, dice))
    cut = dice.randrange(len(body))
    return body[:cut] + dice.randbytes(3) + body[cut + dice.randrange(20) :]


def assert_storable(report):
    assert all(
        len(word) <= 200 and word.isprintable() for word in (report.external_id, report.status, report.code)
    )


def test_no_reply_raises(driver, box, monkeypatch):
    dice, real = random.Random(1), ApiClient.request

    async def spoiled(*arguments, **options):
        reply = await real(*arguments, **options)
        return replace(reply, data=spoil(reply.data, dice))

    monkeypatch.setattr(ApiClient, "request", spoiled)
    for _ in range(ROUNDS):
        box.reset()
        box.inject(dice.choice(list(OUTCOMES)), seconds=0)
        message = driver.message()
        assert driver.send(message).state
        reports = driver.lookup(message, box.received()[0].id)
        reports += driver.search(message) if driver.provider.abilities.search else []
        for report in reports:
            assert_storable(report)
            assert bool(report.external_id) == (report.answer is Answer.GIVEN)
        for feed in driver.provider.abilities.feeds:
            for event in driver.run(driver.provider.read_feed(feed, "")).events:
                assert_storable(event.report)


def test_no_webhook_raises(driver, box):
    dice = random.Random(2)
    driver.provider.public_url = PUBLIC_URL
    for outcome in OUTCOMES:
        box.inject(outcome, seconds=0)
        driver.send()
    hooks = [as_webhook(post) for post in box.webhooks(driver.to, PUBLIC_URL, SECRET)]
    for _ in range(ROUNDS * 5):
        hook = dice.choice(hooks)
        hook = replace(hook, body=spoil_bytes(hook.body, dice))
        assert driver.authentic(hook) in (True, False)
        events = driver.provider.parse_webhook(hook)
        assert events
        for event in events:
            assert_storable(event.report)
            assert event.address.isprintable() and len(event.address) <= 320


@pytest.mark.parametrize(
    "body", [b"", b"null", b"[]", b"\xff", b"[" * 900 + b"]" * 900, b"[" * 100_000], ids=len
)
def test_what_cannot_be_parsed_is_kept(driver, body):
    (event,) = driver.provider.parse_webhook(Webhook(body))
    assert (event.understood, event.report.state, event.report.raw) == (False, None, body)
