"""The result of the last verification. A failure is also noted in the data folder, since rows can be removed."""

from pathlib import Path
from uuid import UUID

import structlog
from django.conf import settings

from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.keys import write_private
from notifications.core.times import TimeFormatter, in_utc
from notifications.evidence.models import Verification
from notifications.evidence.seals import forks

log = structlog.get_logger()

VERIFIED = "record.verified"


def _path() -> Path:
    # With the proofs, which a restore clears.
    return Path(settings.PROOFS_FOLDER, "failed-verification")


def _noted() -> UUID | None:
    try:
        return UUID(_path().read_text().strip())
    except (OSError, ValueError):
        return None


def _last() -> tuple[UUID, int]:
    return Verification.objects.order_by("id").values_list("id", "problem_count").last() or (UUID(int=0), 0)


def note_failure() -> None:
    """Write the failure to the data folder, if the last verification failed and it is not there yet."""
    key, problem_count = _last()
    if problem_count and key > (_noted() or UUID(int=0)):
        try:
            write_private(_path(), str(key))
        except OSError:
            log.exception("failed_verification_not_noted")


def has_failed() -> bool:
    key, problem_count = _last()
    if problem_count:
        note_failure()
        return True
    if (noted := _noted()) and noted >= key:
        return True
    events = AuditEvent.objects.filter(action=VERIFIED).order_by("id")
    return bool(events.values_list("detail__problem_count", flat=True).last())


def outcome(result: Verification) -> str:
    checked = f"{result.rows:,} rows under {result.seals:,} seals"
    if result.problem_count:
        return f"Not intact: {result.problem_count:,} problem{'s' * (result.problem_count > 1)} in {checked}."
    return f"Intact: {checked}, and every state follows from its evidence."


def known_gaps(write_time: TimeFormatter = in_utc) -> list[str]:
    """A sentence for each time that the database went back. Once confirmed, that fails no verification."""
    return [f"Seal {fork.number} records that {fork.describe(write_time)}." for fork in forks.recorded()]


def warnings() -> list[str]:
    """The console's banner."""
    if has_failed():
        return [
            "The record failed its last verification. An auditor or an admin can see why under Integrity."
        ]
    return []
