from notifications.jobs.registry import scheduled
from reconcile.alerts import services


@scheduled("alerts")
def review_alerts() -> None:
    services.step()
