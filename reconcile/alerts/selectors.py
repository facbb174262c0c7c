"""The alerts as a page shows them. The workers review them once a minute, and a person should not wait for that."""

from datetime import datetime

from reconcile.alerts import checks
from reconcile.alerts.models import Alert
from reconcile.alerts.services import by_severity, open_alerts, worth_raising


def alerts_now(now: datetime) -> list[Alert]:
    """Nothing is saved. An alert that the workers have yet to raise has no `raised_at`."""
    alerts = open_alerts()
    findings = checks.for_page(now, {alert.kind for alert in alerts})
    for alert in alerts:
        if condition := findings.holding.get((alert.kind, alert.subject)):
            alert.summary, alert.path, alert.calm_since = condition.summary, condition.path, None
        elif alert.kind in findings.kinds_seen:
            alert.calm_since = alert.calm_since or now
    coming = [
        Alert(kind=c.kind, subject=c.subject, summary=c.summary, path=c.path)
        for c in worth_raising(findings, alerts)
    ]
    return by_severity(alerts + coming)
