"""One set of words for states, statuses and reasons. States that rest on different evidence are never merged."""

from dataclasses import dataclass
from typing import Literal

from notifications.core.enums import Channel, Reason, State, Status

Tone = Literal["neutral", "info", "good", "warn", "bad", "review"]


@dataclass(frozen=True)
class StatusLabel:
    label: str
    tone: Tone
    meaning: str


_REVIEW = StatusLabel("Needs review", "review", "The evidence does not settle it, so a person must decide.")
_DELIVERED = StatusLabel(
    "Delivered", "good", "The provider reported delivery. That does not show that anyone read it."
)

STATES: dict[str, StatusLabel] = {
    State.QUEUED: StatusLabel("Queued", "neutral", "Stored, and not yet handed to a provider."),
    State.SENDING: StatusLabel("Sending", "info", "Being handed to the provider now."),
    State.SUBMISSION_UNKNOWN: StatusLabel(
        "Not confirmed", "warn", "The provider may or may not have it, so sending again could duplicate it."
    ),
    State.ACCEPTED: StatusLabel(
        "Accepted by provider", "info", "The provider has it. There is no delivery report."
    ),
    State.TRANSIENT_FAILURE: StatusLabel(
        "Temporary problem", "warn", "It did not arrive, for a reason that may pass."
    ),
    State.DELIVERED: _DELIVERED,
    State.PERMANENT_FAILURE: StatusLabel("Not delivered", "bad", "It did not arrive and will not."),
    State.CANCELLED: StatusLabel("Cancelled", "neutral", "Stopped before any provider had it."),
    Status.REVIEW_REQUIRED: _REVIEW,
}

STATUSES: dict[str, StatusLabel] = {
    Status.REVIEW_REQUIRED: _REVIEW,
    Status.DELIVERED: _DELIVERED,
    Status.PENDING: StatusLabel("In progress", "info", "It is queued, being sent or still being checked."),
    Status.CLOSED: StatusLabel(
        "Closed", "neutral", "A person or the policy settled it. There is no proof of delivery."
    ),
    Status.ACCEPTED: StatusLabel(
        "Accepted, no proof", "neutral", "A provider took it and never reported delivery or failure."
    ),
    Status.FAILED: StatusLabel("Not delivered", "bad", "It did not arrive, and nothing more will be sent."),
    Status.SUPPRESSED: StatusLabel(
        "Suppressed", "warn", "It was not sent, because the recipient may not be written to."
    ),
    Status.EXPIRED: StatusLabel("Expired", "neutral", "Its time ran out before it could be sent."),
    Status.CANCELLED: StatusLabel("Cancelled", "neutral", "It was cancelled or replaced before it was sent."),
}

REASONS: dict[str, str] = {
    Reason.INVALID_RECIPIENT: "the address does not exist",
    Reason.OPT_OUT: "the recipient opted out",
    Reason.COMPLAINT: "the recipient marked a message as spam",
    Reason.MAILBOX_FULL: "the mailbox is full",
    Reason.TEMPORARY: "there was a passing fault",
    Reason.POLICY_BLOCK: "a filter or policy blocked it",
    Reason.SENDER_FAULT: "something is wrong on the sending side",
    Reason.PROVIDER_SUPPRESSED: "the address is on the provider's own block list",
    Reason.UNKNOWN: "the cause is not one that we recognise",
}

CHANNELS: dict[str, str] = {Channel.EMAIL: "Email", Channel.SMS: "SMS"}
