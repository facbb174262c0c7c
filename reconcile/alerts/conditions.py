"""Says which alerts the present state calls for. It changes nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.events import health
from notifications.foundation.terms import Answer, Source, State
from notifications.ledger import configured
from notifications.ledger.rules.terms import Cause
from notifications.ledger.sending import pauses
from notifications.ledger.story import traffic_sentences
from notifications.ledger.tallies import backlog, store
from notifications.ledger.tallies.models import Tally
from notifications.ledger.tallies.terms import Measure, Span
from notifications.ledger.traffic.models import Stoppage
from notifications.mailings import steering
from notifications.recovery import standing
from reconcile.alerts.kinds import Kind
from reconcile.alerts.models import Alert

WINDOW = timedelta(minutes=15)
_BASELINE = timedelta(hours=24)
_FEWEST_FAILURES = 10
_LOWEST_FAILURE_RATE = 0.05
_RISE = 3
_FEWEST_FOR_A_BASELINE = 100
_FEWEST_MISSING_FAILURES = 20
_FEWEST_UNANNOUNCED = 20
_FEWEST_REFUSALS = 50
_OUT_OF_CHECKS = (Cause.SUBMISSION_UNKNOWN, Cause.UNCONFIRMED)
_LATE = {
    Cause.DEADLINE_MISSED: (Kind.DEADLINE_MISSED, "had no proof of delivery in time"),
    Cause.OVERDUE: (Kind.OVERDUE, "waited more than 24 hours to be sent or checked"),
}


@dataclass(frozen=True)
class Condition:
    kind: Kind
    subject: str
    summary: str
    path: str = ""


def holding(now: datetime) -> list[Condition]:
    return [
        *_briefly_paused(now),
        *plain_to_see(),
        *_stuck(now),
        *_failures(now),
        *_silent_webhooks(now),
        *_refusals(now),
        *_endpoints(now),
    ]


def plain_to_see() -> list[Condition]:
    """Those that a person can end at a stroke, and that are cheap enough to read for a page."""
    went_back = (Condition(Kind.WENT_BACK, "", banner.text, banner.url) for banner in standing.warnings())
    return [*_paused(), *_paused_mailings(), *_cases(), *went_back]


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def _since(measure: Measure, moment: datetime) -> QuerySet[Tally]:
    """The rows that hold anything from after this moment."""
    return store.rows(measure, Span.FIVE_MINUTES).filter(
        start__gt=moment - timedelta(seconds=Span.FIVE_MINUTES)
    )


def _paused() -> Iterator[Condition]:
    for provider, stoppage in {each.provider: each for each in pauses.stoppages() if each.provider}.items():
        yield Condition(
            Kind.PROVIDER_PAUSED, provider, traffic_sentences.paused(stoppage), reverse("sending")
        )


def _paused_mailings() -> Iterator[Condition]:
    # By id, since two mailings can have one name.
    for mailing in steering.paused_by_themselves():
        summary = f"“{mailing.name}”: {mailing.get_pause_display()}"
        yield Condition(Kind.MAILING_PAUSED, str(mailing.id), summary, reverse("mailing", args=[mailing.id]))


def _briefly_paused(now: datetime) -> Iterator[Condition]:
    """An automatic pause that began and ended between two looks still gets its alert."""
    for stoppage in Stoppage.objects.filter(ended_at__gt=now - WINDOW).exclude(
        cause=Stoppage.Cause.BY_PERSON
    ):
        alerts = Alert.objects.filter(kind=Kind.PROVIDER_PAUSED, subject=stoppage.provider)
        if not alerts.exclude(cleared_at__lt=stoppage.since).exists():
            summary = f"{traffic_sentences.paused(stoppage)} {traffic_sentences.resumed(stoppage)}"
            yield Condition(Kind.PROVIDER_PAUSED, stoppage.provider, summary, reverse("sending"))


def _stuck(now: datetime) -> Iterator[Condition]:
    stuck: dict[str, Counter[str]] = {}
    for group in backlog.unsettled(now):
        if group.stuck and group.state in (State.SENDING, State.SUBMISSION_UNKNOWN):
            stuck.setdefault(group.provider, Counter())[group.state] = group.stuck
    minutes = backlog.STUCK_AFTER // timedelta(minutes=1)
    for provider, states in stuck.items():
        summary = (
            f"{_many(states.total(), 'attempt')} still sending or not confirmed after {minutes} minutes."
        )
        query = (
            {"unknown": "checking"} if states[State.SUBMISSION_UNKNOWN] else {"outcome": State.SENDING.value}
        )
        yield Condition(Kind.STUCK, provider, summary, reverse("notices", query=query))


def _cases() -> Iterator[Condition]:
    # By cases, so that a missing receipt which the policy settles by itself wakes nobody.
    cases = store.rows(Measure.OPEN_CASE)
    for provider, count in (+store.summed(cases.filter(key__in=_OUT_OF_CHECKS), "provider")).items():
        summary, path = (
            f"{_many(count, 'case')} waiting for a person.",
            reverse("review", query={"provider": provider}),
        )
        yield Condition(Kind.BUDGETS_EXHAUSTED, provider, summary, path)
    for cause, count in (+store.summed(cases.filter(key__in=_LATE), "key")).items():
        kind, what = _LATE[cause]
        yield Condition(
            kind, "", f"{_many(count, 'notice')} {what}.", reverse("review", query={"cause": cause})
        )


def _failures(now: datetime) -> Iterator[Condition]:
    """A timeout makes an unknown and never a permanent failure, so none is counted here."""
    recent = store.summed(_since(Measure.TRANSITION, now - WINDOW), "provider", "key")
    earlier = store.summed(_since(Measure.TRANSITION, now - WINDOW - _BASELINE), "provider", "key") - recent
    for name, provider in configured.providers().items():
        (failed, of), (failed_earlier, of_earlier) = _failed_of(recent, name), _failed_of(earlier, name)
        known = of_earlier >= _FEWEST_FOR_A_BASELINE
        usual = failed_earlier / of_earlier if known else 0
        before = f", against {usual:.1%} in the day before" if known else ""
        # Half-way to all failing is a rise too, or a high rate could never be tripled.
        limit = max(min(_RISE * usual, (1 + usual) / 2), _LOWEST_FAILURE_RATE)
        if failed >= _FEWEST_FAILURES and failed >= limit * of:
            summary = f"{failed:,} of {of:,} recent attempts failed for good ({failed / of:.0%}){before}."
            query = {"channel": provider.channel, "outcome": State.PERMANENT_FAILURE}
            yield Condition(Kind.FAILURES_ROSE, name, summary, reverse("notices", query=query))
        elif not failed and usual * (delivered := recent[name, State.DELIVERED]) >= _FEWEST_MISSING_FAILURES:
            summary = f"{delivered:,} recent deliveries came with no failure at all{before}."
            yield Condition(Kind.FAILURES_STOPPED, name, summary, reverse("providers"))


def _failed_of(moves: Counter[tuple[str, str]], provider: str) -> tuple[int, int]:
    failed = moves[provider, State.PERMANENT_FAILURE]
    # Reports lag, so a window can hold more outcomes than sends.
    return failed, max(moves[provider, State.SENDING], moves[provider, State.DELIVERED] + failed)


def _silent_webhooks(now: datetime) -> Iterator[Condition]:
    for name, provider in configured.providers().items():
        if not provider.abilities.webhooks:
            continue
        webhooks = {"provider": name, "key": f"{Source.WEBHOOK}:{Answer.GIVEN}"}
        # With no public address and none ever received, the instance is not meant to get any.
        if not provider.hook_url and not store.rows(Measure.EVIDENCE).filter(**webhooks).exists():
            continue
        heard = (
            store.rows(Measure.EVIDENCE, Span.FIVE_MINUTES).filter(**webhooks).aggregate(last=Max("start"))
        )
        taken = store.rows(Measure.TRANSITION, Span.FIVE_MINUTES).filter(
            provider=name,
            key=State.ACCEPTED,
            start__gt=heard["last"] or now - 2 * _BASELINE,
            start__lte=now - WINDOW - timedelta(seconds=Span.FIVE_MINUTES),
        )
        if (count := store.summed(taken, "key").total()) >= _FEWEST_UNANNOUNCED:
            summary = (
                f"It accepted {count:,} messages more than 15 minutes ago, and no webhook has come since."
            )
            yield Condition(Kind.SILENT_WEBHOOK, name, summary, reverse("providers"))


def _refusals(now: datetime) -> Iterator[Condition]:
    codes = store.summed(_since(Measure.REFUSAL, now - timedelta(minutes=5)), "key")
    if codes.total() >= _FEWEST_REFUSALS:
        by_code = ", ".join(f"{count:,} with status {code}" for code, count in codes.most_common())
        yield Condition(
            Kind.INTAKE_REFUSED, "", f"{codes.total():,} refused in the last 10 minutes: {by_code}."
        )


def _endpoints(now: datetime) -> Iterator[Condition]:
    for endpoint, summary in health.in_trouble(now):
        yield Condition(Kind.ENDPOINT_FAILING, endpoint.name, summary, reverse("webhook", args=[endpoint.id]))
