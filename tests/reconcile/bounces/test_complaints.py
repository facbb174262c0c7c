import pytest

from tests.reconcile.bounces.mails import DAEMON, multipart, part, read


@pytest.mark.parametrize(
    ("feedback_type", "kind", "reason"),
    [
        ("abuse", "complaint", "complaint"),
        ("Fraud", "complaint", "complaint"),
        ("opt-out", "complaint", "opt_out"),
        ("not-spam", "not_bounce", None),
        ("auth-failure", "not_bounce", None),
    ],
)
def test_arf(feedback_type, kind, reason):
    reading = read(multipart(part("message/feedback-report", f"Feedback-Type: {feedback_type}\n")))
    assert (reading.kind, reading.reason, reading.suppress) == (kind, reason, reason is not None)
    assert reading.about("x@example.com") == reading


@pytest.mark.parametrize(
    ("subject", "original"),
    [
        ("complaint about message from 192.0.2.1", "To: x@example.com\n"),
        ("Notice", "X-HmXmrOriginalRecipient: x@example.com\n"),
    ],
)
def test_microsoft_junk_reports(subject, original):
    assert (
        read(multipart(part("message/rfc822", original), headers=f"Subject: {subject}\n")).reason
        == "complaint"
    )


def test_apple_mail_unsubscribes():
    assert read("X-Apple-Unsubscribe: true\nAuto-Submitted: auto-replied\n\n").reason == "opt_out"


def test_a_mail_that_mentions_the_field_is_no_complaint():
    assert read(f"{DAEMON}\nFeedback-Type: abuse").kind == "bounce"
