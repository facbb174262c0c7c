"""Replies in the providers' own words: about the account, the pace, the sender or the recipient."""

import time
from email.utils import formatdate

import pytest

from notifications.core.enums import Answer, Reason
from notifications.providers import outcomes
from notifications.providers.adapters import ses_events, smtp_errors, twilio
from notifications.providers.base import Webhook
from notifications.providers.classifier import classify
from notifications.sandbox.smtp import RCPT_REPLIES
from tests.providers.support import PUBLIC_URL, http_reply

ACCOUNT, THROTTLE = outcomes.ACCOUNT_REFUSED, outcomes.THROTTLED
EXCHANGE = "STOREDRV.Submission.Exception"
MAILGUN = "Domain mail.example.com is not allowed to send"


def meaning(report):
    return outcomes.Outcome(report.state, report.reason, report.weak, report.answer)


def telnyx(code, title=""):
    return {"errors": [{"code": code, "title": title}]}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (
            f"554 5.2.2 mailbox full; {EXCHANGE}:QuotaExceededException.MapiExceptionShutoffQuotaExceeded",
            ACCOUNT,
        ),
        (f"554 5.2.0 {EXCHANGE}:SubmissionQuotaExceededException; Failed to process message", ACCOUNT),
        (f"554 5.2.0 {EXCHANGE}:OutboundSpamException; Failed to process message", ACCOUNT),
        ("550 5.2.251 Sender throttled due to continuous mailbox full errors.", ACCOUNT),
        ("550 5.2.255 Sender throttled due to continuous invalid recipients errors.", ACCOUNT),
        (
            f"554 5.2.2 {EXCHANGE}:QuotaExceededException; the mailbox quota allows no send or receive",
            ACCOUNT,
        ),
        ("550 5.7.501 Access denied, spam abuse detected", ACCOUNT),
        ("550 5.7.64 TenantAttribution; Relay Access Denied", ACCOUNT),
        ("550 5.7.0 Email sending denied.", ACCOUNT),
        ("554 5.7.1 Outgoing mail quota exceeded", ACCOUNT),
        ("550 5.7.1 You have exceeded your message quota for today", ACCOUNT),
        ("550 5.7.1 <a@example.com>: Sender address rejected: Message quota exceeded", ACCOUNT),
        ("550 5.1.1 No such user at 10.5.7.57", outcomes.INVALID),
        ("450 4.2.1 Recipient has exceeded the daily limit", outcomes.GAVE_UP),
        ("550 5.1.8 Access denied, bad outbound sender", ACCOUNT),
        ("550 5.7.705 Access denied, tenant has exceeded threshold", ACCOUNT),
        ("550 5.4.5 Daily user sending limit exceeded. For more information on Gmail", ACCOUNT),
        ("550 5.4.5 Daily sending quota exceeded.", ACCOUNT),
        ("550 5.7.1 Daily SMTP relay limit exceeded for user.", ACCOUNT),
        ("454 Throttling failure: Daily message quota exceeded.", ACCOUNT),
        ("451 Authentication failed: Maximum credits exceeded", ACCOUNT),
        ("554 Your account is on probation and domains are limited to 100 messages / hour.", ACCOUNT),
        ("550 Domain example.com has exceeded the max emails per hour (200/200) allowed.", ACCOUNT),
        ("504 5.5.2 <box>: Helo command rejected: need fully-qualified hostname", ACCOUNT),
        ("554 5.7.1 <unknown[192.0.2.1]>: Client host rejected: Access denied", ACCOUNT),
        ("432 4.3.2 Concurrent connections limit exceeded.", THROTTLE),
        ("432 4.3.2 STOREDRV.ClientSubmit; sender thread limit exceeded", THROTTLE),
        ("454 Throttling failure: Maximum sending rate exceeded.", THROTTLE),
        ("450 4.2.1 Peak SMTP relay limit exceeded for customer.", THROTTLE),
        ("450 4.7.1 Error: too much mail from 192.0.2.1", THROTTLE),
        (
            f"554 5.2.252 SendAsDenied; a@example.com not allowed to send as b@example.com; {EXCHANGE}",
            outcomes.SENDER_FAULT,
        ),
        ("552 5.2.2 The email account that you tried to reach is over quota.", outcomes.MAILBOX_FULL),
        ("554 5.2.2 mailbox full; STOREDRV.Deliver.Exception:QuotaExceededException", outcomes.MAILBOX_FULL),
        ("450 4.2.1 The user is receiving mail too quickly, over the hourly rate limit", outcomes.GAVE_UP),
        ("550 5.7.1 host mx.example.com said: 554 Client host rejected", outcomes.BLOCKED),
        ("550 5.1.1 <submission.quota@example.com>: User unknown", outcomes.INVALID),
    ],
)
def test_a_relays_refusal(connect, box, monkeypatch, reply, outcome):
    monkeypatch.setitem(RCPT_REPLIES, "blocked", reply)
    box.inject("blocked")
    assert meaning(connect("smtp", port=box.smtp_port).send()) == outcome


@pytest.mark.parametrize("code", [452, 552])
def test_a_full_mailbox_before_any_recipient_is_the_senders(code):
    assert smtp_errors.refusal("mail", code, f"{code} Over quota") == ACCOUNT


