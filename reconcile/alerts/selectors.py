"""Alerts and their destinations, as the pages show them."""

from dataclasses import dataclass
from datetime import datetime

from notifications.webhooks import credentials, outbox
from notifications.webhooks.models import Delivery
from reconcile.alerts import checks
from reconcile.alerts.models import Alert, Destination
from reconcile.alerts.services import by_severity, open_alerts, worth_raising


@dataclass(frozen=True)
class DestinationSummary:
    destination: Destination
    name: str
    latest: Delivery | None


def destination_summaries() -> list[DestinationSummary]:
    destinations = list(Destination.objects.order_by("id"))
    names = credentials.names([each.id for each in destinations])
    return [DestinationSummary(each, names[each.id], _latest_delivery(each)) for each in destinations]


def _latest_delivery(destination: Destination) -> Delivery | None:
    """The one that is being tried, or else the last."""
    every = Delivery.objects.filter(endpoint_id=destination.id).order_by("id")
    return outbox.waiting(destination.id).order_by("id").first() or every.last()


def deliveries_of(alert: Alert) -> list[tuple[Delivery, str]]:
    """Oldest first, each with its destination's name."""
    deliveries = list(Delivery.objects.filter(subject_id=alert.id).order_by("id"))
    names = credentials.names([each.endpoint_id for each in deliveries])
    return [(each, names[each.endpoint_id]) for each in deliveries]


def alerts_now(now: datetime) -> list[Alert]:
    """The open alerts, brought up to date without saving, since the workers review them only once a minute.

    One that the workers have yet to raise has no `raised_at`.
    """
    alerts = open_alerts()
    findings = checks.for_page(now, {alert.kind for alert in alerts})
    for alert in alerts:
        if condition := findings.conditions.get((alert.kind, alert.subject)):
            alert.summary, alert.path, alert.calm_since = condition.summary, condition.path, None
        elif alert.kind in findings.kinds_seen:
            alert.calm_since = alert.calm_since or now
    coming = [
        Alert(kind=c.kind, subject=c.subject, summary=c.summary, path=c.path)
        for c in worth_raising(findings, alerts)
    ]
    return by_severity(alerts + coming)
