import pytest

from notifications.providers.classifier import classify


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("550 5.1.1", "invalid_recipient"),
        ("550 5.6.0", "policy_block"),
        ("550 5.7.1", "policy_block"),
        ("535 5.7.8", "sender_fault"),
        ("552 5.2.2", "mailbox_full"),
        ("5.4.4 Host not found", "invalid_recipient"),
        ("550 5.1.1 Mailbox disabled", "unknown"),
        ("451", "temporary"),
        ("550", "unknown"),
        ("550 5.1.1 Sender address rejected: user unknown", "sender_fault"),
        ("550 <quota@example.com>: no such user", "invalid_recipient"),
    ],
)
def test_reason(text, reason):
    assert classify(text) == reason
