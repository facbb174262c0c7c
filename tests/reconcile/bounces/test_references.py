import pytest

from tests.reconcile.bounces.mails import DAEMON, REFERENCE, multipart, part, read


@pytest.mark.parametrize("encoding", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize(
    ("content_type", "line"),
    [
        ("message/delivery-status", "Original-Envelope-Id: {}"),
        ("message/feedback-report", "Original-Mail-From: <b+{}@example.org>"),
        ("message/rfc822", "Message-ID:\n <{}@example.org>"),
        (
            "text/rfc822-headers",
            "Return-Path: <a-local-part-long-enough-to-be-wrapped-inside+{}@example.org>",
        ),
        ("text/html", "Message-ID: &lt;{}@example.org&gt;"),
    ],
)
def test_in_any_part_and_encoding(content_type, line, encoding):
    assert read(multipart(part(content_type, line.format(REFERENCE.upper()), encoding))).references == (
        REFERENCE,
    )


@pytest.mark.parametrize("header", ["To: b+{}@example.org", "In-Reply-To: <{}@example.org>"])
def test_in_the_reports_own_headers(header):
    assert read(f"{header.format(REFERENCE)}\n\n").references == (REFERENCE,)


def test_other_ids_are_not_references():
    assert (
        read(
            f"Message-ID: <{REFERENCE}@example.net>\n{DAEMON}\n{REFERENCE} <{REFERENCE}0@example.net>"
        ).references
        == ()
    )
