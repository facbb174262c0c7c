"""A notice's history, as a list of entries with one sentence each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.db.models import Q
from django.utils.text import capfirst

from notifications.content import selectors
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.enums import Source, State
from notifications.core.labels import STATES
from notifications.ledger import models
from notifications.ledger.routing import snapshot
from notifications.ledger.routing.models import SendingPause
from notifications.ledger.rules import states
from notifications.ledger.rules.enums import DecisionKind
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.timeline import sentences


@dataclass
class Entry:
    at: datetime
    sentence: str
    tone: str = "neutral"
    # The state that this entry raised its attempt to.
    state: str = ""
    source: str = ""
    note: str = ""
    raw: list[str] = field(default_factory=list)
    repeats: int = 1
    last_at: datetime | None = None
    linked_notice: str = ""
    # The id of the encrypted reason that a person gave.
    note_id: UUID | None = None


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


def build(notice: Notice, *, with_raw: bool) -> list[Entry]:
    return build_all([notice], with_raw=with_raw)[notice.id]


def build_all(notices: Sequence[Notice], *, with_raw: bool) -> dict[UUID, list[Entry]]:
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
    waits = _pause_entries(notices, decisions)
    wanted += (entry.note_id for own in waits.values() for entry in own)
    plain = read_ciphertexts(set(filter(None, wanted)))
    texts = {key: text.decode(errors="replace") for key, text in plain.items()}
    titles = selectors.revision_titles(notice.revision_id for notice in notices)
    return {
        n.id: _entries(n, titles[n.revision_id], observations[n.id], decisions[n.id], waits[n.id], texts)
        for n in notices
    }


def _entries(
    notice: Notice,
    revision: str,
    observations: list[models.Observation],
    decisions: list[models.Decision],
    waits: list[Entry],
    texts: dict[UUID, str],
) -> list[Entry]:
    # At one moment, evidence comes before the decisions that it leads to.
    ranked = [
        (
            0,
            Entry(
                notice.created_at,
                f"{notice.actor_name} asked for this notice. It was rendered from {revision}.",
            ),
        ),
        *(
            (1, entry)
            for attempt in notice.attempts
            for entry in _attempt_entries(notice, attempt, observations, texts)
        ),
        *((2, entry) for decision in decisions if (entry := _decision_entry(notice, decision, texts))),
        *((3, replace(wait, note=texts.get(wait.note_id, "") if wait.note_id else "")) for wait in waits),
    ]
    return _grouped([entry for _, entry in sorted(ranked, key=lambda pair: (pair[1].at, pair[0]))])


def _grouped(entries: list[Entry]) -> list[Entry]:
    grouped: list[Entry] = []
    for entry in entries:
        if grouped and (grouped[-1].sentence, grouped[-1].note) == (entry.sentence, entry.note):
            grouped[-1].repeats += entry.at != (grouped[-1].last_at or grouped[-1].at)
            grouped[-1].last_at = entry.at
            grouped[-1].raw += entry.raw
        else:
            grouped.append(entry)
    return grouped


def _attempt_entries(
    notice: Notice, attempt: Attempt, observations: list[models.Observation], raw: dict[UUID, str]
) -> Iterator[Entry]:
    if attempt.sent_at is None:
        return
    channel = "an email" if attempt.channel == "email" else "an SMS"
    yield Entry(
        attempt.sent_at,
        f"Attempt {attempt.number} was handed to the provider “{attempt.provider}” as {channel}.",
        "info",
    )
    reached = states.BIT[State.SENDING]
    for observation in (o for o in observations if o.attempt_id == attempt.id):
        bit = states.BIT.get(observation.state, 0)
        sentence = ". ".join(
            map(capfirst, sentences.describe_observation(notice, attempt, observation, reached).split(". "))
        )
        if bit and bit < reached:
            sentence += " This changed nothing, since stronger evidence had already come."
        rose = reached < bit <= states.BIT[attempt.state]
        codes = ", ".join(filter(None, (observation.status, observation.code)))
        yield Entry(
            observation.at,
            sentence,
            STATES[observation.state].tone if rose else "neutral",
            observation.state if rose else "",
            _SOURCES[Source(observation.source)] + (f" ({codes})" if codes else ""),
            raw=[raw[observation.id]] if observation.id in raw else [],
        )
        reached = bit if rose else reached


def _decision_entry(notice: Notice, decision: models.Decision, notes: dict[UUID, str]) -> Entry | None:
    sentence = sentences.describe_decision(notice, decision)
    tone = {DecisionKind.OPENED_CASE.value: "review", DecisionKind.SUPPRESSED.value: "warn"}.get(
        decision.act, "neutral"
    )
    note = notes.get(decision.note_id, "") if decision.note_id else ""
    linked = decision.detail.get("linked_notice") or decision.detail.get("by_notice", "")
    return (
        Entry(decision.at, sentence, tone, note=note, note_id=decision.note_id, linked_notice=linked)
        if sentence
        else None
    )


def _since(notice: Notice) -> datetime:
    return max(notice.created_at, notice.send_at)


def _pause_entries(
    notices: Sequence[Notice], decisions: Mapping[UUID, list[models.Decision]]
) -> dict[UUID, list[Entry]]:
    """Entries for the pauses that kept each notice's attempts waiting."""
    recent = SendingPause.objects.filter(Q(ended_at=None) | Q(ended_at__gt=min(map(_since, notices))))
    theirs = Q(template=None) | Q(template__in={notice.template_id for notice in notices})
    pauses, routing = list(recent.filter(theirs).select_related("template")), snapshot.read()
    return {
        notice.id: list(_pause_entries_of(notice, decisions[notice.id], pauses, routing))
        for notice in notices
    }


def _pause_entries_of(
    notice: Notice,
    decisions: list[models.Decision],
    pauses: list[SendingPause],
    routing: snapshot.RoutingSnapshot,
) -> Iterator[Entry]:
    since = _since(notice)
    pauses = [each for each in pauses if each.template_id in (None, notice.template_id)]
    cancelled_at = {d.attempt_id: d.at for d in decisions if d.act == DecisionKind.CANCELLED}
    listed = set()
    for attempt in notice.attempts if pauses else ():
        began = max(attempt.created_at, since)
        ended = attempt.sent_at or cancelled_at.get(attempt.id) or routing.now
        choice = routing.choose(notice.template_id, attempt.channel, attempt.steer)
        provider = attempt.provider or (choice and choice.provider)
        for pause in pauses:
            start, end = max(pause.since, began), pause.ended_at
            if pause.provider not in ("", provider) or start >= min(ended, end or ended):
                continue
            if pause.id not in listed:
                listed.add(pause.id)
                sentence = f"Attempt {attempt.number} had to wait. {sentences.describe_pause(pause)}"
                yield Entry(start, sentence, "warn", note_id=pause.id)
            if end and end <= ended:
                yield Entry(end, sentences.describe_resumption(pause), "warn", note_id=pause.end_event_id)
