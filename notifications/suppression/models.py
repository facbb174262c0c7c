from uuid import UUID

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models

from notifications.accounts.models import Person
from notifications.core.enums import Reason
from notifications.core.triggers import append_only, frozen_columns, never_deleted, refuse

# A passing fault, or one on the sending side, says nothing about the address.
POSSIBLE_REASONS = [reason for reason in Reason if reason not in (Reason.TEMPORARY, Reason.SENDER_FAULT)]


class Scope(models.TextChoices):
    ALL = "all"
    OPTIONAL = "optional"


class Kind(models.TextChoices):
    """Where a ground came from."""

    NOTICE = "notice", "Evidence about a notice"
    TEXT = "text", "A text from the recipient"
    MAIL = "mail", "A mail from the recipient"
    PROVIDER = "provider", "A provider's report"
    IMPORT = "import", "An imported file"
    HAND = "hand", "Added by hand or through the API"


# Grounds that staff entered. The other kinds come from the recipient or their provider.
SECOND_HAND = (Kind.IMPORT, Kind.HAND)
NO_ORIGIN = UUID(int=0)


class Suppression(models.Model):
    """One ground for not writing to an address, which is suppressed while any of its grounds is active.

    The address is encrypted separately under the same id, so that erasing it leaves the block in force.
    """

    id = models.UUIDField(primary_key=True)
    recipient_key = models.UUIDField()
    channel = models.TextField()
    reason = models.TextField()
    scope = models.TextField(choices=Scope)
    created_at = models.DateTimeField()
    kind = models.TextField(choices=Kind, db_default=Kind.PROVIDER.value)
    # What every repeat of this ground shares: its import, its notice, its arrival, or a hash of a request.
    origin = models.UUIDField(db_default=NO_ORIGIN)
    # The evidence that caused it.
    notice_id = models.UUIDField(null=True)
    observation_id = models.UUIDField(null=True)
    import_id = models.UUIDField(null=True)
    import_row = models.IntegerField(null=True)
    # When the evidence says that it happened, if it says.
    as_of = models.DateTimeField(null=True)
    added_by = models.TextField(blank=True, db_default="")
    rules_version = models.IntegerField(db_default=1)
    lifted_at = models.DateTimeField(null=True)
    lifted_by = models.TextField(blank=True)
    lift_note_id = models.UUIDField(null=True)
    # The lift undid its import. That says nothing about the address, so it overrules no other evidence.
    undone = models.BooleanField(db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["recipient_key"], name="suppression_by_recipient"),
            models.Index(fields=["reason", "id"], name="suppression_by_reason"),
            models.Index(fields=["channel", "id"], name="suppression_by_channel"),
            # With the lift's time, the count before a bulk lift reads this index alone.
            models.Index(
                fields=["reason", "channel", "id"], include=["lifted_at"], name="suppression_by_both"
            ),
            models.Index(
                fields=["import_id", "id"],
                name="suppression_by_import",
                condition=models.Q(import_id__isnull=False),
            ),
            models.Index(
                fields=["id"], name="suppression_lifted", condition=models.Q(lifted_at__isnull=False)
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["recipient_key", "channel", "reason", "scope", "origin"],
                condition=models.Q(lifted_at=None),
                name="one_active_ground",
            )
        ]
        triggers = [
            frozen_columns(
                *("recipient_key", "channel", "reason", "scope", "created_at", "notice_id", "observation_id"),
                *("import_id", "import_row", "as_of", "added_by", "rules_version", "kind", "origin"),
            ),
            refuse(
                "lifted_for_good", "A lift cannot be changed", pgtrigger.Update, "OLD.lifted_at IS NOT NULL"
            ),
            never_deleted(),
        ]

    @property
    def source(self) -> str:
        return "import" if self.import_id else "notice" if self.notice_id else "direct"


class Rules(models.Model):
    """A proposed set of the reasons that suppress. Version 1 is built in and has no row."""

    version = models.IntegerField(primary_key=True)
    reasons = ArrayField(models.TextField())
    proposed_by = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    proposed_at = models.DateTimeField()
    # The audit event that holds the name as it then was, and the reason given.
    event_id = models.UUIDField()

    class Meta:
        triggers = append_only()
        constraints = [
            models.CheckConstraint(
                condition=models.Q(
                    version__gt=1,
                    reasons__contains=[Reason.OPT_OUT.value],
                    reasons__contained_by=[reason.value for reason in POSSIBLE_REASONS],
                ),
                name="rules_are_possible",
            )
        ]


class RulesDecision(models.Model):
    """The approval, rejection or withdrawal of a proposal."""

    rules = models.OneToOneField(Rules, primary_key=True, on_delete=models.PROTECT, related_name="decision")
    approved = models.BooleanField()
    person = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField()
    event_id = models.UUIDField()

    class Meta:
        triggers = [
            *append_only(),
            pgtrigger.Trigger(
                name="approved_by_someone_else",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert,
                func="""
                    IF NEW.approved AND NOT EXISTS (
                        SELECT FROM suppression_rules
                        WHERE version = NEW.rules_id AND proposed_by_id <> NEW.person_id
                        AND version = (SELECT max(version) FROM suppression_rules)
                    ) THEN
                        RAISE integrity_constraint_violation
                        USING MESSAGE = 'Only the latest proposal can be approved, and only by a second person';
                    END IF;
                    RETURN NEW;
                """,
            ),
        ]
