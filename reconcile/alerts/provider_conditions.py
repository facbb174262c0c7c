"""Says which alerts the state of the providers calls for. It changes nothing."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from django.db.models import Max
from django.urls import reverse

from notifications.core.enums import Answer, Source, State
from notifications.core.labels import CHANNELS
from notifications.ledger import provider_registry
from notifications.ledger.models import Throttle
from notifications.ledger.routing import pauses
from notifications.ledger.routing.models import SendingPause
from notifications.ledger.stats import backlog, tallies
from notifications.ledger.stats.enums import Measure, Span
from notifications.ledger.timeline import sentences
from reconcile.alerts import figures
from reconcile.alerts.conditions import tallies_since
from reconcile.alerts.kinds import Condition, Kind
from reconcile.alerts.models import Alert
from reconcile.provider_status import recent_sends

WINDOW = timedelta(minutes=15)
_BASELINE = timedelta(hours=24)
_FEWEST_FAILURES = 10
_LOWEST_FAILURE_RATE = 0.05
_RISE = 3
_FEWEST_FOR_A_BASELINE = 100
_FEWEST_MISSING_FAILURES = 20
_FEWEST_UNANNOUNCED = 20
# A refusal stays on the record until a check is answered, also when there is nothing left to check.
_REFUSED_LATELY = timedelta(hours=1)


def paused(now: datetime) -> Iterator[Condition]:
    yield from _briefly_paused(now)
    for provider, pause in {each.provider: each for each in pauses.current() if each.provider}.items():
        yield Condition(Kind.PROVIDER_PAUSED, provider, sentences.describe_pause(pause), reverse("sending"))


def _briefly_paused(now: datetime) -> Iterator[Condition]:
    """An automatic pause that began and ended between two reviews still gets its alert."""
    for pause in SendingPause.objects.filter(ended_at__gt=now - WINDOW).exclude(
        cause=SendingPause.Cause.BY_PERSON
    ):
        alerts = Alert.objects.filter(kind=Kind.PROVIDER_PAUSED, subject=pause.provider)
        if not alerts.exclude(cleared_at__lt=pause.since).exists():
            summary = f"{sentences.describe_pause(pause)} {sentences.describe_resumption(pause)}"
            yield Condition(Kind.PROVIDER_PAUSED, pause.provider, summary, reverse("sending"))


def failing_sends(now: datetime) -> Iterator[Condition]:
    for name, recent in recent_sends.recent().items():
        if recent.failed_in_a_row:
            yield Condition(Kind.SENDS_FAILING, name, recent.trouble, reverse("providers"))


def refused_checks(now: datetime) -> Iterator[Condition]:
    refused = Throttle.objects.filter(
        call="lookup", cause=Answer.ACCOUNT_REFUSED, until__gt=now - _REFUSED_LATELY
    )
    for throttle in refused.filter(provider__in=list(provider_registry.providers())):
        summary = "It refused our account when we asked what had become of a message."
        yield Condition(Kind.CHECKS_REFUSED, throttle.provider, summary, reverse("providers"))


def missing(now: datetime) -> Iterator[Condition]:
    served = {provider.channel for provider in provider_registry.providers().values()}
    for channel in backlog.due_since(now).keys() - served:
        summary = f"{CHANNELS[channel]} notices are due, and no provider carries that channel."
        yield Condition(Kind.NO_PROVIDER, channel, summary, reverse("providers"))


def stuck(now: datetime) -> Iterator[Condition]:
    minutes = backlog.STUCK_AFTER // timedelta(minutes=1)
    for provider in backlog.stuck_attempts(now).values_list("provider", flat=True).distinct():
        notices = figures.notices(stuck=str(provider))
        summary = f"{notices.of('notice')} still sending or not confirmed after {minutes} minutes."
        yield Condition(Kind.STUCK, str(provider), summary, notices.path)


def failures(now: datetime) -> Iterator[Condition]:
    """A timeout makes an unknown and never a permanent failure, so none is counted here."""
    recent = tallies.summed(tallies_since(Measure.TRANSITION, now - WINDOW), "provider", "key")
    earlier = (
        tallies.summed(tallies_since(Measure.TRANSITION, now - WINDOW - _BASELINE), "provider", "key")
        - recent
    )
    since = datetime.fromtimestamp(tallies.start_of(now - WINDOW), UTC)
    for name in provider_registry.providers():
        (failed, of), (failed_earlier, of_earlier) = _failed_of(recent, name), _failed_of(earlier, name)
        known = of_earlier >= _FEWEST_FOR_A_BASELINE
        usual = failed_earlier / of_earlier if known else 0
        before = f", against {usual:.1%} in the day before" if known else ""
        # Half-way to all failing is a rise too, or a high rate could never be tripled.
        limit = max(min(_RISE * usual, (1 + usual) / 2), _LOWEST_FAILURE_RATE)
        if failed >= _FEWEST_FAILURES and failed >= limit * of:
            notices = figures.notices(failed_with=name, failed_since=f"{since:%Y-%m-%dT%H:%MZ}")
            share = f"{failed / of:.0%} of {of:,} recent attempts{before}"
            summary = f"{notices.of('notice')} failed for good: {share}."
            yield Condition(Kind.FAILURES_ROSE, name, summary, notices.path)
        elif not failed and usual * (delivered := recent[name, State.DELIVERED]) >= _FEWEST_MISSING_FAILURES:
            summary = f"{delivered:,} recent deliveries came with no failure at all{before}."
            yield Condition(Kind.FAILURES_STOPPED, name, summary, reverse("providers"))


def _failed_of(transitions: Counter[tuple[str, str]], provider: str) -> tuple[int, int]:
    failed = transitions[provider, State.PERMANENT_FAILURE]
    # Reports lag, so a window can hold more outcomes than sends.
    return failed, max(transitions[provider, State.SENDING], transitions[provider, State.DELIVERED] + failed)


def silent_webhooks(now: datetime) -> Iterator[Condition]:
    for name, provider in provider_registry.providers().items():
        if not provider.abilities.webhooks:
            continue
        webhooks = {"provider": name, "key": f"{Source.WEBHOOK}:{Answer.GIVEN}"}
        # With no public address and none ever received, the instance is not meant to get any.
        if not provider.hook_url and not tallies.rows(Measure.EVIDENCE).filter(**webhooks).exists():
            continue
        heard = (
            tallies.rows(Measure.EVIDENCE, Span.FIVE_MINUTES).filter(**webhooks).aggregate(last=Max("start"))
        )
        taken = tallies.rows(Measure.TRANSITION, Span.FIVE_MINUTES).filter(
            provider=name,
            key=State.ACCEPTED,
            start__gt=heard["last"] or now - 2 * _BASELINE,
            start__lte=now - WINDOW - timedelta(seconds=Span.FIVE_MINUTES),
        )
        if (count := tallies.summed(taken, "key").total()) >= _FEWEST_UNANNOUNCED:
            summary = (
                f"It accepted {count:,} messages more than 15 minutes ago, and no webhook has come since."
            )
            yield Condition(Kind.SILENT_WEBHOOK, name, summary, reverse("providers"))
