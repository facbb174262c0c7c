"""The steps that keep failing, for the console, the alerts, the metrics and the health checks."""

from datetime import timedelta

from django.db.models import F, Q

from notifications.core import clock, times
from notifications.core.banners import Banner
from notifications.jobs.models import StepFailure

# One deadlock or lost connection wakes nobody: the step must fail again, or go without a success for a while.
_AGAIN_AFTER = timedelta(seconds=5)
_NO_SUCCESS_FOR = timedelta(minutes=2)
_MOST_BANNERS = 3


def lasting() -> list[StepFailure]:
    now = clock.now()
    lasts = Q(last_at__gte=F("since") + _AGAIN_AFTER) | Q(since__lte=now - _NO_SUCCESS_FOR)
    return list(StepFailure.objects.filter(lasts, expires_at__gt=now).order_by("since", "id"))


def describe(failure: StepFailure) -> str:
    return f"{failure.label} has been failing since {times.format_exact_time(failure.since)}. {failure.cause}"


def warnings() -> list[Banner]:
    return [Banner(describe(failure), is_alert=True) for failure in lasting()[:_MOST_BANNERS]]


def prune() -> None:
    StepFailure.objects.filter(expires_at__lte=clock.now()).delete()
