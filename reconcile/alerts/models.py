from django.db import models
from django.db.models import Q

from notifications.webhooks.models import Receiver
from reconcile.alerts.kinds import DESCRIPTIONS, Description


class Alert(models.Model):
    id = models.UUIDField(primary_key=True)
    kind = models.TextField()
    # The name or id of what it is about, or nothing for the whole instance.
    subject = models.TextField()
    # As it last stood. It holds counts and names of providers, and nothing about a recipient.
    summary = models.TextField()
    path = models.TextField()
    raised_at = models.DateTimeField()
    # Since when the condition has not held.
    calm_since = models.DateTimeField(null=True)
    cleared_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "subject"], condition=Q(cleared_at=None), name="raised_once"
            )
        ]

    @property
    def about(self) -> Description:
        return DESCRIPTIONS[self.kind]

    @property
    def title(self) -> str:
        return self.about.title.format(self.subject)


class Destination(Receiver):
    """Where alerts go. It is told of them in order, so its lease also lasts through the wait before a retry."""

    class Route(models.TextChoices):
        WEBHOOK = "webhook"
        MAIL = "mail"

    route = models.TextField(choices=Route)
