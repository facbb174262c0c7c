"""A notice's history, one plain sentence for each event."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.utils.text import capfirst

from notifications.console import times
from notifications.console.words import CHANNELS, REASONS, STATES
from notifications.content import catalogue
from notifications.foundation.terms import Answer, Reason, Source, State
from notifications.ledger import models
from notifications.ledger.rules import states
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.rules.terms import Act, Cause, Stop, Why
from notifications.ledger.sending.alarms import LEASE_LAPSED
from notifications.ledger.story import recovery_sentences, source_sentences, traffic_sentences, words
from notifications.vault.lockers import read_ciphertexts


@dataclass
class Event:
    at: datetime
    sentence: str
    tone: str = "neutral"
    # The state that this event raised its attempt to.
    state: str = ""
    source: str = ""
    note: str = ""
    raw: list[str] = field(default_factory=list)
    repeats: int = 1
    last_at: datetime | None = None
    linked_notice: str = ""


_SOURCES = {
    Source.SEND_REPLY: "Reply to our request",
    Source.POLL: "Lookup",
    Source.SEARCH: "Search of the provider's records",
    Source.WEBHOOK: "Webhook",
    Source.MAIL: "Returned mail",
    Source.FEED: "The provider's feed",
    Source.REPLAY: "Reply to a replay",
    Source.UNSUBSCRIBE: "Unsubscribe link",
    Source.SYSTEM: "Notice Ledger",
}


def build(notice: Notice, *, with_raw: bool) -> list[Event]:
    return build_all([notice], with_raw=with_raw)[notice.id]


def build_all(notices: Sequence[Notice], *, with_raw: bool) -> dict[UUID, list[Event]]:
    if not notices:
        return {}
    observations: dict[UUID, list[models.Observation]] = {notice.id: [] for notice in notices}
    decisions: dict[UUID, list[models.Decision]] = {notice.id: [] for notice in notices}
    wanted = []
    for observation in models.Observation.objects.filter(notice_id__in=observations).order_by("id"):
        observations[observation.notice_id].append(observation)
        wanted.append(observation.id if with_raw and observation.raw_hash else None)
    for decision in models.Decision.objects.filter(notice_id__in=decisions).order_by("id"):
        decisions[decision.notice_id].append(decision)
        wanted.append(decision.note_id)
    waits = traffic_sentences.waits(notices, decisions)
    wanted += (note_id for own in waits.values() for _, _, note_id in own)
    plain = read_ciphertexts(set(filter(None, wanted)))
    texts = {key: text.decode(errors="replace") for key, text in plain.items()}
    return {n.id: _events(n, observations[n.id], decisions[n.id], waits[n.id], texts) for n in notices}


def _events(
    notice: Notice,
    observations: list[models.Observation],
    decisions: list[models.Decision],
    waits: list[traffic_sentences.Wait],
    texts: dict[UUID, str],
) -> list[Event]:
    revision = catalogue.compiled(notice.revision_id).label
    # At one moment, evidence comes before the decisions that it leads to.
    ranked = [
        (
            0,
            Event(
                notice.created_at,
                f"{notice.actor_name} asked for this notice. It was rendered from {revision}.",
            ),
        ),
        *(
            (1, event)
            for attempt in notice.attempts
            for event in _attempt_events(attempt, observations, texts)
        ),
        *((2, event) for decision in decisions if (event := _decision_event(notice, decision, texts))),
        *(
            (3, Event(at, sentence, "warn", note=texts.get(key, "") if key else ""))
            for at, sentence, key in waits
        ),
    ]
    return _grouped([event for _, event in sorted(ranked, key=lambda pair: (pair[1].at, pair[0]))])


def _grouped(events: list[Event]) -> list[Event]:
    grouped: list[Event] = []
    for event in events:
        if grouped and (grouped[-1].sentence, grouped[-1].note) == (event.sentence, event.note):
            grouped[-1].repeats += event.at != (grouped[-1].last_at or grouped[-1].at)
            grouped[-1].last_at = event.at
            grouped[-1].raw += event.raw
        else:
            grouped.append(event)
    return grouped


def _attempt_events(
    attempt: Attempt, observations: list[models.Observation], raw: dict[UUID, str]
) -> Iterator[Event]:
    if attempt.sent_at is None:
        return
    channel = "an email" if attempt.channel == "email" else "an SMS"
    yield Event(
        attempt.sent_at,
        f"Attempt {attempt.number} was handed to the provider “{attempt.provider}” as {channel}.",
        "info",
    )
    reached = states.BIT[State.SENDING]
    for observation in (o for o in observations if o.attempt_id == attempt.id):
        bit = states.BIT.get(observation.state, 0)
        sentence = ". ".join(map(capfirst, _evidence_sentence(attempt, observation, reached).split(". ")))
        if bit and bit < reached:
            sentence += " This changed nothing, since stronger evidence had already come."
        rose = reached < bit <= states.BIT[attempt.state]
        codes = ", ".join(filter(None, (observation.status, observation.code)))
        yield Event(
            observation.at,
            sentence,
            STATES[observation.state].tone if rose else "neutral",
            observation.state if rose else "",
            _SOURCES[Source(observation.source)] + (f" ({codes})" if codes else ""),
            raw=[raw[observation.id]] if observation.id in raw else [],
        )
        reached = bit if rose else reached


def _evidence_sentence(attempt: Attempt, observation: models.Observation, reached: int) -> str:
    who, what = "the provider", f"attempt {attempt.number}"
    silence, reason = (
        words.SILENCES.get(observation.answer),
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
            return found + "It was not sent again."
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


def _local(text: str) -> str:
    return times.exactly(datetime.fromisoformat(text))


def _decision_event(notice: Notice, decision: models.Decision, notes: dict[UUID, str]) -> Event | None:
    sentence = _decision_sentence(notice, decision)
    tone = {Act.OPENED_CASE.value: "review", Act.SUPPRESSED.value: "warn"}.get(decision.act, "neutral")
    note = notes.get(decision.note_id, "") if decision.note_id else ""
    linked = decision.detail.get("linked_notice") or decision.detail.get("by_notice", "")
    return Event(decision.at, sentence, tone, note=note, linked_notice=linked) if sentence else None


def _decision_sentence(notice: Notice, decision: models.Decision) -> str:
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
            kind = f"{words.WHYS[attempt.why].lower()}, {CHANNELS[attempt.channel].replace('Email', 'email')}"
            because = f"Attempt {detail['after']} {words.SITUATIONS[cause]}"
            return f"{what} ({kind}) was queued for {_local(detail['due_at'])}. {because}."
        case Act.DEFERRED:
            return f"{what} waits until {_local(detail['due_at'])}, when the recipient's quiet hours end."
        case Act.CANCELLED:
            return f"{what} was not sent, because {words.STOPS[cause]}."
        case Act.STOPPED if detail.get("erased"):
            return f"{who} erased the recipient's data, so nothing more is sent."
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
            return f"Checking ended. {what} is settled as {words.UNPROVEN[cause]}."
        case Act.OPENED_CASE if cause == Cause.REFERRED:
            return f"{who} opened a review case without waiting for the checks to end."
        case Act.OPENED_CASE:
            return f"A review case was opened. {words.CASES[cause].explanation}"
        case Act.RESOLVED_CASE:
            return words.RESOLUTIONS[cause].format(who=who, **detail)
        case Act.ASSIGNED_CASE:
            return words.ASSIGNMENTS[cause].format(who=who, **detail)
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
            return f"{what} was not replayed, because {words.STOPS.get(cause) or words.HOLDS[cause]}."
        case Act.ASKED_FOR_CHECK:
            return f"{who} asked for another check."
        case Act.SUPPRESSED:
            extent = "optional notices" if detail["scope"] == "optional" else "all notices"
            return f"The recipient was suppressed for {extent} on this channel, because {REASONS[cause]}."
        case Act.DID_NOT_SUPPRESS:
            return f"The recipient was not suppressed: {words.NOT_SUPPRESSED[cause]}."
    raise ValueError(f"no sentence for {decision.act}")
