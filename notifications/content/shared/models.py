"""Versions of clauses and layouts, and their change sets. No row is ever updated."""

from functools import cached_property

from django.contrib.postgres.fields import ArrayField
from django.db import models

from notifications.accounts.models import Person
from notifications.content.document import SharedWording
from notifications.content.models import Revision
from notifications.core.triggers import append_only


class Outcome(models.TextChoices):
    APPROVED = "approved"
    # No approved revision used the wording yet, or a test instance released it straight from a file.
    UNREVIEWED = "unreviewed"
    CHANGES_REQUESTED = "changes_requested"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    REPLACED = "replaced"


# The outcomes that put a change set's versions in use.
ACCEPTED = (Outcome.APPROVED, Outcome.UNREVIEWED)


class ChangeSet(models.Model):
    """One change to the library: its new versions, and the revisions that carry them."""

    # Everyone who changed this wording since it was last approved. None of them may approve it.
    editor_ids = ArrayField(models.BigIntegerField())
    submitted_by = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    pushed = models.BooleanField()
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()

    def __str__(self) -> str:
        return f"change set {self.pk}"

    @property
    def outcome(self) -> str:
        """Empty while it is undecided."""
        return self.decision.outcome if hasattr(self, "decision") else ""


class SharedVersion(models.Model):
    """One version of a clause or a layout, with all its languages."""

    change_set = models.ForeignKey(ChangeSet, on_delete=models.PROTECT, related_name="versions")
    key = models.SlugField(max_length=64)
    number = models.IntegerField()
    wording_json = models.TextField()
    hash = models.TextField()
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()
        constraints = [
            models.UniqueConstraint(fields=["key", "number"], name="one_shared_version_for_a_number")
        ]

    def __str__(self) -> str:
        return f"{self.key}@{self.number}"

    @cached_property
    def wording(self) -> SharedWording:
        return SharedWording.model_validate_json(self.wording_json)


class ChangeSetRevision(models.Model):
    """A revision that a change set made. It differs from its base only in shared wording."""

    change_set = models.ForeignKey(ChangeSet, on_delete=models.PROTECT, related_name="members")
    revision = models.OneToOneField(Revision, on_delete=models.PROTECT, related_name="in_change_set")
    # The revision that was released, or scheduled, at the time.
    base = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()


class ChangeSetDecision(models.Model):
    """Whether a change set's versions went into use. What a template sends depends on its own signatures alone."""

    change_set = models.OneToOneField(ChangeSet, on_delete=models.PROTECT, related_name="decision")
    outcome = models.TextField(choices=Outcome)
    name = models.TextField()
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()
