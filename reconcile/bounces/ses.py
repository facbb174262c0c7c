"""Amazon SES notifications that SNS delivers by mail, bare or inside its own JSON envelope."""

import json
from dataclasses import replace
from typing import Any

from notifications.core.enums import Reason
from notifications.providers.adapters.ses_events import bounce_outcome, is_auto_reply
from notifications.providers.classifier import status_code
from reconcile.bounces.causes import explain
from reconcile.bounces.kinds import feedback
from reconcile.bounces.mime import storable
from reconcile.bounces.reports import MAX_RECIPIENTS, MailKind, MailReport, RecipientEntry, combine


def read_ses_notification(text: str) -> MailReport | None:
    notice = _load(text)
    notice = _load(_text(notice, "Message")) or notice
    match _text(notice, "notificationType") or _text(notice, "eventType"):
        case "Bounce":
            return _bounce(notice.get("bounce"))
        case "DeliveryDelay":
            return combine(_entries(notice.get("deliveryDelay"), "delayedRecipients", "delayed"))
        case "Complaint":
            complaint = notice.get("complaint")
            if _text(complaint, "complaintSubType"):  # The address was already listed, so nothing was sent.
                return MailReport(MailKind.BOUNCE, Reason.PROVIDER_SUPPRESSED)
            return feedback(_text(complaint, "complaintFeedbackType"))
        case "Delivery":
            return MailReport(MailKind.DELIVERED)
    return None


def _bounce(bounce: object) -> MailReport:
    kind, subtype = _text(bounce, "bounceType"), _text(bounce, "bounceSubType")
    entries = _entries(bounce, "bouncedRecipients", "failed")
    if all(is_auto_reply(kind, subtype, entry.status + entry.diagnostic) for entry in entries):
        return MailReport(MailKind.AUTOREPLY)
    return combine([_by_type(entry, kind, subtype) for entry in entries])


def _by_type(entry: RecipientEntry, kind: str, subtype: str) -> RecipientEntry:
    """A type that clears the address outranks the receiving server's words, as it does in a webhook."""
    reason = bounce_outcome(kind, subtype, entry.diagnostic).reason
    if entry.diagnostic and reason in (Reason.INVALID_RECIPIENT, Reason.UNKNOWN):
        return entry
    return replace(entry, reason=reason, disabled=False)


def _entries(event: object, key: str, action: str) -> list[RecipientEntry]:
    listed = event.get(key) if isinstance(event, dict) else None
    entries = [
        RecipientEntry(
            _text(each, "emailAddress"),
            action=action,
            status=status_code(_text(each, "status")),
            diagnostic=_text(each, "diagnosticCode"),
        )
        for each in (listed[:MAX_RECIPIENTS] if isinstance(listed, list) and listed else [None])
    ]
    return [explain(entry, "") for entry in entries]


def _load(text: str) -> dict[str, Any]:
    if not text.startswith("{"):
        return {}
    try:
        # Relays break an overlong line with "!", and SNS adds a footer after the object.
        notice: dict[str, Any] = json.JSONDecoder().raw_decode(text.replace("!\n ", "").replace("\n", ""))[0]
    except (ValueError, RecursionError):
        return {}
    return notice


def _text(holder: object, key: str) -> str:
    value = holder.get(key) if isinstance(holder, dict) else None
    return storable(value) if isinstance(value, str) else ""
