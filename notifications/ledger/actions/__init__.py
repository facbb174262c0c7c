"""What a person or a caller can do to a notice. Each action and its audit event commit together."""

from notifications.ledger.actions.base import CaseAction
from notifications.ledger.actions.cases import (
    add_note,
    assign,
    attach_provider_id,
    attest_delivered,
    attest_not_delivered,
    attest_not_delivered_and_send,
    check_again,
    close,
    record_contact,
    send_again,
    send_fallback,
    take,
)
from notifications.ledger.actions.copies import send_copies, send_to_corrected_address
from notifications.ledger.actions.notices import cancel

__all__ = [
    "CaseAction",
    "add_note",
    "assign",
    "attach_provider_id",
    "attest_delivered",
    "attest_not_delivered",
    "attest_not_delivered_and_send",
    "cancel",
    "check_again",
    "close",
    "record_contact",
    "send_again",
    "send_copies",
    "send_fallback",
    "send_to_corrected_address",
    "take",
]
