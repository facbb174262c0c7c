"""The outcomes that every adapter maps its provider's statuses and codes to."""

import re
from datetime import datetime
from typing import NamedTuple

from notifications.core.enums import Answer, Reason, State
from notifications.providers.base import Report
from notifications.providers.classifier import classify


class Outcome(NamedTuple):
    """What a status or code means. The fields are those of `Report`."""

    state: State | None = None
    reason: Reason | None = None
    weak: bool = False
    answer: Answer = Answer.GIVEN
    vague: bool = False

    def report(
        self,
        external_id: str = "",
        status: str = "",
        code: str = "",
        time: datetime | None = None,
        raw: bytes = b"",
    ) -> Report:
        return Report(
            self.answer,
            self.state,
            self.reason,
            external_id,
            time,
            status,
            code,
            self.weak,
            self.vague,
            raw=raw,
        )

    def checked_against(self, diagnostic: str) -> "Outcome":
        """Let the receiving server's words overrule a failure's code.

        They can always clear an address, but blame one only where the code named no cause.
        """
        if self not in (INVALID, WEAK_INVALID, GAVE_UP, UNEXPLAINED) or not diagnostic:
            return self
        reason = classify(diagnostic)
        if reason is Reason.INVALID_RECIPIENT:
            return INVALID if self == UNEXPLAINED else self
        return _BY_REASON.get(reason, self)


NO_CHANGE = Outcome()
ACCEPTED = Outcome(State.ACCEPTED)
DEFERRED = Outcome(State.ACCEPTED, Reason.TEMPORARY)
DELIVERED = Outcome(State.DELIVERED)
COMPLAINED = Outcome(None, Reason.COMPLAINT)
UNSUBSCRIBED = Outcome(None, Reason.OPT_OUT)

GAVE_UP = Outcome(State.TRANSIENT_FAILURE, Reason.TEMPORARY)
MAILBOX_FULL = Outcome(State.TRANSIENT_FAILURE, Reason.MAILBOX_FULL)
INVALID = Outcome(State.PERMANENT_FAILURE, Reason.INVALID_RECIPIENT)
WEAK_INVALID = INVALID._replace(weak=True)
OPTED_OUT = Outcome(State.PERMANENT_FAILURE, Reason.OPT_OUT)
BLOCKED = Outcome(State.PERMANENT_FAILURE, Reason.POLICY_BLOCK)
SENDER_FAULT = Outcome(State.PERMANENT_FAILURE, Reason.SENDER_FAULT)
ON_PROVIDER_LIST = Outcome(State.PERMANENT_FAILURE, Reason.PROVIDER_SUPPRESSED)
UNEXPLAINED = Outcome(State.PERMANENT_FAILURE, Reason.UNKNOWN)
VAGUE_FAILURE = UNEXPLAINED._replace(vague=True)

# Sends that were certainly not taken.
UNREACHABLE = GAVE_UP._replace(answer=Answer.UNREACHABLE)
THROTTLED = GAVE_UP._replace(answer=Answer.THROTTLED)
ACCOUNT_REFUSED = Outcome(State.TRANSIENT_FAILURE, Reason.SENDER_FAULT, answer=Answer.ACCOUNT_REFUSED)
# Our own fault, which another try may not meet. It pauses nothing.
PASSING_SENDER_FAULT = ACCOUNT_REFUSED._replace(answer=Answer.GIVEN)

# Sends that may have been.
DROPPED = Outcome(State.SUBMISSION_UNKNOWN, answer=Answer.DROPPED)
UNREADABLE = Outcome(State.SUBMISSION_UNKNOWN, answer=Answer.ERROR)

_BY_REASON = {each.reason: each for each in (GAVE_UP, MAILBOX_FULL, BLOCKED, SENDER_FAULT, ON_PROVIDER_LIST)}


def after_acceptance(outcome: Outcome) -> Outcome:
    """What a refusal's code means when it is reported for a message that the provider had accepted."""
    return SENDER_FAULT if outcome == ACCOUNT_REFUSED else outcome._replace(answer=Answer.GIVEN)


_PERIOD = r"(?:hourly|daily|weekly|monthly|24.hours?)"
_QUOTA = re.compile(
    rf"\b{_PERIOD} (?:[\w()]{{1,12}} ){{0,3}}(?:limit|quota)"
    r"|\b(?:messages|e?-?mails|recipients) (?:per|/|an?) (?:hour|day|month)\b"
    r"|\b(?:credits|sending quota) (?:is |has been )?exceeded",
    re.IGNORECASE,
)
_MAX_CHARACTERS = 2000


def is_quota_used_up(words: str) -> bool:
    """Providers give a used-up quota and a throttle the same code, and differ only in their words.

    A throttle passes in seconds. A quota refuses the account for hours, so another provider should take over.
    """
    return bool(_QUOTA.search(words[:_MAX_CHARACTERS]))
