"""Settings that would fail every send, or change what arrives, are named before anything is sent."""

import asyncio

import pytest

from notifications.core.enums import Answer, State
from notifications.providers.adapters import postmark, smtp_session
from notifications.providers.base import Level
from notifications.providers.client import HttpReply
from notifications.providers.mail import ADDS_FOOTER
from notifications.sandbox import smtp
from tests.providers.support import PUBLIC_URL, http_reply


def faults(driver):
    return " ".join(each.message for each in driver.run(driver.provider.check()) if each.level is Level.FAULT)


@pytest.mark.parametrize(
    ("kind", "account", "advice"),
    [
        ("postmark", {"TrackOpens": True}, "Open tracking"),
        ("postmark", {"ArchivedAt": "2020-01-01T00:00:00Z"}, "no such stream"),
        ("ses", {"SendingEnabled": False}, "paused"),
        ("ses", {"SendQuota": {"Max24HourSend": 200.0, "SentLast24Hours": 200.0}}, "used up"),
        ("ses", {"EventDestinations": [{"Enabled": True, "MatchingEventTypes": ["CLICK"]}]}, "click events"),
        ("sendgrid", {"scopes": ["messages.read"]}, "Mail Send"),
        ("mailgun", {"domain": {"state": "unverified"}}, "unverified"),
        ("mailgun", {"tracking": {"unsubscribe": {"active": True, "text_footer": "Leave"}}}, "footer"),
        ("resend", {"data": [{"name": "example.com", "click_tracking": True}]}, "Tracking rewrites"),
        ("twilio", {"incoming_phone_numbers": []}, "does not own"),
    ],
)
def test_a_fault_in_the_account_is_named(connect, canned, kind, account, advice):
    canned.reply = http_reply(200, {})
    assert advice not in faults(connect(kind, canned.url))
    canned.reply = http_reply(200, account)
    assert advice in faults(connect(kind, canned.url))


def test_nothing_goes_on_a_stream_that_adds_a_footer(connect, box):
    driver = connect("postmark", stream="broadcast", batch=2)
    reports = driver.run(driver.provider.send([driver.message(), driver.message()]))
    assert [(each.answer, each.code) for each in reports] == [(Answer.ACCOUNT_REFUSED, ADDS_FOOTER)] * 2
    assert box.received() == []
    assert "footer" in faults(driver)
    assert connect("postmark", stream="notices").send().state is State.ACCEPTED


def test_a_broadcast_stream_with_our_own_unsubscribes_sends(connect, canned):
    managed = {"SubscriptionManagementConfiguration": {"UnsubscribeHandlingType": "Custom"}}
    canned.reply = http_reply(200, {"MessageStreamType": "Broadcasts", "MessageID": "a"} | managed)
    driver = connect("postmark", canned.url, stream="broadcast")
    assert [driver.send().state, driver.send().state, canned.hits] == [State.ACCEPTED, State.ACCEPTED, 3]


@pytest.mark.parametrize("status", [401, 404, 429, 500, 200])
def test_a_stream_that_cannot_be_read_stops_nothing(connect, canned, status):
    canned.reply = http_reply(200, {"MessageID": "a"})
    driver = connect("postmark", canned.url, stream=f"notices-{status}")

    async def odd():
        return HttpReply(status)

    driver.provider._read_stream = odd
    assert driver.send().state is State.ACCEPTED
    assert any("could not be read" in each.message for each in driver.run(driver.provider.check()))


def test_only_the_first_send_waits_for_a_stream_that_is_never_described(connect, monkeypatch):
    monkeypatch.setattr(postmark, "_footers", {})
    monkeypatch.setattr(postmark.Postmark, "_read_stream", lambda _: asyncio.Event().wait())
    assert connect("postmark", stream="notices", timeout=0.2).send().state is State.ACCEPTED
    later = connect("postmark", stream="notices", timeout=120)
    [report] = later.run(asyncio.wait_for(later.provider.send([later.message()]), 20))
    assert report.state is State.ACCEPTED


def test_a_footer_that_was_seen_holds_until_the_stream_says_otherwise(connect, canned):
    states = []
    for reply in ({"MessageStreamType": "Broadcasts"}, {}, {"MessageStreamType": "Transactional"}):
        canned.reply = http_reply(200, reply | {"MessageID": "a"})
        states.append(connect("postmark", canned.url, stream="changing").send().state)
    assert states == [State.TRANSIENT_FAILURE, State.TRANSIENT_FAILURE, State.ACCEPTED]


@pytest.mark.parametrize(
    ("machine", "settings", "name"),
    [
        ("localhost", {}, "[127.0.0.1]"),
        ("box.localdomain", {"public_url": "http://localhost:8000"}, "[127.0.0.1]"),
        ("box", {"return_path": "bounces@example.org"}, "example.org"),
        ("box.example.net", {}, "box.example.net"),
        ("box.example.net", {"public_url": PUBLIC_URL}, "notices.example.com"),
        ("box.example.net", {"public_url": PUBLIC_URL, "ehlo_name": "out.example.org"}, "out.example.org"),
    ],
)
def test_ehlo_gives_a_full_name_or_an_address(connect, box, monkeypatch, machine, settings, name):
    monkeypatch.setattr(smtp_session, "_machine_name", lambda: machine)
    driver = connect("smtp", port=box.smtp_port, **settings)
    assert (faults(driver), box.requests("send")) == ("", 0)
    driver.send()
    assert box.received()[0].headers["Received"].split()[1] == name


def test_a_name_that_the_relay_refuses_is_named(connect, box, monkeypatch):
    driver = connect("smtp", port=box.smtp_port, ehlo_name="box")
    assert "`ehlo_name`" in faults(driver)
    assert driver.send().answer is Answer.ACCOUNT_REFUSED
    monkeypatch.setitem(smtp.REPLIES, "EHLO", "421 4.7.0 Try again later, closing connection.")
    assert "`ehlo_name`" in faults(driver)
    assert driver.send().answer is Answer.UNREACHABLE


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("530 5.7.0 Authentication required", "`username`"),
        ("554 5.7.1 Relay access denied", "does not relay"),
        ("550 5.4.5 Daily user sending limit exceeded", "quota"),
        ("553 5.7.1 Sender address rejected: not owned by user", "`return_path`"),
    ],
)
def test_an_objection_that_waits_for_a_recipient_is_named(connect, box, monkeypatch, reply, advice):
    monkeypatch.setattr(smtp._Talk, "_recipient", lambda talk, to: reply)
    assert advice in faults(connect("smtp", port=box.smtp_port, return_path="bounces@example.com"))
