"""Works through what each destination is still to be told, in order."""

import time
from datetime import timedelta

import structlog
from django.db import transaction
from django.db.models import QuerySet

from notifications.core import clock
from notifications.core.encryption.records import decrypt_records
from notifications.jobs.registry import task
from notifications.jobs.steps import Step, StepFailed
from reconcile.alerts import delivery
from reconcile.alerts.models import Destination, Dispatch

log = structlog.get_logger()

GIVE_UP_AFTER = timedelta(hours=24)
_SHORTEST_WAIT = timedelta(seconds=30)
_LONGEST_WAIT = timedelta(minutes=5)
_LEASE = timedelta(seconds=delivery.LONGEST_TRY_SECONDS + 30)
# The task borrows a worker that the jobs need for handing over, so it starts no try after this long.
_SLICE_SECONDS = 5
_CLAIMING = Step("alert_queue", "Working through the alerts to pass on", timedelta(minutes=1))
PASSING_ON = Step("alert_delivery", "Passing alerts on to one of their destinations", _LONGEST_WAIT)


def _waiting() -> QuerySet[Dispatch]:
    return Dispatch.objects.filter(outcome=Dispatch.Outcome.WAITING).order_by("id")


def _due() -> QuerySet[Destination]:
    return Destination.objects.filter(id__in=_waiting().values("destination"), free_at__lte=clock.now())


def start() -> None:
    """Queue a task for whatever is due, behind the tasks that already wait for a worker."""
    if _due().exists():
        deliver.queue()


@task
def deliver() -> None:
    pass_on_due()


def pass_on_due() -> None:
    ends = time.monotonic() + _SLICE_SECONDS
    with _CLAIMING.guard():
        while time.monotonic() < ends and (dispatch := _claim()):
            with PASSING_ON.guard(str(dispatch.destination_id)):
                _pass_on(dispatch)
        start()


def _pass_on(dispatch: Dispatch) -> None:
    outcome, remark = _try(dispatch)
    _record(dispatch, outcome, remark)
    if outcome == Dispatch.Outcome.WAITING:
        raise StepFailed(remark)


@transaction.atomic
def _claim() -> Dispatch | None:
    for destination in _due().select_for_update(skip_locked=True, no_key=True).order_by("free_at"):
        if (
            dispatch := _waiting()
            .filter(destination=destination)
            .select_related("alert", "destination")
            .first()
        ):
            destination.free_at = clock.now() + _LEASE
            destination.save()
            return dispatch
    return None


def _try(dispatch: Dispatch) -> delivery.Result:
    route = delivery.by_mail if dispatch.destination.route == Destination.Route.MAIL else delivery.by_webhook
    try:
        return route(dispatch, decrypt_records([dispatch.destination_id])[dispatch.destination_id].metadata)
    except Exception:
        log.exception("alert_route_failed", destination=dispatch.destination_id)
        return Dispatch.Outcome.WAITING, "The try failed on our side. The log says where."


@transaction.atomic
def _record(dispatch: Dispatch, outcome: Dispatch.Outcome, remark: str) -> None:
    free_at = now = clock.now()
    if outcome == Dispatch.Outcome.WAITING and now >= dispatch.at + GIVE_UP_AFTER:
        outcome = Dispatch.Outcome.GIVEN_UP
    elif outcome == Dispatch.Outcome.WAITING:
        free_at += min(max((now - dispatch.at) / 2, _SHORTEST_WAIT), _LONGEST_WAIT)
    Dispatch.objects.filter(id=dispatch.id).update(outcome=outcome, remark=remark)
    Destination.objects.filter(id=dispatch.destination_id).update(free_at=free_at)
    if outcome != Dispatch.Outcome.ACCEPTED:
        log.warning(
            "alert_not_passed_on",
            alert=dispatch.alert_id,
            destination=dispatch.destination_id,
            outcome=outcome,
        )
