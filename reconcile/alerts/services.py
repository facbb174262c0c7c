"""Raises an alert when its condition begins, and clears it when the condition has ended."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

import structlog
from django.db import transaction

from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.batches import run_batch_or_each
from notifications.core.ids import new_id
from notifications.core.locks import Lock
from notifications.jobs.steps import Step
from notifications.ledger.stats import tallies
from reconcile.alerts import checks, delivery
from reconcile.alerts.kinds import Condition, Kind, News
from reconcile.alerts.models import Alert, Destination

log = structlog.get_logger()

# Short of the minute between reviews: an alert clears when two in a row find its condition gone.
CALM_FOR = timedelta(seconds=45)
_MOST_FOLDS = 100
# The pause already says so, and one outage should wake a person once.
_EXPLAINED_BY_A_PAUSE = (
    Kind.STUCK,
    Kind.SILENT_WEBHOOK,
    Kind.FAILURES_ROSE,
    Kind.SENDS_FAILING,
    Kind.CHECKS_REFUSED,
)
_EVERY = timedelta(minutes=1)
_COUNTING = Step("counting", "Bringing the counts up to date", _EVERY)
_PRUNING = Step("count_pruning", "Clearing away old counts", _EVERY)
_REVIEWING = Step("alert_review", "Raising and clearing alerts", _EVERY)


def count_and_review() -> None:
    """Update the tallies, then raise and clear alerts. Any number of workers may run this at once."""
    tallies_are_current = False
    with _COUNTING.guard():
        tallies_are_current = tallies.fold(_MOST_FOLDS)
    with _REVIEWING.guard():
        review(tallies_are_current=tallies_are_current)
    with _PRUNING.guard():
        tallies.prune()


def open_alerts() -> list[Alert]:
    return by_severity(list(Alert.objects.filter(cleared_at=None).order_by("id")))


def by_severity(alerts: list[Alert]) -> list[Alert]:
    return sorted(alerts, key=lambda alert: list(Kind).index(Kind(alert.kind)))


def lock_alerts() -> None:
    """Until the transaction ends, no alert is raised or cleared elsewhere."""
    Lock.ALERT_REVIEW.acquire()


@transaction.atomic
def review(*, tallies_are_current: bool = True) -> None:
    # A worker that froze in here must not keep the others from raising alerts.
    sql.execute("SET LOCAL idle_in_transaction_session_timeout = '30s'")
    if not sql.fetch("SELECT pg_try_advisory_xact_lock(%s)", [Lock.ALERT_REVIEW.value])[0][0]:
        return
    now = clock.now()
    findings, alerts = checks.for_review(now, tallies_are_current=tallies_are_current), open_alerts()
    for alert in alerts:
        if alert.kind in findings.kinds_seen:
            _update_or_clear(alert, findings.conditions.get((alert.kind, alert.subject)), now)
    run_batch_or_each(partial(_raise, now), worth_raising(findings, alerts))


def worth_raising(findings: checks.Findings, raised: list[Alert]) -> list[Condition]:
    known = {(alert.kind, alert.subject) for alert in raised}
    return [
        condition
        for key, condition in findings.conditions.items()
        if key not in known
        if condition.kind not in _EXPLAINED_BY_A_PAUSE
        or (Kind.PROVIDER_PAUSED, condition.subject) not in findings.conditions
    ]


def _raise(now: datetime, conditions: Sequence[Condition]) -> list[None]:
    for new in conditions:
        alert = Alert.objects.create(
            id=new_id(now),
            kind=new.kind,
            subject=new.subject,
            summary=new.summary,
            path=new.path,
            raised_at=now,
        )
        _announce(alert, News.RAISED, now)
    return []


def _update_or_clear(alert: Alert, condition: Condition | None, now: datetime) -> None:
    if condition:
        if (alert.summary, alert.path, alert.calm_since) == (condition.summary, condition.path, None):
            return
        alert.summary, alert.path, alert.calm_since = condition.summary, condition.path, None
    elif alert.calm_since is None:
        alert.calm_since = now
    elif now >= alert.calm_since + CALM_FOR:
        alert.cleared_at = now
        _announce(alert, News.CLEARED, now)
    alert.save()


def _announce(alert: Alert, news: News, now: datetime) -> None:
    detail = {"kind": alert.kind, "provider": alert.subject}
    audit.record(audit.SYSTEM, [audit.Entry(news.value, "alert", alert.id, detail)])
    delivery.enqueue([alert], list(Destination.objects.all()), news, now)
    transaction.on_commit(lambda: log.warning(news.replace(".", "_"), alert=alert.id, **detail))
