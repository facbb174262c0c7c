"""Puts scheduled releases on the record within a minute of their time, and checks what is released."""

from datetime import timedelta

from notifications.content import rendered_samples
from notifications.content.services import releases
from notifications.jobs.steps import Step
from notifications.jobs.tasks import scheduled_task

_RELEASING = Step("scheduled_releases", "Recording scheduled releases", every=timedelta(minutes=1))
_COMPARING = Step("rendered_samples", "Comparing samples with what was approved", every=timedelta(minutes=1))


@scheduled_task
def record_releases() -> None:
    with _RELEASING.guard():
        releases.record_due()
    with _COMPARING.guard():
        rendered_samples.flag_changes()
