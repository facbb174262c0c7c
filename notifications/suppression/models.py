from django.db import models

from notifications.foundation.triggers import frozen_columns, never_deleted


class Scope(models.TextChoices):
    ALL = "all"
    OPTIONAL = "optional"


class Suppression(models.Model):
    """Its address is in the locker of the same id, so that erasing the address leaves the block in force."""

    id = models.UUIDField(primary_key=True)
    recipient_key = models.UUIDField()
    channel = models.TextField()
    reason = models.TextField()
    scope = models.TextField(choices=Scope)
    created_at = models.DateTimeField()
    # The evidence that caused it.
    notice_id = models.UUIDField(null=True)
    observation_id = models.UUIDField(null=True)
    lifted_at = models.DateTimeField(null=True)
    lifted_by = models.TextField(blank=True)
    lift_note_id = models.UUIDField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["recipient_key"], name="suppression_by_recipient"),
            models.Index(fields=["reason", "id"], name="suppression_by_reason"),
            models.Index(
                fields=["id"], name="suppression_lifted", condition=models.Q(lifted_at__isnull=False)
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["recipient_key", "channel", "reason", "scope"],
                condition=models.Q(lifted_at=None),
                name="one_active_suppression",
            )
        ]
        triggers = [
            frozen_columns(
                "recipient_key", "channel", "reason", "scope", "created_at", "notice_id", "observation_id"
            ),
            never_deleted(),
        ]
