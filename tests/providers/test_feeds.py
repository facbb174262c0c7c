"""Feeds, replays and expiry: what only some providers offer."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from notifications.core.enums import Answer, EvidenceLevel, Reason, State
from notifications.providers.adapters import mailgun, postmark, resend, telnyx, twilio
from notifications.providers.base import Feed, Preference


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    for module in (mailgun, postmark, resend, telnyx):
        monkeypatch.setattr(module, "PAGE_SIZE", 2)
    monkeypatch.setattr(twilio, "FEED_PAGE_SIZE", 2)
    monkeypatch.setattr(twilio, "SEARCH_PAGE_SIZE", 2)


@pytest.mark.parametrize(
    "driver", ["postmark", "ses", "sendgrid", "mailgun", "resend", "twilio"], indirect=True
)
def test_a_feed_shows_every_late_bounce_across_pages(driver, box):
    feed = Feed.BOUNCES if Feed.BOUNCES in driver.provider.abilities.feeds else Feed.STATUS
    ids = {driver.send().external_id for _ in range(5)}
    earlier, cursor = driver.sweep(feed)
    box.set_outcome(driver.to, "hard-bounce")
    events, cursor = driver.sweep(feed, cursor)
    bounces = [event for event in events if event.report.reason is Reason.INVALID_RECIPIENT]
    assert {event.report.external_id for event in bounces} == ids
    assert not {event.key for event in bounces} & {event.key for event in earlier}
    assert {event.key for event in driver.sweep(feed, cursor)[0]} <= {event.key for event in events}


def test_a_failed_page_keeps_the_cursor(driver, box):
    for feed in driver.provider.abilities.feeds:
        _, cursor = driver.sweep(feed)
        box.inject("throttled", on="feed", seconds=9)
        page = driver.run(driver.provider.read_feed(feed, cursor))
        assert (page.events, page.cursor, page.answer) == ([], cursor, Answer.THROTTLED)
        assert page.retry_after == pytest.approx(9, abs=2)


@pytest.mark.parametrize("driver", ["twilio", "telnyx"], indirect=True)
def test_stop_is_found_without_a_public_address(driver, box):
    numbers = [f"+1202555011{n}" for n in range(3)]
    for number in numbers:
        box.reply(number, "STOP", protocol=driver.kind)
    box.reply(driver.to, "Thanks", protocol=driver.kind)
    events, _ = driver.sweep(Feed.KEYWORDS)
    assert sorted(event.address for event in events if event.text == "STOP") == numbers
    if driver.kind == "twilio":
        assert (driver.to, "Thanks") in [(event.address, event.text) for event in events]
    else:
        assert {event.preference for event in events} == {Preference.STOP}


def test_a_twilio_search_follows_pages(connect):
    driver = connect("twilio")
    message = driver.message(text="The first of many")
    wanted = driver.send(message).external_id
    for _ in range(4):
        driver.send()
    assert [report.external_id for report in driver.search(message)] == [wanted]


def test_a_replay_gives_the_id_and_no_second_copy(connect, box):
    driver = connect("resend")
    box.inject("took-and-dropped")
    message = driver.message()
    assert driver.send(message).state is State.SUBMISSION_UNKNOWN
    assert [driver.send(message).external_id] == [taken.id for taken in box.received()]
    assert (
        driver.send(driver.message(reference=message.reference, text="Changed")).state
        is State.SUBMISSION_UNKNOWN
    )


@pytest.mark.parametrize(
    ("kind", "hours", "field", "value"),
    [
        ("twilio", 48, "ValidityPeriod", "36000"),
        ("twilio", -1, "ValidityPeriod", "1"),
        ("mailgun", 1.51, "o:deliver-within", "1h30m"),
    ],
)
def test_an_expiry_is_passed_on_within_the_providers_range(connect, box, kind, hours, field, value):
    driver = connect(kind)
    driver.send(driver.message(expires_at=datetime.now(UTC) + timedelta(hours=hours)))
    assert box.received()[0].headers[field] == value


def test_bare_ses_promises_no_evidence(connect):
    abilities = connect("ses", insights=False, queue_url=None, topic_arn=None).provider.abilities
    assert (abilities.proof, abilities.lookup, abilities.feeds, abilities.webhooks) == (
        EvidenceLevel.NONE,
        False,
        (),
        False,
    )


@pytest.mark.parametrize("days", [[], [3], [5, 4]], ids=["first", "stopped", "stopped in a sweep"])
def test_a_feed_never_reaches_back_past_retention(connect, box, monkeypatch, days):
    monkeypatch.setattr("notifications.sandbox.mailgun.RETENTION_DAYS", 1)
    driver = connect("mailgun")
    sent = driver.send().external_id
    cursor = json.dumps([(datetime.now(UTC) - timedelta(days=each)).isoformat() for each in days])
    assert [event.report.external_id for event in driver.sweep(Feed.STATUS, cursor)[0]] == [sent]


def test_a_lookup_never_reaches_back_past_retention(connect, monkeypatch):
    monkeypatch.setattr("notifications.sandbox.mailgun.RETENTION_DAYS", 1)
    driver = connect("mailgun")
    message = driver.message()
    enquiry = driver.enquiry(message, driver.send(message).external_id, -timedelta(hours=23, minutes=58))
    assert driver.run(driver.provider.lookup(enquiry))[0].state is State.DELIVERED
