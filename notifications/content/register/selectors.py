"""Reads register entries."""

from collections import defaultdict
from datetime import datetime

from django.db.models import QuerySet

from notifications.content.models import Template
from notifications.content.register.entry import Entry
from notifications.content.register.models import RegisterEntry
from notifications.core.audit.models import AuditEvent

TAGGED = "template.tagged"


def entry_of(template: Template) -> Entry:
    return Entry(**RegisterEntry.objects.filter(template=template).values(*Entry.model_fields).first() or {})


def tags_of(template: Template) -> list[str]:
    return entry_of(template).tags


def tags_by_template() -> defaultdict[int, list[str]]:
    """By the template's id."""
    return defaultdict(list, RegisterEntry.objects.values_list("template_id", "tags"))


def all_tags() -> list[str]:
    return sorted({tag for tags in tags_by_template().values() for tag in tags})


def tag_changes(template: Template, since: datetime | None) -> QuerySet[AuditEvent]:
    """Oldest first. Each has the tags that were `added` and `removed` in its detail."""
    events = AuditEvent.objects.filter(object_kind="template", object_id=template.key, action=TAGGED)
    return (events.filter(at__gte=since) if since else events).order_by("id")
