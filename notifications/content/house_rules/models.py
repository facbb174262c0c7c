from django.db import models

from notifications.accounts.models import Person
from notifications.content.house_rules.terms import Terms


class HouseRule(models.Model):
    """The audit trail has its history."""

    # `Terms` as last approved. Until the first approval, as proposed.
    terms = models.JSONField()
    approved_at = models.DateTimeField(null=True)
    # Also set when a new rule is turned down.
    ended_at = models.DateTimeField(null=True)
    # Set while a proposal waits for a second person. One without terms would end the rule.
    proposed_by = models.ForeignKey(Person, null=True, on_delete=models.PROTECT, related_name="+")
    proposed_at = models.DateTimeField(null=True)
    proposed_terms = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.current.name

    @property
    def current(self) -> Terms:
        return Terms.model_validate(self.terms)

    @property
    def proposed(self) -> Terms | None:
        return Terms.model_validate(self.proposed_terms) if self.proposed_terms else None

    @property
    def changes(self) -> list[str]:
        return list(proposed.changes_from(self.current)) if (proposed := self.proposed) else []

    @property
    def is_in_force(self) -> bool:
        return bool(self.approved_at and not self.ended_at)
