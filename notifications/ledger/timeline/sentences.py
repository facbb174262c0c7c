"""The timeline's sentence for each decision, observation and pause."""

from datetime import datetime

from django.utils.text import get_text_list

from notifications.core import times
from notifications.core.enums import Answer, Reason, Source, State
from notifications.core.labels import CHANNELS, REASONS
from notifications.ledger import models
from notifications.ledger.auto_suppression import SUPPRESSION
from notifications.ledger.findings import DKIM_SIGNED, UNVERIFIED
from notifications.ledger.routing.models import SendingPause
from notifications.ledger.rules import duties, health, states
from notifications.ledger.rules.clearance import Obstacle
from notifications.ledger.rules.enums import Cause, DecisionKind, Situation, StopReason, Why
from notifications.ledger.rules.health import LEASE_LAPSED
from notifications.ledger.rules.recheck import CHECK_FIRST
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.rules.routing import ChoiceReason
from notifications.ledger.timeline import labels
from notifications.providers.mail import ADDS_FOOTER, BOUNCE_WITHOUT_CAUSE, TOO_LARGE

SHOWN: dict[str, str] = {
    Why.RETRY: "Retry",
    Why.RETRY_AFTER_PROVIDER_GAVE_UP: "Retry",
    Why.RESEND: "Resend",
    Why.FALLBACK: "Fallback",
    SUPPRESSION: "Suppression",
}
_BECAUSE: dict[str, str] = {
    **REASONS,
    Situation.UNKNOWN: "the submission stayed unconfirmed",
    Situation.UNCONFIRMED: "no delivery report came",
    Situation.NEVER_TAKEN: "the provider did not take the message",
    Situation.PROVIDER_GAVE_UP: "the provider gave up on the message",
    Situation.FAILED: "the message failed for good",
}
_CHOICE_REASONS: dict[str, str] = {
    ChoiceReason.ROUTED: "an admin routed this template to it",
    ChoiceReason.STAYED: "an earlier attempt may be with it, and an unknown never moves to another provider",
    ChoiceReason.PAUSED: "“{}” was paused. It had certainly not been sent there",
    ChoiceReason.NOT_TAKEN: "“{}” certainly did not take the attempt before",
}


def describe_pause(pause: SendingPause) -> str:
    if pause.cause == SendingPause.Cause.ACCOUNT_REFUSED:
        return f"“{pause.name}” was paused automatically when it refused our account."
    if pause.cause == SendingPause.Cause.ADDS_FOOTER:
        return (
            f"“{pause.name}” was paused automatically, since it would add a footer to the approved wording."
        )
    if pause.cause == SendingPause.Cause.FAILING:
        run = f"{health.FAILURES_TO_PAUSE} failures or unknowns in a row"
        return f"“{pause.name}” was paused automatically after {run}."
    return f"{pause.by} paused the {'provider' if pause.provider else 'template'} “{pause.name}”."


def describe_resumption(pause: SendingPause) -> str:
    if pause.ended_by:
        return f"{pause.ended_by} resumed “{pause.name}”."
    return f"“{pause.name}” answered a probe, which ended its automatic pause."


def shown_because(decision: models.Decision) -> str:
    return _BECAUSE[decision.detail["because"]]


def _describe_routing(attempt: Attempt, decision: models.Decision) -> str:
    """The sentence for a decision about routing, or nothing for another."""
    what = f"Attempt {attempt.number}"
    match decision.act:
        case DecisionKind.CHOSE_PROVIDER:
            reason = _CHOICE_REASONS[decision.cause].format(decision.detail["instead_of"])
            return f"{what} went through “{attempt.provider}” because {reason}."
        case DecisionKind.PROBED:
            return f"{what} was the probe that tested whether “{attempt.provider}” works again."
        case DecisionKind.RECHECKED:
            return f"“{attempt.provider}” resumed, so {what.lower()} is checked again at once."
        case DecisionKind.ONLY_SHOWN:
            since = f"“{attempt.provider}” is in"
            if not decision.detail["observing"]:
                since = f"{what.lower()} was sent before “{attempt.provider}” left"
            return (
                f"A {SHOWN[decision.cause].lower()} would have followed, because {shown_because(decision)}."
                f" It is only shown, since {since} observation mode."
            )
    return ""


_SEARCHES = {
    "not_found": "{} showed no record of its next attempts, which does not prove that none was sent.",
    "lookalike": "{} has a message with the same recipient and text, which may be another notice's.",
    "no_answer": "{} did not answer.",
    "no_search": "{} cannot be searched.",
}


def _describe_recovery(what: str, decision: models.Decision) -> str:
    """The sentence for a decision that follows a restore, or nothing for another."""
    match decision.act:
        case DecisionKind.HELD:
            return (
                f"{what} was held, because the database went back and it may have gone out in the lost time."
            )
        case DecisionKind.SEARCHED:
            results = [
                sentence.format(get_text_list([f"“{name}”" for name in decision.detail[result]], "and"))
                for result, sentence in _SEARCHES.items()
                if decision.detail[result]
            ]
            return " ".join(["The search for what a restore lost has ended.", *results])
        case DecisionKind.RELEASED:
            return f"{what} is no longer held."
        case DecisionKind.RECOVERED:
            return (
                f"{what} turned out to have been sent in the time that a restore lost."
                " When it was handed over is an estimate."
            )
        case DecisionKind.CANCELLED if decision.cause == StopReason.LOST:
            return f"{what} will not be sent from here. A restore has lost whether it was sent before."
    return ""


