import json

import pytest

from tests.reconcile.bounces.mails import REFERENCE, read


def bounce(bounce_type="Permanent", subtype="General", **recipient):
    recipients = [{"emailAddress": "x@example.com", **recipient}]
    details = {"bounceType": bounce_type, "bounceSubType": subtype, "bouncedRecipients": recipients}
    return {"notificationType": "Bounce", "bounce": details}


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("notice", "kind", "reason"),
    [
        (bounce(diagnosticCode="smtp; 550 user unknown"), "bounce", "invalid_recipient"),
        (bounce(status="5.1.1"), "bounce", "invalid_recipient"),
        (bounce(subtype="Suppressed", status="5.1.1"), "bounce", "provider_suppressed"),
        (bounce("Transient", "MailboxFull"), "bounce", "mailbox_full"),
        (
            bounce("Transient", "MailboxFull", diagnosticCode="550 mailbox unavailable"),
            "bounce",
            "mailbox_full",
        ),
        (bounce("Transient", "MessageTooLarge", diagnosticCode="552 Refused"), "bounce", "policy_block"),
        (bounce("Transient", diagnosticCode="550 5.4.4 Invalid domain"), "bounce", "temporary"),
        (bounce(subtype="EmailValidationSuppressed", status="5.1.1"), "bounce", "provider_suppressed"),
        (bounce(diagnosticCode="550 Mailbox disabled"), "bounce", "unknown"),
        (bounce(subtype="NoEmail"), "bounce", "invalid_recipient"),
        (
            {"eventType": "Complaint", "complaint": {"complaintSubType": "OnTenantSuppressionList"}},
            "bounce",
            "provider_suppressed",
        ),
        (bounce("Transient"), "autoreply", None),
        ({"notificationType": "Bounce", "bounce": None}, "bounce", "unknown"),
        ({"eventType": "DeliveryDelay"}, "delayed", "unknown"),
        ({"notificationType": "Delivery"}, "delivered", None),
        ({"notificationType": "Complaint", "complaint": {}}, "complaint", "complaint"),
        ({"eventType": "Complaint", "complaint": {"complaintFeedbackType": "not-spam"}}, "not_bounce", None),
        ({"notificationType": []}, "not_bounce", None),
    ],
)
def test_ses_notifications(notice, kind, reason, wrapped):
    body = json.dumps({**notice, "mail": {"source": f"b+{REFERENCE}@example.org"}})
    body = json.dumps({"Message": body}, indent=2) if wrapped else body
    reading = read(f"From: no-reply@example.net\n\n{body}\n\n--\nA footer.")
    assert (reading.kind, reading.reason, reading.references) == (kind, reason, (REFERENCE,))


def test_a_line_that_a_relay_broke():
    body = json.dumps(bounce(status="5.1.1")).replace("Recipients", "Recip!\n ients")
    assert read(f"\n{body}").suppress
