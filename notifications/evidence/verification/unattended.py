"""Verifies the record when nobody has for a while, since seals that are never checked show nothing."""

import time
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.conf import settings

from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.evidence.models import Seal, Verification
from notifications.evidence.verification.run import Progress, Verifier


def carry_on(position: dict[str, Any] | None, seconds: float) -> dict[str, Any] | None:
    """Work for about so long, if a verification is due. Returns where to go on from, unless that is all."""
    if not _is_due():
        return None
    verifier = Verifier(Progress(**position) if position else Progress.begin())
    deadline = time.monotonic() + seconds
    for _ in verifier.steps():
        if time.monotonic() >= deadline:
            return asdict(verifier.progress)
    verifier.conclude(SYSTEM)
    return None


def _is_due() -> bool:
    first = Seal.objects.only("statement").order_by("number").first()
    if not (settings.VERIFY_DAYS and first):
        return False
    since = Verification.objects.order_by("id").values_list("at", flat=True).last() or first.made_at
    # A date in the future must not put it off.
    return since is None or abs(clock.now() - since) >= timedelta(days=settings.VERIFY_DAYS)
