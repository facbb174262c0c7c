"""The alerts as a page shows them. The workers look once a minute, and a person should not wait for that."""

from datetime import datetime

from reconcile.alerts import conditions
from reconcile.alerts.kinds import Kind
from reconcile.alerts.models import Alert
from reconcile.alerts.watching import gravest_first, open_alerts

_READ_AFRESH = (
    Kind.PROVIDER_PAUSED,
    Kind.MAILING_PAUSED,
    Kind.WENT_BACK,
    Kind.BUDGETS_EXHAUSTED,
    Kind.DEADLINE_MISSED,
    Kind.OVERDUE,
)


def alerts_now(now: datetime) -> list[Alert]:
    """Nothing is saved. An alert that the workers have yet to raise has no `raised_at`."""
    holding = {(each.kind.value, each.subject): each for each in conditions.plain_to_see()}
    alerts = open_alerts()
    for alert in alerts:
        if condition := holding.pop((alert.kind, alert.subject), None):
            alert.summary, alert.calm_since = condition.summary, None
        elif alert.kind in _READ_AFRESH:
            alert.calm_since = alert.calm_since or now
    coming = [Alert(kind=c.kind, subject=c.subject, summary=c.summary, path=c.path) for c in holding.values()]
    return gravest_first(alerts + coming)
