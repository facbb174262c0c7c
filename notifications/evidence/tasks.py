"""What runs on a schedule. Each round is short, and the next carries on where it stopped."""

from datetime import timedelta
from typing import Any

from django_q.tasks import async_task

from notifications.core.batches import skipping_on_error
from notifications.evidence import retention, upgrade
from notifications.evidence.seals import copies, triggers
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.verification import verifier
from notifications.jobs import schedules
from notifications.jobs.steps import Step, StepFailed, known_failures
from notifications.jobs.tasks import scheduled_task

_ROUND_SECONDS = 20
_MINUTES_BETWEEN = {"seal": 1, "purge": 5, "verify": 24 * 60}
_MINUTE = timedelta(minutes=1)
_SEALING = Step("sealing", "Sealing", _MINUTE)
_POSTING = Step("seal_posting", "Posting seals to NOTICELEDGER_SEALS_URL", _MINUTE)
_VERIFYING = Step("verification", "The automatic verification", timedelta(minutes=5))


@scheduled_task
def seal() -> None:
    with _SEALING.guard():
        _seal_each_kind()
    with _POSTING.guard():
        if fault := copies.post_to_webhook():
            raise StepFailed(fault)


def _seal_each_kind() -> None:
    """Together, or each alone if that fails."""
    try:
        seal_waiting(_ROUND_SECONDS)
    except Exception:
        for name in KINDS:
            with skipping_on_error():
                seal_waiting(_ROUND_SECONDS / len(KINDS), [name])


@scheduled_task
def purge() -> None:
    steps = [Step(name, each.label, _MINUTE) for name, each in retention.PURGES.items()]
    for step in steps:
        with step.guard():
            retention.PURGES[step.name].run(_ROUND_SECONDS)
    _again_if_failing("purge", *steps)


@scheduled_task
def verify(position: dict[str, Any] | None = None) -> None:
    with _VERIFYING.guard():
        if onward := verifier.verify_if_due(position, _ROUND_SECONDS):
            async_task(f"{__name__}.verify", onward, group="verify")
    _again_if_failing("verify", _VERIFYING)


def _again_if_failing(task: str, *steps: Step) -> None:
    """Its own schedule would leave a mended fault on show for too long."""
    failing = {failure.step for failure in known_failures()}
    if waits := [step.every for step in steps if step.name in failing]:
        schedules.install_once(f"{task} again", f"{__name__}.{task}", after=min(waits))


def install() -> None:
    copies.check_settings()
    triggers.install()
    upgrade.adopt_test_instance()
    install_schedules()


def install_schedules() -> None:
    """Call under the start-up lock: schedule names are not unique."""
    for name, minutes in _MINUTES_BETWEEN.items():
        schedules.install(name, f"{__name__}.{name}", minutes=minutes)
