"""Reads house rules."""

from collections.abc import Collection

from django.db.models import QuerySet

from notifications.content.house_rules.models import HouseRule
from notifications.content.register.selectors import TAGGED
from notifications.core.audit.models import AuditEvent

# On the audit trail.
KIND = "house_rule"


def in_force() -> QuerySet[HouseRule]:
    return HouseRule.objects.filter(approved_at__isnull=False, ended_at=None).order_by("pk")


def covering(category: str, tags: Collection[str]) -> list[HouseRule]:
    return [rule for rule in in_force() if rule.current.covers(category, tags)]


def history(rule: HouseRule) -> list[AuditEvent]:
    """Newest first, with each time that its tag was taken off a template."""
    events = list(AuditEvent.objects.filter(object_kind=KIND, object_id=rule.pk))
    if rule.approved_at and (tag := rule.current.tag):
        removals = AuditEvent.objects.filter(
            action=TAGGED, detail__removed__contains=tag, at__gte=rule.approved_at
        )
        events += removals.filter(at__lte=rule.ended_at) if rule.ended_at else removals
    return sorted(events, key=lambda event: event.id, reverse=True)


def waiting() -> QuerySet[HouseRule]:
    """Those with a proposal that waits for a second person, the oldest first."""
    return HouseRule.objects.exclude(proposed_by=None).select_related("proposed_by").order_by("proposed_at")
