"""The timeline's sentence for each decision."""

from datetime import datetime

from notifications.core import times
from notifications.core.labels import CHANNELS, REASONS
from notifications.ledger import models
from notifications.ledger.rules.clearance import Obstacle
from notifications.ledger.rules.enums import Act, Cause, Stop, Why
from notifications.ledger.rules.rechecking import CHECK_FIRST
from notifications.ledger.rules.records import Notice
from notifications.ledger.timeline import labels, recovery_sentences, traffic_sentences


def _local(text: str) -> str:
    return times.exactly(datetime.fromisoformat(text))


def describe(notice: Notice, decision: models.Decision) -> str:
    attempt = notice.attempt(decision.attempt_id) if decision.attempt_id else None
    what = f"Attempt {attempt.number}" if attempt else "The notice"
    cause, detail, who = decision.cause, decision.detail, decision.actor_name
    if attempt and (sentence := traffic_sentences.describe(attempt, decision)):
        return sentence
    if sentence := recovery_sentences.describe(what, decision):
        return sentence
    match decision.act:
        case Act.QUEUED if attempt and attempt.why == Why.BY_PERSON:
            return f"{what} was queued with the same content."
        case Act.QUEUED if attempt and attempt.why == Why.FALLBACK_BY_PERSON:
            return f"{what} was queued with the stored content for its channel, {CHANNELS[attempt.channel]}."
        case Act.QUEUED if attempt:
            kind = (
                f"{labels.WHYS[attempt.why].lower()}, {CHANNELS[attempt.channel].replace('Email', 'email')}"
            )
            because = f"Attempt {detail['after']} {labels.SITUATIONS[cause]}"
            return f"{what} ({kind}) was queued for {_local(detail['due_at'])}. {because}."
        case Act.DEFERRED if cause == CHECK_FIRST:
            latest = _local(detail["until"])
            return f"{what} waits for a check of what was sent before it, until {latest} at the latest."
        case Act.DEFERRED if cause == Obstacle.SCHEDULED:
            return f"{what} waits until {_local(detail['due_at'])}, the time that was asked for."
        case Act.DEFERRED:
            return f"{what} waits until {_local(detail['due_at'])}, when the recipient's quiet hours end."
        case Act.CANCELLED:
            return f"{what} was not sent, because {labels.STOPS[cause]}."
        case Act.STOPPED if detail.get("erased"):
            return f"{who} erased the recipient's data, so nothing more is sent."
        case Act.REPLACED if "linked_notice" in detail:
            return (
                f"{who} issued this notice again with corrected wording, as notice {detail['linked_notice']}."
            )
        case Act.STOPPED | Act.REPLACED:
            return {
                Stop.GIVEN_UP.value: "The approved policy gave up. The outcome stays unknown; nothing more is sent.",
                Stop.SUPERSEDED.value: f"{who} replaced this notice with {detail.get('by_notice')}.",
                Stop.WITHDRAWN.value: f"{who} withdrew this notice's wording, so nothing more is sent.",
            }.get(cause, f"{who} cancelled this notice.")
        case Act.SENT_NO_MORE:
            why = (
                "there is no other channel or address"
                if cause == "no_other_channel"
                else "the policy says to stop"
            )
            return f"No fallback was sent, because {why}."
        case Act.SETTLED_UNPROVEN:
            return f"Checking ended. {what} is settled as {labels.UNPROVEN[cause]}."
        case Act.OPENED_CASE if cause == Cause.REFERRED:
            return f"{who} opened a review case without waiting for the checks to end."
        case Act.OPENED_CASE:
            return f"A review case was opened. {labels.CASES[cause].explanation}"
        case Act.RESOLVED_CASE:
            return labels.RESOLUTIONS[cause].format(who=who, **detail)
        case Act.ASSIGNED_CASE:
            return labels.ASSIGNMENTS[cause].format(who=who, **detail)
        case Act.NOTED:
            return f"{who} added a note."
        case Act.ATTACHED_ID:
            return f"{who} attached a provider id to {what.lower()}, and a lookup verified it."
        case Act.SENT_COPY:
            return f"{who} sent a copy, as notice {detail['linked_notice']}."
        case Act.FOLLOWS:
            how = "as a copy" if cause == "copy" else "to a corrected address"
            return f"It sends the stored content of notice {detail['linked_notice']} {how}."
        case Act.REPLAYED:
            return f"{what} was replayed under its idempotency key, which cannot make a second copy."
        case Act.DID_NOT_REPLAY:
            return f"{what} was not replayed, because {labels.STOPS.get(cause) or labels.HOLDS[cause]}."
        case Act.ASKED_FOR_CHECK:
            return f"{who} asked for another check."
        case Act.SUPPRESSED:
            extent = "optional notices" if detail["scope"] == "optional" else "all notices"
            return f"The recipient was suppressed for {extent} on this channel, because {REASONS[cause]}."
        case Act.DID_NOT_SUPPRESS:
            return f"The recipient was not suppressed: {labels.NOT_SUPPRESSED[cause]}."
    raise ValueError(f"no sentence for {decision.act}")
