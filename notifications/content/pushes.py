"""The command line cannot tell who is typing, so the author whom a push names confirms it in the console."""

from notifications.accounts.models import Instance
from notifications.content.models import Revision
from notifications.core.audit.models import AuditEvent

CONFIRMED = "revision.push_confirmed"


def _is_on_record(revision: Revision, action: str, **terms: str) -> bool:
    events = AuditEvent.objects.filter(object_id=revision.template.key, action=action)
    return events.filter(detail__revision=str(revision), **terms).exists()


def was_pushed(revision: Revision) -> bool:
    return _is_on_record(revision, "revision.submitted", detail__source="file")


def is_unconfirmed(revision: Revision) -> bool:
    return was_pushed(revision) and not _is_on_record(revision, CONFIRMED)


def obstacle(revision: Revision) -> str:
    """A test instance does without, as it can do without approval."""
    if is_unconfirmed(revision) and not Instance.current().is_test:
        return (
            f"It was pushed from the command line in the name of {revision.submitted_by}, who must first confirm"
            " on its page that the change is theirs."
        )
    return ""
