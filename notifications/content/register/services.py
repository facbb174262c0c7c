"""Changing a template's register entry."""

from django.db import transaction

from notifications.content.house_rules.selectors import in_force
from notifications.content.models import Template
from notifications.content.register.entry import Entry
from notifications.content.register.models import RegisterEntry
from notifications.content.register.selectors import TAGGED, entry_of
from notifications.content.services.base import lock_template, record_event
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused


@transaction.atomic
def save_entry(template: Template, entry: Entry, *, by: Actor, approvers_reason: str = "") -> bool:
    """Return whether anything changed. A tag that a house rule names comes off only with an approver's reason."""
    lock_template(template.pk)
    if (before := entry_of(template)) == entry:
        return False
    added, removed = sorted({*entry.tags} - {*before.tags}), sorted({*before.tags} - {*entry.tags})
    if not approvers_reason and (rule := in_force().filter(terms__tag__in=removed).first()):
        raise Refused(
            f"The house rule “{rule.name}” covers this template through its tag “{rule.current.tag}”."
            " Only an approver can take that tag off, in the console and with a reason.",
            field="register.tags",
        )
    RegisterEntry.objects.update_or_create(template=template, defaults=entry.model_dump())
    record_event(by, TAGGED, template, approvers_reason, added=added, removed=removed)
    return True
