"""The vocabulary that providers, the ledger and the console share."""

from enum import StrEnum


class Channel(StrEnum):
    EMAIL = "email"
    SMS = "sms"


class State(StrEnum):
    """An attempt's state. Members are in rising order, apart from `cancelled`, which only follows `queued`."""

    QUEUED = "queued"
    SENDING = "sending"
    SUBMISSION_UNKNOWN = "submission_unknown"
    ACCEPTED = "accepted"
    TRANSIENT_FAILURE = "transient_failure"
    DELIVERED = "delivered"
    PERMANENT_FAILURE = "permanent_failure"
    CANCELLED = "cancelled"


class Reason(StrEnum):
    """Why a message failed, the most specific first."""

    OPT_OUT = "opt_out"
    COMPLAINT = "complaint"
    INVALID_RECIPIENT = "invalid_recipient"
    PROVIDER_SUPPRESSED = "provider_suppressed"
    POLICY_BLOCK = "policy_block"
    SENDER_FAULT = "sender_fault"
    MAILBOX_FULL = "mailbox_full"
    TEMPORARY = "temporary"
    UNKNOWN = "unknown"


class Status(StrEnum):
    """A notice's status: the first of these that holds."""

    REVIEW_REQUIRED = "review_required"
    DELIVERED = "delivered"
    PENDING = "pending"
    CLOSED = "closed"
    ACCEPTED = "accepted"
    FAILED = "failed"
    SUPPRESSED = "suppressed"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


UNSETTLED = (Status.PENDING, Status.REVIEW_REQUIRED)


class Source(StrEnum):
    """Where a piece of evidence came from."""

    SEND_REPLY = "send_reply"
    POLL = "poll"
    SEARCH = "search"
    WEBHOOK = "webhook"
    FEED = "feed"
    MAIL = "mail"
    REPLAY = "replay"
    UNSUBSCRIBE = "unsubscribe"
    SYSTEM = "system"


class Answer(StrEnum):
    """How an exchange with a provider ended, whatever it said about the message."""

    GIVEN = "given"
    # The provider answered and has no such message. That is not "not sent".
    EMPTY = "empty"
    # Several messages or attempts fit, so a search bound none.
    AMBIGUOUS = "ambiguous"
    THROTTLED = "throttled"
    # Bad credentials, no credit, a suspended account: nothing particular to this message.
    ACCOUNT_REFUSED = "account_refused"
    # No connection was made, so no byte of the request left.
    UNREACHABLE = "unreachable"
    TIMED_OUT = "timed_out"
    # The connection broke after it was made.
    DROPPED = "dropped"
    # A 5xx, or a reply that cannot be read.
    ERROR = "error"


class EvidenceLevel(StrEnum):
    """The best evidence that a provider, as configured, can give."""

    DELIVERY = "delivery"
    BOUNCES = "bounces"
    NONE = "none"