def _local(text: str) -> str:
    return times.format_exact_time(datetime.fromisoformat(text))


def describe_decision(notice: Notice, decision: models.Decision) -> str:
    attempt = notice.attempt(decision.attempt_id) if decision.attempt_id else None
    what = f"Attempt {attempt.number}" if attempt else "The notice"
    cause, detail, who = decision.cause, decision.detail, decision.actor_name
    if attempt and (sentence := _describe_routing(attempt, decision)):
        return sentence
    if sentence := _describe_recovery(what, decision):
        return sentence
    match decision.act:
        case DecisionKind.QUEUED if attempt and attempt.why == Why.BY_PERSON:
            return f"{what} was queued with the same content."
        case DecisionKind.QUEUED if attempt and attempt.why == Why.FALLBACK_BY_PERSON:
            return f"{what} was queued with the stored content for its channel, {CHANNELS[attempt.channel]}."
        case DecisionKind.QUEUED if attempt:
            kind = (
                f"{labels.WHYS[attempt.why].lower()}, {CHANNELS[attempt.channel].replace('Email', 'email')}"
            )
            because = f"Attempt {detail['after']} {labels.SITUATIONS[cause]}"
            return f"{what} ({kind}) was queued for {_local(detail['due_at'])}. {because}."
        case DecisionKind.DEFERRED if cause == CHECK_FIRST:
            latest = _local(detail["until"])
            return f"{what} waits for a check of what was sent before it, until {latest} at the latest."
        case DecisionKind.DEFERRED if cause == Obstacle.SCHEDULED:
            return f"{what} waits until {_local(detail['due_at'])}, the time that was asked for."
        case DecisionKind.DEFERRED:
            return f"{what} waits until {_local(detail['due_at'])}, when the recipient's quiet hours end."
        case DecisionKind.CANCELLED:
            return f"{what} was not sent, because {labels.STOPS[cause]}."
        case DecisionKind.STOPPED if detail.get("erased"):
            return f"{who} erased the recipient's data, so nothing more is sent."
        case DecisionKind.REPLACED if "linked_notice" in detail:
            return (
                f"{who} issued this notice again with corrected wording, as notice {detail['linked_notice']}."
            )
        case DecisionKind.STOPPED | DecisionKind.REPLACED:
            return {
                StopReason.GIVEN_UP.value: (
                    "The approved policy gave up. The outcome stays unknown; nothing more is sent."
                ),
                StopReason.SUPERSEDED.value: f"{who} replaced this notice with {detail.get('by_notice')}.",
                StopReason.WITHDRAWN.value: f"{who} withdrew this notice's wording, so nothing more is sent.",
            }.get(cause, f"{who} cancelled this notice.")
        case DecisionKind.SENT_NO_MORE:
            why = (
                "there is no other channel or address"
                if cause == "no_other_channel"
                else "the policy says to stop"
            )
            return f"No fallback was sent, because {why}."
        case DecisionKind.SETTLED_UNPROVEN:
            return f"Checking ended. {what} is settled as {labels.UNPROVEN[cause]}."
        case DecisionKind.OPENED_CASE if cause == Cause.REFERRED:
            return f"{who} opened a review case without waiting for the checks to end."
        case DecisionKind.OPENED_CASE:
            return f"A review case was opened. {labels.CASES[cause].explanation}"
        case DecisionKind.RESOLVED_CASE:
            return labels.RESOLUTIONS[cause].format(who=who, **detail)
        case DecisionKind.ASSIGNED_CASE:
            return labels.ASSIGNMENTS[cause].format(who=who, **detail)
        case DecisionKind.NOTED:
            return f"{who} added a note."
        case DecisionKind.ATTACHED_ID:
            return f"{who} attached a provider id to {what.lower()}, and a lookup verified it."
        case DecisionKind.SENT_COPY:
            return f"{who} sent a copy, as notice {detail['linked_notice']}."
        case DecisionKind.FOLLOWS:
            how = "as a copy" if cause == "copy" else "to a corrected address"
            return f"It sends the stored content of notice {detail['linked_notice']} {how}."
        case DecisionKind.REPLAYED:
            return f"{what} was replayed under its idempotency key, which cannot make a second copy."
        case DecisionKind.DID_NOT_REPLAY:
            return f"{what} was not replayed, because {labels.STOPS.get(cause) or labels.WAITS[cause]}."
        case DecisionKind.ASKED_FOR_CHECK:
            return f"{who} asked for another check."
        case DecisionKind.SUPPRESSED:
            extent = "optional notices" if detail["scope"] == "optional" else "all notices"
            return f"The recipient was suppressed for {extent} on this channel, because {REASONS[cause]}."
        case DecisionKind.DID_NOT_SUPPRESS:
            return f"The recipient was not suppressed: {labels.NOT_SUPPRESSED[cause]}."
    raise ValueError(f"no sentence for {decision.act}")


