"""When each revision was the one that new notices used, as the audit trail has it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from notifications.content.models import Revision
from notifications.core.audit.models import AuditEvent

_RELEASED, _WITHDRAWN, _RETIRED = "revision.released", "revision.withdrawn", "template.retired"
_REPAIRED = "template.repaired"


@dataclass
class Period:
    start: datetime
    # None while it lasts.
    end: datetime | None = None


def of_revisions(revisions: Collection[Revision]) -> dict[int, list[Period]]:
    """By the revision's id, oldest first. A revision can have several, since one can go back to it."""
    events = AuditEvent.objects.filter(
        object_kind="template",
        object_id__in={revision.template.key for revision in revisions},
        action__in=(_RELEASED, _WITHDRAWN, _RETIRED, _REPAIRED),
    )
    periods = defaultdict[str, list[Period]](list)
    in_use: dict[str, str] = {}
    repaired: dict[str, datetime] = {}
    for key, action, detail, at in events.order_by("at", "id").values_list(
        "object_id", "action", "detail", "at"
    ):
        label = detail.get("revision", "")
        if action == _REPAIRED:
            repaired[key] = at
        elif action != _WITHDRAWN or label == in_use.get(key):
            # A scheduled release counts from its time, however much later it was recorded.
            at = datetime.fromisoformat(detail["since"]) if "since" in detail else at
            if key in in_use:
                has_lapsed = action == _RELEASED and not detail.get("replaced")
                periods[in_use.pop(key)][-1].end = repaired.get(key, at) if has_lapsed else at
            if action == _RELEASED:
                in_use[key] = label
                periods[label].append(Period(at))
    for revision in revisions:
        # A repair takes an altered revision out of use.
        if (
            in_use.get(revision.template.key) == str(revision)
            and revision.template.released_id != revision.pk
        ):
            periods[str(revision)][-1].end = repaired.get(revision.template.key)
    return {revision.pk: periods[str(revision)] for revision in revisions}
