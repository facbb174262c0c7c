"""The values that the ledger stores, for why something happened and how it ended."""

from enum import StrEnum

# The lowest is sent first.
PRIORITIES = {"urgent": 0, "normal": 1, "bulk": 2}


class Why(StrEnum):
    """Why an attempt exists."""

    FIRST = "first"
    RETRY = "retry"
    RETRY_AFTER_ACCOUNT_REFUSAL = "retry_after_account_refusal"
    RETRY_DURING_PAUSE = "retry_during_pause"
    RETRY_AFTER_PROVIDER_GAVE_UP = "retry_after_provider_gave_up"
    RESEND = "resend"
    FALLBACK = "fallback"
    BY_PERSON = "by_person"
    FALLBACK_BY_PERSON = "fallback_by_person"
    RECOVERED = "recovered"


class StopReason(StrEnum):
    """Why an attempt was cancelled, or why a notice gets no further attempt."""

    SUPPRESSED = "suppressed"
    NOT_ALLOWED = "not_allowed"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    SUPERSEDED = "superseded"
    BY_REQUEST = "by_request"
    CLOSED = "closed"
    GIVEN_UP = "given_up"
    # It is not sent from here, and a restore has lost what became of it.
    LOST = "lost"
    # An operator cancelled one copy, and left the rest of its duty as it was.
    COPY_CANCELLED = "copy_cancelled"


class Told(StrEnum):
    """Whether the person was told, the best answer first."""

    DELIVERED = "delivered"
    # On a person's word: a letter, a call or an attested delivery.
    ATTESTED = "attested"
    ACCEPTED = "accepted"
    UNKNOWN = "unknown"
    # Only a text message went, without the attachments of a legal notice.
    INCOMPLETE = "incomplete"
    NO = "no"


class Situation(StrEnum):
    """A point at which an attempt needs a decision."""

    UNKNOWN = "unknown"
    UNCONFIRMED = "unconfirmed"
    NEVER_TAKEN = "never_taken"
    PROVIDER_GAVE_UP = "provider_gave_up"
    FAILED = "failed"
    BLOCKED = "blocked"


class Cause(StrEnum):
    """Why a case is open."""

    SUBMISSION_UNKNOWN = "submission_unknown"
    UNCONFIRMED = "unconfirmed"
    CONFLICTING_EVIDENCE = "conflicting_evidence"
    ID_CLASH = "id_clash"
    POSSIBLE_BOUNCE = "possible_bounce"
    UNDELIVERABLE = "undeliverable"
    NEVER_TAKEN = "never_taken"
    OVERDUE = "overdue"
    DEADLINE_MISSED = "deadline_missed"
    HANDED_OVER = "handed_over"
    MAY_HAVE_GONE = "may_have_gone"
    MAY_BE_A_REPEAT = "may_be_a_repeat"
    NOT_REACHED = "not_reached"
    REFERRED = "referred"
    HELD_BACK = "held_back"
    WITHOUT_ATTACHMENTS = "without_attachments"


AFTER_A_RESTORE = (Cause.HANDED_OVER, Cause.MAY_HAVE_GONE, Cause.MAY_BE_A_REPEAT)


class DecisionKind(StrEnum):
    """What a decision did."""

    QUEUED = "queued"
    DEFERRED = "deferred"
    CHOSE_PROVIDER = "chose_provider"
    PROBED = "probed"
    RECHECKED = "rechecked"
    ONLY_SHOWN = "only_shown"
    CANCELLED = "cancelled"
    STOPPED = "stopped"
    # For a notice that had already been stopped.
    REPLACED = "replaced"
    SENT_NO_MORE = "sent_no_more"
    SETTLED_UNPROVEN = "settled_unproven"
    OPENED_CASE = "opened_case"
    RESOLVED_CASE = "resolved_case"
    ASKED_FOR_CHECK = "asked_for_check"
    REPLAYED = "replayed"
    DID_NOT_REPLAY = "did_not_replay"
    ASSIGNED_CASE = "assigned_case"
    NOTED = "noted"
    ATTACHED_ID = "attached_id"
    SENT_COPY = "sent_copy"
    FOLLOWS = "follows"
    SUPPRESSED = "suppressed"
    DID_NOT_SUPPRESS = "did_not_suppress"
    HELD = "held"
    SEARCHED = "searched"
    RELEASED = "released"
    RECOVERED = "recovered"


class Resolution(StrEnum):
    ANSWERED_BY_EVIDENCE = "answered_by_evidence"
    SENT_AGAIN = "sent_again"
    SENT_FALLBACK = "sent_fallback"
    ADDRESS_CORRECTED = "address_corrected"
    ATTESTED_DELIVERED = "attested_delivered"
    ATTESTED_NOT_DELIVERED = "attested_not_delivered"
    TOLD_BY_LETTER = "told_by_letter"
    TOLD_BY_CALL = "told_by_call"
    CLOSED = "closed"
