from django.db import models

from notifications.core.triggers import append_only


class AuditEvent(models.Model):
    id = models.UUIDField(primary_key=True)
    at = models.DateTimeField()
    actor_kind = models.TextField()
    actor_id = models.TextField()
    # The name as it then was.
    actor_name = models.TextField()
    action = models.TextField()
    object_kind = models.TextField()
    object_id = models.TextField()
    # Stored in clear, so it holds no personal data. A typed reason is encrypted under the event's id.
    detail = models.JSONField()
    has_note = models.BooleanField()

    class Meta:
        triggers = append_only()
        indexes = [
            models.Index(fields=["object_id", "id"], name="audit_by_object"),
            models.Index(fields=["actor_id", "id"], name="audit_by_actor"),
            models.Index(fields=["action", "id"], name="audit_by_action"),
            # Each erasure searches every note.
            models.Index(fields=["id"], name="audit_with_note", condition=models.Q(has_note=True)),
        ]
