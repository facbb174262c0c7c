from datetime import UTC, datetime

import pytest

from reconcile.bounces.parser import summarise
from tests.reconcile.bounces.mails import (
    DAEMON,
    FAILED,
    dsn,
    fields,
    multipart,
    part,
    read,
    read_prose,
    reasons,
)


@pytest.mark.parametrize(
    ("action", "kind"),
    [
        ("failed", "bounce"),
        ("Error", "bounce"),
        ("delayed", "delayed"),
        ("delivered", "delivered"),
        ("relayed", "not_bounce"),
        ("expanded", "not_bounce"),
    ],
)
def test_only_a_failure_suppresses(action, kind):
    reading = read(dsn(fields(action=action)))
    assert (reading.kind, reading.suppress) == (kind, kind == "bounce")


@pytest.mark.parametrize("encoding", ["8bit", "base64", "quoted-printable"])
def test_summary(encoding):
    raw = dsn(fields(), encoding=encoding).replace("\n", "\r\n").encode()
    assert summarise("a", raw) == {
        "file": "a",
        "kind": "bounce",
        "reason": "invalid_recipient",
        "suppress": True,
    }


@pytest.mark.parametrize("name", ["Diagnostic-Code", "X-Supplementary-Info"])
def test_the_remote_reply_outranks_the_status(name):
    reading = read(dsn(fields(more=f"{name}: smtp; 552 5.2.2 mailbox\n full\n")))
    assert (reading.reason, reading.status) == ("mailbox_full", "5.2.2")


def test_prose_explains_a_bare_status():
    assert read(dsn(fields(status="5.0.0"), text="x@example.com: Domain does not exist")).suppress


def test_prose_shows_that_the_sender_was_refused():
    report = dsn(
        fields(more="Diagnostic-Code: smtp; 550 No such user\n"), text="(in reply to MAIL FROM command)"
    )
    assert read(report).reason == "sender_fault"


def test_giving_up_on_a_temporary_status_suppresses_nobody():
    reading = read(dsn(fields(status="4.0.0"), text="The domain could not be found."))
    assert (reading.kind, reading.reason) == ("bounce", "temporary")


def test_a_disabled_mailbox_is_marked_and_not_suppressed():
    reading = read(dsn(fields(status="5.2.1")))
    assert (reading.disabled, reading.suppress) == (True, False)


@pytest.mark.parametrize("separator", ["\n", ""])
def test_each_recipient_has_its_own_outcome(separator):
    blocks = fields(), fields("y@example.com", status="5.2.2"), fields("z@example.com", "delivered", "2.0.0")
    reading = read(dsn(*(block[:-1] + separator for block in blocks)))
    assert not reading.suppress
    assert reading.about("X@Example.com").suppress
    assert reading.about("y@example.com").reason == "mailbox_full"
    assert reading.about("z@example.com").kind == "delivered"


def test_a_dead_forwarding_target_fails_the_mail_and_suppresses_nobody():
    reading = read(dsn(fields("target@example.net", more="Original-Recipient: rfc822;x+2Btag@example.com\n")))
    assert reading.recipients[0].original == "x+tag@example.com"
    for address in ("x+tag@example.com", "unnamed@example.com"):
        assert (reading.about(address).kind, reading.about(address).reason) == ("bounce", "unknown")


def test_fields_in_plain_text():
    assert reasons(read_prose(fields())) == {"x@example.com": "invalid_recipient"}


@pytest.mark.parametrize(
    ("subject", "note", "suppress"),
    [
        ("Fwd: Undelivered mail", "See this.", True),
        ("Undelivered mail", "", True),
        ("Look", "See this.", False),
    ],
)
def test_an_attached_report_counts_only_when_passed_on_as_one(subject, note, suppress):
    parts = part("text/plain", note), part("message/rfc822", dsn(fields()))
    assert read(multipart(*parts, headers=f"Subject: {subject}\n", boundary="outer")).suppress is suppress


@pytest.mark.parametrize(
    ("date", "time"),
    [
        ("Mon, 1 Mar 2027 10:00:00 +0100", datetime(2027, 3, 1, 9, tzinfo=UTC)),
        ("soon", None),
        ("31 Dec 9999 23:59:59 -2300", None),
    ],
)
def test_date(date, time):
    assert read(f"Date: {date}\n{DAEMON}\n{FAILED}").reported_at == time


def test_a_reading_shows_no_address():
    assert "example" not in repr(read(dsn(fields(more="Diagnostic-Code: smtp; 550 x@example.com\n"))))
