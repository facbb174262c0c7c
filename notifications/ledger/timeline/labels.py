"""Plain words for the causes that the ledger records."""

from dataclasses import dataclass

from notifications.core.enums import Answer, EvidenceLevel
from notifications.core.labels import StatusLabel
from notifications.ledger.rules.enums import Cause, Resolution, Situation, StopReason, Told, Why


@dataclass(frozen=True)
class CaseWords:
    label: str
    explanation: str


CASES: dict[str, CaseWords] = {
    Cause.SUBMISSION_UNKNOWN: CaseWords(
        "Not confirmed",
        "The provider never confirmed that it took the message, and no check found anything certain."
        " It may have gone out all the same.",
    ),
    Cause.REFERRED: CaseWords(
        "Not confirmed, reviewed early",
        "The provider has not confirmed that it took the message, and a person chose not to wait for the checks."
        " It may have gone out all the same.",
    ),
    Cause.UNCONFIRMED: CaseWords(
        "No delivery report", "The provider took the message, and has reported neither delivery nor failure."
    ),
    Cause.CONFLICTING_EVIDENCE: CaseWords(
        "Conflicting evidence",
        "The provider reported both delivery and failure, so nothing is resent automatically.",
    ),
    Cause.ID_CLASH: CaseWords(
        "Provider id clash",
        "The provider gave one id for two attempts, or two ids for one. Its records need a look.",
    ),
    Cause.POSSIBLE_BOUNCE: CaseWords(
        "Possible bounce",
        "The provider reported a bounce that names only the address. It may be of this mail, or of another that"
        " the same account sent, so it failed nothing and suppressed nobody. The provider's records need a look.",
    ),
    Cause.UNDELIVERABLE: CaseWords(
        "Legal notice not delivered",
        "This legal notice could not be delivered, so the recipient has not been told.",
    ),
    Cause.NEVER_TAKEN: CaseWords(
        "Never taken", "No provider took the message, and no retry or fallback is left."
    ),
    Cause.OVERDUE: CaseWords("A day behind", "Sending or checking has been owed for more than 24 hours."),
    Cause.DEADLINE_MISSED: CaseWords(
        "Deadline missed", "There was no proof of delivery by the template's deadline."
    ),
    Cause.HANDED_OVER: CaseWords(
        "Left before the restore",
        "The data folder shows that this notice, or a mailing of this template to this recipient, was handed to a"
        " provider in the time that the database lost. What came of it is not known. Sending it is likely to give"
        " a second copy.",
    ),
    Cause.MAY_HAVE_GONE: CaseWords(
        "May have gone out",
        "The database went back to a time when this notice was unsettled. No search found it for certain,"
        " but it may have been sent in the time that was lost.",
    ),
    Cause.MAY_BE_A_REPEAT: CaseWords(
        "May be a repeat",
        "It was accepted after the database went back, so its key may have been used in the time that was lost."
        " No search found it for certain. If its caller made the request only once, it has not been sent.",
    ),
    Cause.HELD_BACK: CaseWords(
        "Legal notice held back",
        "Its wording was withdrawn, and nothing shows that the recipient was told. If the withdrawal's page lists"
        " it as held back, compliance can issue it again, which closes this case. Once a person settles the case,"
        " it is not issued again.",
    ),
    Cause.WITHOUT_ATTACHMENTS: CaseWords(
        "Attachments not delivered",
        "This legal notice went as a text message, which cannot carry its attachments. Nothing shows that the"
        " recipient has them.",
    ),
    Cause.NOT_REACHED: CaseWords(
        "Not reached by a mailing", "The mailing did not reach this recipient, and a person followed it up."
    ),
}

TOLD: dict[str, StatusLabel] = {
    Told.DELIVERED: StatusLabel("Told", "good", "A provider reported delivery."),
    Told.ATTESTED: StatusLabel(
        "Told, on a person's word", "info", "A person recorded a letter, a call or a delivery."
    ),
    Told.ACCEPTED: StatusLabel(
        "Sent, no proof", "neutral", "A provider took it, and has reported no delivery."
    ),
    Told.UNKNOWN: StatusLabel("Not known", "warn", "Something may have reached them, and nothing proves it."),
    Told.INCOMPLETE: StatusLabel(
        "Not told in full", "bad", "Only a text message went, without the attachments."
    ),
    Told.NO: StatusLabel("Not told", "neutral", "Nothing has reached them."),
}
TOLD_BY_ANOTHER = StatusLabel(
    "Told by a linked notice", "good", "A provider reported the delivery of a linked notice."
)

