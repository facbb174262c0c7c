"""What can still be said of a notice whose record retention has purged."""

from dataclasses import dataclass
from uuid import UUID

from notifications.content.selectors import template_names
from notifications.core import times
from notifications.core.audit.models import AuditEvent
from notifications.evidence.models import PurgeBatch
from notifications.evidence.seals import purged_rows


@dataclass(frozen=True)
class PurgedNotice:
    id: UUID
    # The audit event of its purge. Version 0.1.0 did not record which purge took which notice.
    event: AuditEvent | None

    def __str__(self) -> str:
        if not self.event:
            return "It was purged at the end of its record period. Which period that was is not on record."
        key, detail = self.event.object_id, self.event.detail
        name = template_names([key]).get(key, key)
        rule = f"the record period of “{name}”" if detail["own_period"] else "the instance's record period"
        days = f"{detail['days']:,} day{'s' * (detail['days'] != 1)}"
        return (
            f"It was a notice of “{name}”, and was purged on {times.format_time(self.event.at)}"
            f" under {rule}, which was then {days}."
        )


def is_purged(notice_id: UUID) -> bool:
    return bool(purged_rows.purged_notices([notice_id]))


def find(notice_id: UUID) -> PurgedNotice | None:
    """None for an id that never existed, and for a notice that left the database in any other way."""
    if not is_purged(notice_id):
        return None
    batches = PurgeBatch.objects.filter(notice_ids__contains=[notice_id])
    # The batch is not sealed, so its event must agree with it.
    events = (
        event
        for event in AuditEvent.objects.filter(id__in=list(batches.values_list("pk", flat=True)))
        if "days" in event.detail and event.detail["first"] <= str(notice_id) <= event.detail["last"]
    )
    return PurgedNotice(notice_id, next(events, None))
