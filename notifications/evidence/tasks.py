"""The `upkeep` and `verify` schedules. Each run is short, and the next carries on where it stopped."""

from datetime import timedelta
from typing import Any

from notifications.core.batches import skipping_on_error
from notifications.evidence import retention
from notifications.evidence.seals import copies
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.verification import verifier
from notifications.jobs import long_jobs
from notifications.jobs.registry import scheduled
from notifications.jobs.steps import Step, StepFailed

_ROUND_SECONDS = 20
_MINUTE = timedelta(minutes=1)
_SEALING = Step("sealing", "Sealing", _MINUTE)
_POSTING = Step("seal_posting", "Posting seals to NOTICELEDGER_SEALS_URL", _MINUTE)
_VERIFYING = Step("verification", "The automatic verification", timedelta(minutes=5))

long_jobs.register(verifier.JOB, verifier.run_job)


@scheduled("upkeep")
def upkeep() -> None:
    """Seal new rows and purge old ones. The two together fit in the minute between runs."""
    seal()
    purge()


def seal() -> None:
    with _SEALING.guard():
        _seal_each_kind()
    with _POSTING.guard():
        if fault := copies.post_to_webhook():
            raise StepFailed(fault)


def _seal_each_kind() -> None:
    """Seal all kinds together or, if that fails, each alone, so that one broken table does not stop the rest."""
    try:
        seal_waiting(_ROUND_SECONDS)
    except Exception:
        for name in KINDS:
            with skipping_on_error():
                seal_waiting(_ROUND_SECONDS / len(KINDS), [name])


def purge() -> None:
    for name, each in retention.PURGES.items():
        with Step(name, each.label, _MINUTE).guard():
            each.run(_ROUND_SECONDS / len(retention.PURGES))


@scheduled("verify", minutes=24 * 60)
def verify(position: dict[str, Any] | None = None) -> None:
    """Verify the record if nobody has lately. It queues itself again until it has finished."""
    with _VERIFYING.guard():
        if next_position := verifier.verify_if_due(position, _ROUND_SECONDS):
            verify.queue(next_position)
    if _VERIFYING.has_failed_lately():
        # Its own schedule would leave a mended fault on show for a day.
        verify.queue_after(_VERIFYING.every)
