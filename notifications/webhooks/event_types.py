"""The types of event, and what each holds: ids and fixed words, and nothing that a caller or a person wrote."""

from datetime import datetime
from typing import Any
from uuid import UUID

from notifications.core.labels import STATUSES

CASE_OPENED = "case.opened"
CASE_RESOLVED = "case.resolved"
SUPPRESSION_ADDED = "suppression.added"
SUPPRESSION_LIFTED = "suppression.lifted"
TEST = "endpoint.test"
FOR_STATUS = {status: f"notice.{status}" for status in STATUSES}

TYPES = {
    **{kind: STATUSES[status].meaning for status, kind in FOR_STATUS.items()},
    FOR_STATUS["pending"]: "It is in progress again, as after a person chose to resend it.",
    CASE_OPENED: "A review case was opened.",
    CASE_RESOLVED: "A person or late evidence resolved a case.",
    SUPPRESSION_ADDED: "An address was suppressed. An import gives one for each address.",
    SUPPRESSION_LIFTED: "A suppression was lifted.",
}

# An event is stored as its type and then these values. The first is its subject. Add new ones at the end.
FIELDS = {
    "notice": ("notice_id", "status", "previous_status", "revision", "channel", "reason", "is_test"),
    "case": ("notice_id", "case_id", "attempt_id", "cause", "resolution"),
    "suppression": ("suppression_id", "channel", "reason", "scope", "notice_id", "import_id"),
}


def test_payload(delivery_id: UUID, at: datetime) -> dict[str, Any]:
    """A test event is in no feed, and takes its id from its delivery."""
    return {"id": f"evt_{delivery_id.hex}_0", "type": TEST, "timestamp": at, "sequence": 0, "data": {}}
