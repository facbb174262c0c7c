"""What runs on a schedule. Each round is short, and the next carries on where it stopped."""

from typing import Any

from django_q.tasks import async_task

from notifications.evidence import upkeep
from notifications.evidence.checking import unattended
from notifications.evidence.seals import copies, watching
from notifications.mailings import clearing
from notifications.work import schedules
from notifications.work.tasks import without_messages

_ROUND_SECONDS = 20
_MINUTES_BETWEEN = {"seal": 1, "purge": 5, "verify": 24 * 60}


def seal() -> None:
    with without_messages():
        upkeep.seal(_ROUND_SECONDS)


def purge() -> None:
    with without_messages():
        upkeep.purge(_ROUND_SECONDS)
        clearing.clear_discarded()


def verify(position: dict[str, Any] | None = None) -> None:
    with without_messages():
        if position := unattended.carry_on(position, _ROUND_SECONDS):
            async_task(f"{__name__}.verify", position, group="verify")


def install() -> None:
    """Call under the start-up lock: schedule names are not unique."""
    copies.check_settings()
    watching.install()
    for name, minutes in _MINUTES_BETWEEN.items():
        schedules.install(name, f"{__name__}.{name}", minutes=minutes)
