import logging
import re
import time
from email.utils import formatdate

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from notifications.core.enums import Answer, Reason, State
from notifications.providers import client
from notifications.providers.base import Feed, Report
from tests.providers.support import http_reply

UNKNOWN, RETRY, REFUSED = State.SUBMISSION_UNKNOWN, State.TRANSIENT_FAILURE, State.PERMANENT_FAILURE


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"not HTTP at all\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{",
        b"HTTP/1.1 200 \xff\xfe\r\nContent-Length: 0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
        http_reply(200, b"<html>"),
        http_reply(200, {"MessageID": None}),
        http_reply(200, {"MessageID": "a\0b"}),
        http_reply(307, {}, "Location: /email\r\n"),
        http_reply(408, {}),
        http_reply(502, {"ErrorCode": 300}),
    ],
)
def test_an_unusable_reply_is_an_unknown_after_one_request(connect, canned, reply):
    canned.reply = reply
    assert (connect("postmark", canned.url).send().state, canned.hits) == (UNKNOWN, 1)


@pytest.mark.parametrize(
    ("kind", "settings", "asked"),
    [
        ("postmark", {}, ['"TrackOpens":false', '"TrackLinks":"None"']),
        ("mailgun", {}, ["o:tracking=no", "o:tracking-clicks=no", "o:tracking-opens=no"]),
        (
            "sendgrid",
            {},
            [f'"{name}_tracking":{{"enable":false' for name in ("open", "click", "subscription")],
        ),
        ("twilio", {"messaging_service_sid": "MG" + "0" * 32}, ["SmartEncoded=false", "ShortenUrls=false"]),
        ("telnyx", {}, ['"encoding":"ucs2"']),
    ],
)
def test_tracking_and_rewriting_are_turned_off(connect, canned, kind, settings, asked):
    canned.reply = http_reply(500, {})
    driver = connect(kind, canned.url, **settings)
    driver.send(driver.message(text="“Curly” quotes"))
    # A multipart field is read as name=value too.
    sent = canned.body.decode().replace('"\r\n\r\n', "=")
    assert [each for each in asked if each not in sent] == []


@pytest.mark.parametrize(
    ("service", "call"),
    [
        ("ses", lambda driver: driver.send()),
        ("ses", lambda driver: driver.lookup(driver.message(), "id@=+1")),
        ("sqs", lambda driver: driver.sweep(Feed.STATUS)),
    ],
)
def test_an_aws_signature_fits_the_request_as_it_arrived(connect, canned, service, call):
    canned.reply = http_reply(500, {})
    call(connect("ses", canned.url, session_token="token"))
    headers = canned.last.headers
    names, signature = re.search(r"SignedHeaders=(.+), Signature=(.+)", headers["Authorization"]).groups()
    covered = {name: headers[name] for name in names.split(";")}
    arrived = AWSRequest(canned.last.command, canned.url + canned.last.path, covered, canned.body)
    arrived.context["timestamp"] = headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials("sandbox", "key"), service, "eu-west-1")
    assert (
        signer.signature(signer.string_to_sign(arrived, signer.canonical_request(arrived)), arrived)
        == signature
    )
    assert {"host", "x-amz-security-token"} <= set(covered)


def test_an_oversized_reply_is_an_unknown(connect, canned, monkeypatch):
    monkeypatch.setattr("notifications.core.http.MAX_REPLY_BYTES", 20)
    canned.reply = http_reply(200, {"MessageID": "a" * 36})
    assert connect("postmark", canned.url).send().answer is Answer.ERROR


def test_a_failed_tls_handshake_sent_nothing(connect, box):
    report = connect("postmark", box.url.replace("http:", "https:"), timeout=0.2).send()
    assert (report.state, report.answer) == (RETRY, Answer.UNREACHABLE)


@pytest.mark.parametrize(
    ("kind", "status", "data", "state", "reason"),
    [
        ("postmark", 200, {"MessageID": "no-error-code"}, State.ACCEPTED, None),
        ("postmark", 503, {"ErrorCode": 100}, RETRY, Reason.TEMPORARY),
        (
            "postmark",
            422,
            {"ErrorCode": 300, "Message": "Invalid 'From' address"},
            REFUSED,
            Reason.SENDER_FAULT,
        ),
        ("postmark", 422, {"ErrorCode": 9999}, REFUSED, Reason.UNKNOWN),
        ("twilio", 400, {"code": 21610}, REFUSED, Reason.OPT_OUT),
        (
            "telnyx",
            403,
            {"errors": [{"code": "40300", "title": "Blocked due to STOP message"}]},
            REFUSED,
            Reason.OPT_OUT,
        ),
        ("sendgrid", 403, {"errors": [{"field": "from"}]}, REFUSED, Reason.SENDER_FAULT),
        ("resend", 409, {"name": "concurrent_idempotent_requests"}, UNKNOWN, None),
    ],
)
def test_a_code_outranks_the_status_line(connect, canned, kind, status, data, state, reason):
    canned.reply = http_reply(status, data)
    report = connect(kind, canned.url).send()
    assert (report.state, report.reason) == (state, reason)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("30", 30),
        ("999999", 3600),
        ("-5", None),
        ("nan", None),
        ("soon", None),
        ("Wed, 01 Jan 2020 00:00:00 GMT", 0),
    ],
)
def test_retry_after_is_bounded(value, seconds):
    assert client.HttpReply(headers={"retry-after": value}).retry_after == seconds


@pytest.mark.parametrize("header", ["retry-after", "x-ratelimit-reset", "ratelimit-reset"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda at: "600",
        lambda at: f"{at:.0f}",
        lambda at: f"{at:.3f}",
        lambda at: f"{at * 1000:.0f}",
        lambda at: f"{at * 1_000_000:.0f}",
        lambda at: formatdate(at, usegmt=True),
        lambda at: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)),
    ],
)
def test_a_wait_is_a_delay_or_a_time_in_any_unit(header, spell):
    reply = client.HttpReply(429, headers={header: spell(time.time() + 600)})
    assert reply.retry_after == pytest.approx(600, abs=60)


def test_the_end_of_a_window_is_no_wait_until_it_is_used_up():
    assert client.HttpReply(500, headers={"x-ratelimit-reset": "600"}).retry_after is None


@pytest.mark.parametrize("word", ["reader@example.com", "user unknown", "12025550101", "x" * 60])
def test_free_text_is_never_a_status_or_code(word):
    report = Report(status=word, code=word)
    assert report.status == report.code == "unreadable"


def test_nothing_private_is_logged(driver, caplog):
    caplog.set_level(logging.DEBUG)
    message = driver.message()
    driver.lookup(message, driver.send(message).external_id)
    if driver.provider.abilities.search:
        driver.search(message)
    assert "reader" not in caplog.text and "5550101" not in caplog.text and "Grüße" not in caplog.text