def _describe_special_source(attempt: Attempt, observation: models.Observation) -> str:
    """The sentence for a bounce, a replay or another special kind of evidence, or nothing for the usual kinds."""
    who, what = f"“{attempt.provider}”", f"attempt {attempt.number}"
    match observation.source:
        case Source.SYSTEM if observation.status == DKIM_SIGNED:
            return f"We signed {what} with DKIM. A signature says nothing about delivery."
        case _ if observation.inferred and not observation.external_id:
            why = f": {REASONS[observation.reason]}" if observation.reason else ""
            return (
                f"{who} reported a bounce that names only the address{why}."
                f" It may be of {what} or of another mail, so it changes no state."
            )
        case Source.WEBHOOK if observation.code == UNVERIFIED:
            return (
                f"A webhook reported a problem with {what}. {who} does not sign these, so it was looked up."
            )
        case Source.SEND_REPLY if observation.code == TOO_LARGE:
            return f"{what} did not go, because the email and its attachments are larger than {who} takes."
        case Source.SEND_REPLY if observation.code == ADDS_FOOTER:
            return (
                f"{what} did not go, because {who} would add a footer to the approved wording."
                " The check-up says what to change."
            )
        case _ if observation.code == BOUNCE_WITHOUT_CAUSE:
            effect = (
                "With no delivery on record, it counts as a failure."
                if observation.state
                else "It changes nothing."
            )
            return (
                f"{who} lists {what} as bounced with no cause, which may be an out-of-office reply. {effect}"
            )
        case Source.UNSUBSCRIBE:
            return f"The recipient used the unsubscribe link in {what}."
        case Source.REPLAY if observation.state:
            return f"{who} answered the replay with its id for {what}."
        case Source.REPLAY:
            return f"{who} gave no id for the replay of {what}. That says nothing about the first request."
        case Source.MAIL:
            return _returned_mail(what, observation)
    return ""


def _returned_mail(what: str, observation: models.Observation) -> str:
    if observation.state == State.DELIVERED:
        return f"A mail server reported that {what} was delivered."
    if observation.state == State.ACCEPTED:
        return f"A mail server reported that it had taken {what}" + (
            " and is still trying." if observation.reason else "."
        )
    if observation.state:
        return f"A bounce came back for {what}: {REASONS[observation.reason]}."
    if observation.reason:
        return f"A report on {what} says that {REASONS[observation.reason]}."
    return f"A mail that is not a bounce came back for {what}. It changes nothing."


def _sent_again(notice: Notice, attempt: Attempt, before: datetime) -> bool:
    others = (each for member in duties.members(notice) for each in member.attempts if each is not attempt)
    return any(
        each.sent_at and each.sent_at <= before and each.created_at > attempt.created_at for each in others
    )


def describe_observation(
    notice: Notice, attempt: Attempt, observation: models.Observation, reached: int
) -> str:
    """`reached` is the bit of the highest state that the attempt had come to before it."""
    who, what = "the provider", f"attempt {attempt.number}"
    no_answer, reason = (
        labels.NO_ANSWERS.get(observation.answer),
        REASONS.get(observation.reason, REASONS[Reason.UNKNOWN]),
    )
    was_unknown = reached == states.BIT[State.SUBMISSION_UNKNOWN]
    found = ""
    if observation.source == Source.SEARCH and observation.external_id:
        how = "inferred from its recipient, text and time" if observation.inferred else "by our reference"
        found = f"Found {what} in {who}'s records, {how}. "
    if sentence := _describe_special_source(attempt, observation):
        return sentence
    match observation.state:
        case State.SUBMISSION_UNKNOWN if observation.code == LEASE_LAPSED:
            return (
                f"The worker stopped before it recorded a reply, so it is unknown whether {who} has {what}."
            )
        case State.SUBMISSION_UNKNOWN:
            return f"{who} {no_answer or 'gave no clear answer'}, so it is unknown whether it has {what}."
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
            return f"{who} {no_answer or 'declined for now'}, and did not take {what}."
        case State.TRANSIENT_FAILURE:
            return f"{found}{who} gave up on {what}: {reason}."
        case State.PERMANENT_FAILURE:
            verb = "refused" if observation.source == Source.SEND_REPLY else "could not deliver"
            return f"{found}{who} {verb} {what}: {reason}."
    if observation.answer == Answer.EMPTY:
        return f"{who} showed no record of {what}. That does not prove that it was not sent."
    if observation.answer == Answer.AMBIGUOUS:
        return f"{who}'s records hold a match that may belong to another attempt, so it was not counted."
    if no_answer:
        return f"A check failed because {who} {no_answer}. That says nothing about the message."
    if observation.reason:
        return f"{who} reported that {reason}."
    return f"{found}{who} reported something about {what} that changes no state."
