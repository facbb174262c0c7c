"""The timeline's sentence for each piece of evidence."""

from datetime import datetime

from notifications.core.enums import Answer, Reason, Source, State
from notifications.core.labels import REASONS
from notifications.ledger import models
from notifications.ledger.rules import duties, states
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.sending.alarms import LEASE_LAPSED
from notifications.ledger.timeline import labels, source_sentences


def _sent_again(notice: Notice, attempt: Attempt, before: datetime) -> bool:
    others = (each for member in duties.members(notice) for each in member.attempts if each is not attempt)
    return any(
        each.sent_at and each.sent_at <= before and each.created_at > attempt.created_at for each in others
    )


def describe(notice: Notice, attempt: Attempt, observation: models.Observation, reached: int) -> str:
    """`reached` is the bit of the highest state that the attempt had come to before it."""
    who, what = "the provider", f"attempt {attempt.number}"
    silence, reason = (
        labels.SILENCES.get(observation.answer),
        REASONS.get(observation.reason, REASONS[Reason.UNKNOWN]),
    )
    was_unknown = reached == states.BIT[State.SUBMISSION_UNKNOWN]
    found = ""
    if observation.source == Source.SEARCH and observation.external_id:
        how = "inferred from its recipient, text and time" if observation.inferred else "by our reference"
        found = f"Found {what} in {who}'s records, {how}. "
    if sentence := source_sentences.describe(attempt, observation):
        return sentence
    match observation.state:
        case State.SUBMISSION_UNKNOWN if observation.code == LEASE_LAPSED:
            return (
                f"The worker stopped before it recorded a reply, so it is unknown whether {who} has {what}."
            )
        case State.SUBMISSION_UNKNOWN:
            return f"{who} {silence or 'gave no clear answer'}, so it is unknown whether it has {what}."
        case State.ACCEPTED if found:
            again = _sent_again(notice, attempt, observation.at)
            return found + ("It had already been sent again." if again else "It was not sent again.")
        case State.ACCEPTED if observation.source == Source.SEND_REPLY:
            return f"{who} accepted {what}" + (", in a reply that came late." if was_unknown else ".")
        case State.ACCEPTED:
            return f"{who} has {what} and reports no outcome yet."
        case State.DELIVERED:
            return f"{found}{who} reported that {what} was delivered."
        case State.TRANSIENT_FAILURE if observation.source == Source.SEND_REPLY:
            return f"{who} {silence or 'declined for now'}, and did not take {what}."
        case State.TRANSIENT_FAILURE:
            return f"{found}{who} gave up on {what}: {reason}."
        case State.PERMANENT_FAILURE:
            verb = "refused" if observation.source == Source.SEND_REPLY else "could not deliver"
            return f"{found}{who} {verb} {what}: {reason}."
    if observation.answer == Answer.EMPTY:
        return f"{who} showed no record of {what}. That does not prove that it was not sent."
    if observation.answer == Answer.AMBIGUOUS:
        return f"{who}'s records hold a match that may belong to another attempt, so it was not counted."
    if silence:
        return f"A check failed because {who} {silence}. That says nothing about the message."
    if observation.reason:
        return f"{who} reported that {reason}."
    return f"{found}{who} reported something about {what} that changes no state."
