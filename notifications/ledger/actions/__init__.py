"""What a person or a caller can do to a notice. Each action and its audit event commit together."""

from notifications.ledger.actions.cancelling import cancel
from notifications.ledger.actions.copies import send_copies, send_to_corrected_address
from notifications.ledger.actions.deciding import Action
from notifications.ledger.actions.settling import (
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

__all__ = [
    "Action",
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
