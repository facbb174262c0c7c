"""Compares settings, retention periods and templates' names with what the sealed audit trail last recorded."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from notifications.accounts.models import Instance
from notifications.accounts.services import settings_on_record
from notifications.content import integrity
from notifications.content.models import Template
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import read_ciphertext
from notifications.core.notes import services as notes
from notifications.evidence.models import RetentionPeriod
from notifications.evidence.verification.problems import Problem, found_twice

_INSTANCE = "the instance's settings (accounts_instance)"
_NAMING = ("template.created", "template.named", "template.renamed")


def problems() -> list[Problem]:
    found = [problem for check in (_instance_problems, _period_problems) for problem in found_twice(check)]
    found += [Problem("changed", subject, fault) for subject, fault in integrity.problems()]
    return found + name_problems(Template.objects.all()) + _lost_templates()


def _latest(events: QuerySet[AuditEvent]) -> QuerySet[AuditEvent]:
    """The last of these events about each object."""
    return events.order_by("object_kind", "object_id", "-id").distinct("object_kind", "object_id")


def _instance_problems() -> Iterator[Problem]:
    instance = Instance.objects.first()
    events = AuditEvent.objects.filter(action__in=("instance.set_up", "instance.settings_changed"))
    if not (last := events.order_by("id").last()):
        if instance:
            yield Problem("inserted", _INSTANCE, "no audit event set the instance up")
        return
    if not instance:
        yield Problem("removed", _INSTANCE, "the instance was set up, and they are gone")
        return
    detail, note = settings_on_record(instance)
    is_flagged = Instance.objects.filter(is_test=True).exists()
    if is_flagged != instance.is_test or events.exclude(detail__test_instance=is_flagged).exists():
        yield Problem("changed", _INSTANCE, "whether it is a test instance is not as it was set up")
    elif last.detail != detail or not _may_be_the_note(last, note):
        yield Problem("changed", _INSTANCE, "they are not those that the audit trail last recorded")


def _may_be_the_note(event: AuditEvent, text: str) -> bool:
    """It lists addresses, so an erasure may have blanked one, or deleted the note."""
    stored = read_ciphertext(event.id)
    return stored is None or notes.matches(stored.decode(), text)


def _period_problems() -> Iterator[Problem]:
    stored: dict[str | None, Any] = {
        key: {"content_days": content or "no limit", "record_days": record or "no limit"}
        for key, content, record in RetentionPeriod.objects.values_list(
            "template__key", "content_days", "record_days"
        )
    }
    recorded = {
        event.object_id if event.object_kind == "template" else None: event.detail
        for event in _latest(AuditEvent.objects.filter(action="retention.changed"))
        if "periods" not in event.detail
    }
    for key in sorted(stored.keys() | recorded.keys(), key=str):
        if stored.get(key) != recorded.get(key):
            subject = f"the retention periods of {key or 'the instance'} (evidence_period)"
            yield Problem("changed", subject, "they are not those that the audit trail last recorded")


def _lost_templates() -> list[Problem]:
    lost = AuditEvent.objects.filter(action="template.created").exclude(
        object_id__in=Template.objects.values("key")
    )
    return [
        Problem("removed", f"template {key} (content_template)", "it was created, and it is gone")
        for key in lost.values_list("object_id", flat=True)
    ]


def name_problems(templates: QuerySet[Template]) -> list[Problem]:
    """A pack prints a template's key and name. Built-in templates are made with no event."""

    def check() -> Iterator[Problem]:
        names = dict(templates.filter(built_in=False).values_list("key", "name"))
        events = _latest(AuditEvent.objects.filter(action__in=_NAMING, object_id__in=names))
        recorded = dict(events.values_list("object_id", "detail__name"))
        for key, name in names.items():
            if recorded.get(key) != name:
                fault = "its key and name are not those that the audit trail last recorded"
                yield Problem("changed", f"template {key} (content_template)", fault)

    return found_twice(check)