WHYS: dict[str, str] = {
    Why.FIRST: "First attempt",
    Why.RETRY: "Retry",
    Why.RETRY_AFTER_ACCOUNT_REFUSAL: "Uncounted retry",
    Why.RETRY_DURING_PAUSE: "Uncounted retry",
    Why.RETRY_AFTER_PROVIDER_GAVE_UP: "Retry",
    Why.RESEND: "Resend by policy",
    Why.FALLBACK: "Fallback",
    Why.RECOVERED: "Found after a restore",
    Why.BY_PERSON: "Sent again by a person",
    Why.FALLBACK_BY_PERSON: "Fallback sent by a person",
}

_THEIR_WORD = "This is their word, not the provider's evidence."
# Filled in with `who` and the decision's detail.
RESOLUTIONS: dict[str, str] = {
    Resolution.ANSWERED_BY_EVIDENCE: "Later events answered the review case, which closed by itself.",
    Resolution.SENT_AGAIN: "{who} chose to send it again, accepting that it may arrive twice.",
    Resolution.SENT_FALLBACK: "{who} chose to send the fallback, accepting that both may arrive.",
    Resolution.ADDRESS_CORRECTED: "{who} sent the same content to a corrected address, as notice {linked_notice}.",
    Resolution.ATTESTED_DELIVERED: "{who} attested that it was delivered. " + _THEIR_WORD,
    Resolution.ATTESTED_NOT_DELIVERED: "{who} attested that it was not delivered. " + _THEIR_WORD,
    Resolution.TOLD_BY_LETTER: "{who} recorded that a letter was sent to the recipient on {on}. "
    + _THEIR_WORD,
    Resolution.TOLD_BY_CALL: "{who} recorded that the recipient was told in a call on {on}. " + _THEIR_WORD,
    Resolution.CLOSED: "{who} closed the case. This is their decision, not the provider's evidence.",
}

ASSIGNMENTS = {
    "taken": "{who} took the case.",
    "assigned": "{who} assigned the case to {to}.",
    "released": "{who} put the case back in the queue, with no owner.",
}

SITUATIONS: dict[str, str] = {
    Situation.UNKNOWN: "stayed unconfirmed, and the approved policy accepts the risk of a duplicate",
    Situation.UNCONFIRMED: "got no delivery report, and the approved policy accepts the risk of a duplicate",
    Situation.NEVER_TAKEN: "was certainly not taken, so this cannot duplicate it",
    Situation.PROVIDER_GAVE_UP: "was given up on by the provider",
    Situation.FAILED: "failed for good",
    Situation.BLOCKED: "could not be sent",
}

STOPS: dict[str, str] = {
    StopReason.SUPPRESSED: "the recipient is suppressed on this channel",
    StopReason.NOT_ALLOWED: "the recipient is not on this test instance's allow-list",
    StopReason.EXPIRED: "the notice had expired",
    StopReason.WITHDRAWN: "its wording was withdrawn",
    StopReason.SUPERSEDED: "it was no longer needed",
    StopReason.LOST: "it may have gone out before a restore",
    StopReason.BY_REQUEST: "it was cancelled on request",
    StopReason.COPY_CANCELLED: "this copy was cancelled",
    StopReason.CLOSED: "a person had closed the notice",
    StopReason.GIVEN_UP: "the policy had given up",
}

WAITS: dict[str, str] = {
    "scheduled": "the time that was asked for had not come",
    "quiet_hours": "of quiet hours",
    "altered": "its wording was not as approved",
    "paused": "sending was paused",
    "restored": "a restore has lost what may have followed it",
}

NO_ANSWERS: dict[str, str] = {
    Answer.TIMED_OUT: "did not answer in time",
    Answer.DROPPED: "dropped the connection before it answered",
    Answer.ERROR: "answered with an error",
    Answer.UNREACHABLE: "could not be reached",
    Answer.THROTTLED: "asked us to slow down",
    Answer.ACCOUNT_REFUSED: "refused our account",
}

UNPROVEN: dict[str, str] = {
    EvidenceLevel.DELIVERY: "accepted, with no delivery report",
    EvidenceLevel.BOUNCES: "accepted, no bounce",
    EvidenceLevel.NONE: "accepted, bounces not monitored",
}

NOT_SUPPRESSED: dict[str, str] = {
    "weak_code": "this code is also given for good numbers, so it must recur on another notice first",
    "lifted_since": "the evidence is older than a person's decision to lift the suppression",
}
