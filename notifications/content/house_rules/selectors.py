"""Reads house rules."""

from collections.abc import Collection

from django.db.models import QuerySet

from notifications.content.house_rules.models import HouseRule


def in_force() -> QuerySet[HouseRule]:
    return HouseRule.objects.filter(approved_at__isnull=False, ended_at=None).order_by("pk")


def covering(category: str, tags: Collection[str]) -> list[HouseRule]:
    return [rule for rule in in_force() if rule.current.covers(category, tags)]


def requiring(clause: str) -> QuerySet[HouseRule]:
    return in_force().filter(terms__clause=clause)


def waiting() -> QuerySet[HouseRule]:
    """Those with a proposal that waits for a second person, the oldest first."""
    return HouseRule.objects.exclude(proposed_by=None).select_related("proposed_by").order_by("proposed_at")
