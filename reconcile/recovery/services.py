"""What a person does about a recovery: declares one, and ends its pause."""

from datetime import datetime, timedelta

from django.db import transaction

from notifications.content import proofs
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.evidence.seals import chain, copies
from reconcile.recovery import detection, held_notices
from reconcile.recovery.models import Recovery


def declare(lost_from: datetime, *, by: Actor) -> None:
    """Begin a recovery that the instance could not notice by itself."""
    held_notices.hold_unsettled(detection.begin(Recovery.Sign.DECLARED, by, lost_from=lost_from))


def resume(seen: Recovery, *, watch_hours: int, reason: str, by: Actor) -> None:
    """End the pause. Held notices stay held, so this need not wait for the searches or the cases."""
    held_notices.hold_unsettled(seen)
    with transaction.atomic():
        chain.lock_chain()
        recovery = detection.latest()
        if recovery is None or recovery.id != seen.id:
            raise Refused("The database has gone back again since you opened this page. Look at the new gap.")
        if not recovery.paused:
            raise Refused(f"{recovery.resumed_by} has already resumed sending.")
        entry = audit.Entry("recovery.resumed", "recovery", recovery.id, {"watch_hours": watch_hours}, reason)
        detection.confirm_forks(audit.record(by, [entry])[0])
        proofs.accept_loss(since=recovery.search_from)
        now = clock.now()
        recovery.resumed_at, recovery.resumed_by = now, by.name
        recovery.watch_until = now + timedelta(hours=watch_hours)
        recovery.save(update_fields=["resumed_at", "resumed_by", "watch_until"])
        held_notices.wake_sender()
    copies.append_to_file()
