"""Plain words for pauses, routes and observation mode."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from notifications.core.labels import REASONS
from notifications.ledger import models
from notifications.ledger.recording.suppressing import SUPPRESSION
from notifications.ledger.routing import snapshot
from notifications.ledger.routing.models import Stoppage
from notifications.ledger.rules import health
from notifications.ledger.rules.enums import Act, Situation, Why
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.rules.routing import Ground

# A time, a sentence and the id of a person's reason.
Wait = tuple[datetime, str, UUID | None]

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
_GROUNDS: dict[str, str] = {
    Ground.ROUTED: "an admin routed this template to it",
    Ground.STAYED: "an earlier attempt may be with it, and an unknown never moves to another provider",
    Ground.PAUSED: "“{}” was paused. It had certainly not been sent there",
    Ground.NOT_TAKEN: "“{}” certainly did not take the attempt before",
}


def paused(stoppage: Stoppage) -> str:
    if stoppage.cause == Stoppage.Cause.ACCOUNT_REFUSED:
        return f"“{stoppage.name}” was paused automatically when it refused our account."
    if stoppage.cause == Stoppage.Cause.ADDS_FOOTER:
        return f"“{stoppage.name}” was paused automatically, since it would add a footer to the approved wording."
    if stoppage.cause == Stoppage.Cause.FAILING:
        run = f"{health.FAILURES_TO_PAUSE} failures or unknowns in a row"
        return f"“{stoppage.name}” was paused automatically after {run}."
    return f"{stoppage.by} paused the {'provider' if stoppage.provider else 'template'} “{stoppage.name}”."


def resumed(stoppage: Stoppage) -> str:
    if stoppage.ended_by:
        return f"{stoppage.ended_by} resumed “{stoppage.name}”."
    return f"“{stoppage.name}” answered a probe, which ended its automatic pause."


def shown_because(decision: models.Decision) -> str:
    return _BECAUSE[decision.detail["because"]]


def describe(attempt: Attempt, decision: models.Decision) -> str:
    """The sentence for a decision about traffic, or nothing for another."""
    what = f"Attempt {attempt.number}"
    match decision.act:
        case Act.CHOSE_PROVIDER:
            ground = _GROUNDS[decision.cause].format(decision.detail["instead_of"])
            return f"{what} went through “{attempt.provider}” because {ground}."
        case Act.PROBED:
            return f"{what} was the probe that tested whether “{attempt.provider}” works again."
        case Act.RECHECKED:
            return f"“{attempt.provider}” resumed, so {what.lower()} is checked again at once."
        case Act.ONLY_SHOWN:
            since = f"“{attempt.provider}” is in"
            if not decision.detail["observing"]:
                since = f"{what.lower()} was sent before “{attempt.provider}” left"
            return (
                f"A {SHOWN[decision.cause].lower()} would have followed, because {shown_because(decision)}."
                f" It is only shown, since {since} observation mode."
            )
    return ""


def _since(notice: Notice) -> datetime:
    return max(notice.created_at, notice.send_at)


def waits(
    notices: Sequence[Notice], decisions: Mapping[UUID, list[models.Decision]]
) -> dict[UUID, list[Wait]]:
    """The pauses that held each notice's attempts."""
    recent = Stoppage.objects.filter(Q(ended_at=None) | Q(ended_at__gt=min(map(_since, notices))))
    theirs = Q(template=None) | Q(template__in={notice.template_id for notice in notices})
    stoppages, now = list(recent.filter(theirs).select_related("template")), snapshot.read()
    return {notice.id: list(_waits_of(notice, decisions[notice.id], stoppages, now)) for notice in notices}


def _waits_of(
    notice: Notice, decisions: list[models.Decision], stoppages: list[Stoppage], now: snapshot.Board
) -> Iterator[Wait]:
    since = _since(notice)
    stoppages = [each for each in stoppages if each.template_id in (None, notice.template_id)]
    cancelled_at = {d.attempt_id: d.at for d in decisions if d.act == Act.CANCELLED}
    told = set()
    for attempt in notice.attempts if stoppages else ():
        began = max(attempt.created_at, since)
        ended = attempt.sent_at or cancelled_at.get(attempt.id) or now.now
        choice = now.choose(notice.template_id, attempt.channel, attempt.steer)
        provider = attempt.provider or (choice and choice.provider)
        for stoppage in stoppages:
            start, end = max(stoppage.since, began), stoppage.ended_at
            if stoppage.provider not in ("", provider) or start >= min(ended, end or ended):
                continue
            if stoppage.id not in told:
                told.add(stoppage.id)
                yield start, f"Attempt {attempt.number} had to wait. {paused(stoppage)}", stoppage.id
            if end and end <= ended:
                yield end, resumed(stoppage), stoppage.end_event_id
