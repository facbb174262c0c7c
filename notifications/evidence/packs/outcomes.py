"""What a notice's sealed rows show: what became of it on each channel, what people attested, and what is linked."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from notifications.core.enums import UNSETTLED, Channel, State
from notifications.evidence.packs.pack_data import NoticeEvidence, sealed_time
from notifications.evidence.verification.states import was_applied
from notifications.ledger.rules import duties
from notifications.ledger.rules.enums import DecisionKind, Resolution
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.timeline.labels import STOPS

# The resolutions that attest to something. Closing a case or sending again does not.
_ATTESTATIONS: dict[str, str] = {
    Resolution.ATTESTED_DELIVERED: "it arrived",
    Resolution.ATTESTED_NOT_DELIVERED: "it did not arrive",
    Resolution.TOLD_BY_LETTER: "the recipient was told by letter",
    Resolution.TOLD_BY_CALL: "the recipient was told by telephone",
}
_COPY = "This is a copy of an earlier notice"
_CORRECTION = "This has the content of an earlier notice, whose address was corrected"


class Result(StrEnum):
    """The best first."""

    DELIVERED = "Delivered"
    CONTRADICTED = "Reported as delivered, and as failed"
    ACCEPTED = "Accepted, with no report of delivery"
    UNKNOWN = "May have been sent"
    FAILED = "Not delivered"
    WAITING = "Not sent so far"
    NEVER_SENT = "Never sent"


_BEST_FIRST = tuple(Result)


@dataclass(frozen=True)
class Claim:
    """A provider's first evidence that it accepted, or delivered, an attempt."""

    attempt: Attempt
    recorded_at: datetime
    # By the provider's clock, if any of its reports gave a time.
    provider_time: datetime | None
    is_inferred: bool

    @classmethod
    def of(cls, attempt: Attempt, observations: list[dict[str, Any]]) -> "Claim | None":
        if not observations:
            return None
        given = [sealed_time(each["provider_time"]) for each in observations if each["provider_time"]]
        first = observations[0]
        return cls(attempt, sealed_time(first["at"]), min(given, default=None), first["inferred"])


@dataclass(frozen=True)
class AttemptOutcome:
    attempt: Attempt
    accepted: Claim | None
    delivered: Claim | None

    @property
    def result(self) -> Result:
        attempt = self.attempt
        if self.delivered:
            stands = attempt.state == State.DELIVERED and not attempt.in_conflict
            return Result.DELIVERED if stands else Result.CONTRADICTED
        if attempt.may_have_arrived:
            return Result.ACCEPTED if self.accepted else Result.UNKNOWN
        if attempt.sent_at:
            return Result.UNKNOWN if attempt.live else Result.FAILED
        return Result.WAITING if attempt.live else Result.NEVER_SENT


@dataclass(frozen=True)
class ChannelOutcome:
    channel: str
    # Empty once it has been erased.
    address: str
    result: Result
    # The attempt that gives the result. None if the channel was never tried.
    best: AttemptOutcome | None
    is_retrying: bool
    lacks_attachments: bool
    was_corrected: bool

    @property
    def was_sent(self) -> bool:
        return self.result not in (Result.WAITING, Result.NEVER_SENT)

    @property
    def stopped_because(self) -> str:
        return STOPS.get(self.best.attempt.reason, "") if self.best else ""


def of_attempts(evidence: NoticeEvidence) -> list[AttemptOutcome]:
    observations, found = evidence.of_kind("observation"), []
    for attempt in evidence.notice.attempts:
        own = [
            o
            for o in observations
            if o["attempt_id"] == str(attempt.id) and was_applied(attempt, o["source"], o["external_id"])
        ]
        taken = [o for o in own if o["external_id"] or o["state"] in (State.ACCEPTED, State.DELIVERED)]
        delivered = [o for o in own if o["state"] == State.DELIVERED]
        found.append(AttemptOutcome(attempt, Claim.of(attempt, taken), Claim.of(attempt, delivered)))
    return found


def of_channels(evidence: NoticeEvidence, attempts: list[AttemptOutcome]) -> list[ChannelOutcome]:
    """One for each address of the notice, the best first."""
    notice, addresses = evidence.notice, evidence.metadata.get("to", {})
    # A copy or a correction keeps the first notice's other address, and has nothing to say about it.
    channels = filter(notice.content_hash if notice.follows_id else notice.recipient_key, Channel)
    found = [_of_channel(notice, each, addresses.get(each, ""), attempts) for each in channels]
    return sorted(found, key=lambda each: _BEST_FIRST.index(each.result))


def _of_channel(notice: Notice, channel: str, address: str, attempts: list[AttemptOutcome]) -> ChannelOutcome:
    own = [each for each in attempts if each.attempt.channel == channel]
    # Of two deliveries the first counts, and of two failures the last.
    ordered = own if any(each.attempt.may_have_arrived for each in own) else own[::-1]
    best = min(ordered, key=lambda each: _BEST_FIRST.index(each.result), default=None)
    may_follow = notice.status in UNSETTLED and channel in notice.channels
    untried = Result.WAITING if may_follow else Result.NEVER_SENT
    return ChannelOutcome(
        channel,
        address,
        best.result if best else untried,
        best,
        is_retrying=any(each.attempt.live and each is not best for each in own),
        lacks_attachments=not notice.is_complete_on(channel),
        was_corrected=duties.was_corrected(notice, channel),
    )


@dataclass(frozen=True)
class Attestation:
    name: str
    at: datetime
    that: str
    # The day of a letter or a call.
    on: date | None
    note: str


def attestations(evidence: NoticeEvidence) -> list[Attestation]:
    return [
        Attestation(
            decision["actor_name"],
            sealed_time(decision["at"]),
            _ATTESTATIONS[decision["cause"]],
            date.fromisoformat(on) if (on := decision["detail"].get("on")) else None,
            evidence.notes.get(decision["note_id"], ""),
        )
        for decision in evidence.of_kind("decision")
        if decision["act"] == DecisionKind.RESOLVED_CASE and decision["cause"] in _ATTESTATIONS
    ]


def links(evidence: NoticeEvidence) -> dict[UUID, str]:
    """The other notices that this one's sealed rows name, each with how it is related."""
    replaced = evidence.notice.replaces_id
    found = {replaced: "This replaces an earlier notice"} if replaced else {}
    for decision in evidence.of_kind("decision"):
        if not (other := decision["detail"].get("linked_notice") or decision["detail"].get("by_notice")):
            continue
        if decision["act"] == DecisionKind.FOLLOWS:
            relation = _COPY if decision["cause"] == "copy" else _CORRECTION
        elif decision["act"] == DecisionKind.SENT_COPY:
            relation = "A copy was made, as another notice"
        elif decision["cause"] == Resolution.ADDRESS_CORRECTED:
            relation = "The same content was made out to a corrected address, as another notice"
        else:
            relation = "Another notice took its place"
        found.setdefault(UUID(other), relation)
    return found
