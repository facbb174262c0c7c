"""What became of the code or the test that a person last sent to themselves."""

from typing import Any
from uuid import UUID

from notifications.accounts.models import Person
from notifications.core.audit.models import AuditEvent
from notifications.core.enums import State
from notifications.ledger.models import Notice
from notifications.ledger.views import notice_context

_FAILURES = (State.TRANSIENT_FAILURE, State.PERMANENT_FAILURE)


def last_sent(person: Person, action: str, object_id: object, **detail: str) -> dict[str, Any] | None:
    events = AuditEvent.objects.filter(action=action, object_id=object_id, actor_id=person.actor.id)
    event = events.filter(detail__has_key="notice", detail__contains=detail).order_by("-id").first()
    # Retention may have purged the notice.
    if event is None or not Notice.objects.filter(pk=event.detail["notice"]).exists():
        return None
    told = notice_context(UUID(event.detail["notice"]))
    last = next((each for each in reversed(told["events"]) if each.state), None)
    taken = last is not None and last.state in (State.ACCEPTED, State.DELIVERED)
    return told | {
        "taken": taken,
        "live": told["live"] and not taken,
        "state": last.state if last else "",
        "evidence": last.sentence if last else "",
        "troubled": last is not None and last.state in _FAILURES,
    }
