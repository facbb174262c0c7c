import pytest

from reconcile.bounces.reading import read_mail


@pytest.mark.parametrize(("action", "kind"), [("failed", "bounce"), ("delayed", "delayed")])
def test_only_a_failure_suppresses(action, kind):
    reading = read_mail(
        f"To: b+{'a' * 32}@example.org\nContent-Type: message/delivery-status\n\n"
        f"Final-Recipient: rfc822; x@example.com\nAction: {action}\nStatus: 5.1.1\n".encode().replace(
            b"\n\n", b"\n\nReporting-MTA: dns; m\n\n"
        )
    )
    assert (reading.kind, reading.suppress) == (kind, action == "failed")
    assert reading.references == ("a" * 32,)


def test_an_automatic_reply_fails_nothing():
    reading = read_mail(b"Auto-Submitted: auto-replied\n\n550 user unknown")
    assert (reading.kind, reading.suppress) == ("autoreply", False)
