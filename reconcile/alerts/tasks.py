from notifications.jobs.registry import scheduled, task
from reconcile.alerts import delivery, services


@scheduled("alerts")
def review_alerts() -> None:
    services.count_and_review()
    _deliver()


@task
def deliver_alerts() -> None:
    """For what should not wait for the schedule, such as a test."""
    _deliver()


def _deliver() -> None:
    if delivery.deliver_due():
        deliver_alerts.queue()
