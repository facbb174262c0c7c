from datetime import timedelta

from notifications.content import rendered_samples
from notifications.content.services import releases
from notifications.jobs import long_jobs
from notifications.jobs.registry import scheduled
from notifications.jobs.slices import Job, continuous
from notifications.jobs.steps import Step
from notifications.ledger import bulk
from notifications.ledger.routing import observation_mode
from notifications.ledger.sending.sender import Sender

long_jobs.register("add_shown", observation_mode.add_shown)
long_jobs.register("sweep_notices", bulk.run_list_action)

_RELEASING = Step("scheduled_releases", "Recording scheduled releases", every=timedelta(minutes=1))
_COMPARING = Step("rendered_samples", "Comparing samples with what was approved", every=timedelta(minutes=1))


@continuous("send")
def send() -> Job:
    return Sender()


@scheduled("releases")
def record_releases() -> None:
    """Records scheduled releases within a minute of their time, and checks what is released."""
    with _RELEASING.guard():
        releases.record_due()
    with _COMPARING.guard():
        rendered_samples.flag_changes()