@pytest.mark.parametrize(
    ("kind", "status", "body", "outcome"),
    [
        ("ses", 429, {"message": "Daily message quota exceeded."}, ACCOUNT),
        (
            "ses",
            400,
            {"__type": "a#LimitExceededException", "message": "Daily message quota exceeded."},
            ACCOUNT,
        ),
        (
            "ses",
            400,
            {"__type": "ThrottlingException", "message": "Maximum sending rate exceeded."},
            THROTTLE,
        ),
        ("mailgun", 420, {"message": f"{MAILGUN}: recipient limit exceeded"}, THROTTLE),
        ("mailgun", 429, {"message": f"{MAILGUN}: daily request limit (100) exceeded"}, ACCOUNT),
        ("mailgun", 400, {"message": f"{MAILGUN}: Please activate your Mailgun account."}, ACCOUNT),
        ("resend", 429, {"name": "monthly_quota_exceeded"}, ACCOUNT),
        ("twilio", 429, {"code": 21611}, THROTTLE),
        ("twilio", 400, {"code": 21660}, ACCOUNT),
        ("telnyx", 400, telnyx("40300", "Blocked due to STOP message"), outcomes.OPTED_OUT),
        ("telnyx", 403, telnyx("40300", "Carrier unreachable, delivery stopped"), outcomes.UNEXPLAINED),
        ("telnyx", 403, telnyx("40300"), outcomes.UNEXPLAINED),
        ("telnyx", 400, telnyx("40001", "Not routable"), outcomes.INVALID),
        ("telnyx", 400, telnyx("40001", "Carrier rejected the message"), outcomes.UNEXPLAINED),
        ("telnyx", 400, telnyx("20100", "Insufficient funds"), ACCOUNT),
    ],
)
def test_a_web_providers_refusal(connect, canned, kind, status, body, outcome):
    canned.reply = http_reply(status, body, "Retry-After: 900\r\n")
    report = connect(kind, canned.url).send()
    assert meaning(report) == outcome
    # Another provider may take over at once.
    assert (report.retry_after is None) == (outcome == ACCOUNT)


@pytest.mark.parametrize("spell", [lambda: "120 seconds", lambda: formatdate(time.time() + 120)[:-5] + "UTC"])
def test_mailgun_says_in_words_how_long_to_wait(connect, canned, spell):
    canned.reply = http_reply(
        420, {"message": f"{MAILGUN}: recipient limit exceeded, try again after {spell()}"}
    )
    assert connect("mailgun", canned.url).send().retry_after == pytest.approx(120, abs=30)


@pytest.mark.parametrize(
    "words",
    [
        f"554 5.2.2 mailbox full; {EXCHANGE}:QuotaExceededException.MapiExceptionShutoffQuotaExceeded",
        "550 5.1.90 You've reached your daily limit for message recipients",
    ],
)
def test_returned_mail_about_the_senders_quota_blames_the_sender(words):
    assert classify(words) is Reason.SENDER_FAULT


@pytest.mark.parametrize("subtype", ["General", "Undetermined", ""])
def test_a_transient_bounce_of_no_known_subtype_is_never_permanent(subtype):
    assert ses_events.bounce_outcome("Transient", subtype, "") == outcomes.NO_CHANGE
    assert ses_events.bounce_outcome("Transient", subtype, "451 Try later") == outcomes.GAVE_UP


def test_a_text_that_expired_unsent_may_be_tried_again(connect):
    webhook = Webhook(b"MessageSid=SM1&MessageStatus=failed&ErrorCode=30036")
    [event] = connect("twilio").provider.parse_webhook(webhook)
    assert meaning(event.report) == outcomes.GAVE_UP


@pytest.mark.parametrize("kind", ["twilio", "telnyx"])
@pytest.mark.parametrize(
    ("url", "is_called"),
    [
        (PUBLIC_URL, True),
        ("http://127.0.0.1:8000", True),
        ("http://10.0.0.5:8000", False),
        ("http://[fd00::1]", False),
        ("http://notices", False),
        ("https://notices.corp.internal", False),
        ("https://my_notices.example.com", False),
    ],
)
def test_a_callback_is_sent_only_if_it_can_be_called(connect, box, kind, url, is_called):
    driver = connect(kind, public_url=url)
    assert driver.send().external_id
    assert bool(box.received()[0].callback_url) == is_called
    findings = " ".join(finding.message for finding in driver.run(driver.provider.check()))
    assert ("not a public address" in findings) == (url != PUBLIC_URL)


def test_the_real_twilio_is_never_given_a_callback_on_loopback(connect):
    driver = connect("twilio", public_url="http://localhost:8000", base_url=None)
    assert driver.provider._callback_url(driver.message()) == ""


def test_a_callback_that_twilio_refuses_is_left_out_of_the_retry(connect, canned, monkeypatch):
    monkeypatch.setattr(twilio, "_refused_until", {})
    canned.reply = http_reply(400, {"code": 21609})
    report = connect("twilio", canned.url, public_url=PUBLIC_URL).send()
    assert (meaning(report), canned.hits) == (outcomes.PASSING_SENDER_FAULT, 1)
    assert report.answer is Answer.GIVEN and b"StatusCallback" in canned.body
    connect("twilio", canned.url, public_url=PUBLIC_URL).send()
    assert b"StatusCallback" not in canned.body
