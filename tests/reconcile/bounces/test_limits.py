from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notifications.core.errors import Refused
from reconcile.bounces import mime
from reconcile.bounces.parser import MAX_REFERENCES, read_mail
from reconcile.bounces.reports import MAX_RECIPIENTS
from tests.reconcile.bounces.mails import DAEMON, dsn, fields, multipart, part, read, read_prose


def test_size():
    with pytest.raises(Refused, match="larger than 25,000,000 bytes"):
        read_mail(b"x" * (mime.MAX_BYTES + 1))


def test_depth():
    mail = part("text/plain", "")
    for level in range(mime.MAX_DEPTH + 1):
        mail = multipart(mail, boundary=f"b{level}x")
    with pytest.raises(Refused, match="nested"):
        read(mail)


def test_parts():
    with pytest.raises(Refused, match="parts"):
        read(multipart(*[part("text/plain", "")] * (mime.MAX_PARTS + 1)))


def test_a_large_returned_original_is_no_obstacle():
    original = multipart(*[part("image/png", "x" * 5_000)] * 300, boundary="inner")
    assert read(
        multipart(part("message/delivery-status", fields()), part("message/rfc822", original))
    ).suppress


def test_recipients_and_references_are_capped():
    reading = read_prose("".join(f"b+{number:032x}@example.com: no such user\n" for number in range(99)))
    assert (len(reading.recipients), len(reading.references)) == (MAX_RECIPIENTS, MAX_REFERENCES)


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"\xff\x00" * 9,
        b"Subject: =?nonsense?b?!?= =?utf-8?b?A?= \xff\n\n",
        b"Subject: =?\xff?q?a?=\n\n",
        b"Content-Type: text/plain; charset=hex\n\n00",
        b"Content-Type: multipart/mixed\n\n--\n",
        b'\n{"a":' + b"[" * 50_000,
    ],
    ids=range(7),
)
def test_nonsense_is_no_bounce(raw):
    assert read_mail(raw).kind == "not_bounce"


@pytest.mark.parametrize(
    "mail",
    [
        DAEMON + part("text/plain; charset=utf-7", "x@example.com: no such user +2AA-"),
        '\n{"eventType": "Bounce", "bounce": {"bouncedRecipients": '
        '[{"emailAddress": "x@example.com", "diagnosticCode": "no such user \\ud800"}]}}',
    ],
)
def test_a_lone_surrogate_is_replaced(mail):
    assert read(mail).recipients[0].diagnostic.endswith("no such user ?")


@settings(deadline=None)
@given(st.integers(0, 400), st.integers(0, 40), st.binary(max_size=20))
def test_a_damaged_delay_warning_suppresses_nobody(start, length, noise):
    raw = dsn(fields(action="delayed", status="4.1.1"), text=DAEMON).encode()
    with suppress(Refused):
        assert not read_mail(raw[:start] + noise + raw[start + length :]).suppress
