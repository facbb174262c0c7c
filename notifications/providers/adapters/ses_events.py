"""Reads Amazon SES's events, as published and as lookups give them. Resend uses the same bounce types."""

from typing import Any

from notifications.providers import events, outcomes, payloads
from notifications.providers.base import Event, Report
from notifications.providers.outcomes import Outcome
from notifications.providers.payloads import dig, identifier, moment, text

EVENTS = {
    "send": outcomes.ACCEPTED,
    "delivery": outcomes.DELIVERED,
    "deliverydelay": outcomes.DEFERRED,
    "reject": outcomes.BLOCKED,
    "renderingfailure": outcomes.SENDER_FAULT,
}
BOUNCE_TYPES = {"permanent": outcomes.INVALID, "transient": outcomes.GAVE_UP}
BOUNCE_SUBTYPES = {
    "mailboxfull": outcomes.MAILBOX_FULL,
    **dict.fromkeys(("contentrejected", "attachmentrejected", "messagetoolarge"), outcomes.BLOCKED),
    **dict.fromkeys(
        (
            "suppressed",
            "onaccountsuppressionlist",
            "ontenantsuppressionlist",
            "emailvalidationsuppressed",
            "unsubscribedrecipient",
        ),
        outcomes.ON_PROVIDER_LIST,
    ),
}
COMPLAINTS = ("", "abuse", "fraud", "virus", "other")


def _plain(word: str) -> str:
    return word.replace("_", "").replace(" ", "").lower()


def bounce_outcome(kind: str, subtype: str, diagnostic: str) -> Outcome:
    if is_auto_reply(kind, subtype, diagnostic):
        return outcomes.NO_CHANGE
    kind, subtype = _plain(kind), _plain(subtype)
    if subtype not in ("general", "noemail") and (subtype in BOUNCE_SUBTYPES or kind != "transient"):
        return BOUNCE_SUBTYPES.get(subtype, outcomes.UNEXPLAINED)
    return BOUNCE_TYPES.get(kind, outcomes.UNEXPLAINED).checked_against(diagnostic)


def is_auto_reply(kind: str, subtype: str, diagnostic: str) -> bool:
    """SES reports an out-of-office reply as a transient bounce with no status or words from a server."""
    return _plain(kind) == "transient" and _plain(subtype) not in BOUNCE_SUBTYPES and not diagnostic.strip()


def _complaint(feedback: str, subtype: str) -> Outcome:
    if subtype:  # The address was already listed, so the mail was never sent.
        return outcomes.ON_PROVIDER_LIST
    return outcomes.COMPLAINED if feedback in COMPLAINTS else outcomes.NO_CHANGE


def insight_report(message_id: str, event: Any, destination: str) -> Report:
    kind, bounce, complaint = (
        text(event, "Type"),
        dig(event, "Details", "Bounce"),
        dig(event, "Details", "Complaint"),
    )
    outcome, subtype = EVENTS.get(_plain(kind), outcomes.NO_CHANGE), text(bounce, "BounceSubType")
    if kind == "BOUNCE":
        outcome = bounce_outcome(text(bounce, "BounceType"), subtype, text(bounce, "DiagnosticCode"))
    elif kind == "COMPLAINT":
        outcome = _complaint(text(complaint, "ComplaintFeedbackType"), text(complaint, "ComplaintSubType"))
    # An event does not say whom it is about, and the record of it should.
    raw = payloads.dump({"Destination": destination, "Event": event})
    return outcome.report(message_id, kind, subtype, moment(event, "Timestamp"), raw)


def published_event(raw: bytes) -> Event:
    """An event from SNS or SQS, in its SNS envelope or bare."""
    envelope = payloads.parse(raw)
    data = payloads.parse(text(envelope, "Message")) or envelope
    kind = (text(data, "eventType") or text(data, "notificationType")).replace(" ", "")
    detail = dig(data, kind[:1].lower() + kind[1:])
    outcome, subtype = EVENTS.get(_plain(kind), outcomes.NO_CHANGE), text(detail, "bounceSubType")
    if kind == "Bounce":
        diagnostic = " ".join(
            text(detail, "bouncedRecipients", 0, key) for key in ("status", "diagnosticCode")
        )
        outcome = bounce_outcome(text(detail, "bounceType"), subtype, diagnostic)
    elif kind == "Complaint":
        outcome = _complaint(text(detail, "complaintFeedbackType"), text(detail, "complaintSubType"))
    mail = dig(data, "mail")
    when = moment(detail, "timestamp") or moment(mail, "timestamp")
    event = events.message_event(
        outcome.report(identifier(mail, "messageId"), kind, subtype, when, raw),
        reference=payloads.reference(mail, "tags", "reference", 0),
        address=text(mail, "destination", 0),
    )
    event.understood |= text(envelope, "Type") == "SubscriptionConfirmation"
    return event
