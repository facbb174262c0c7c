from django.db import models
from django.db.models import Q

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


class Destination(models.Model):
    """Where alerts go. Its address and secret are in the encrypted record of its id."""

    class Route(models.TextChoices):
        WEBHOOK = "webhook"
        MAIL = "mail"

    id = models.UUIDField(primary_key=True)
    route = models.TextField(choices=Route)
    # Moving this on is the lease: one worker at a time writes to a destination, so its news stays in order.
    free_at = models.DateTimeField()


class Dispatch(models.Model):
    """Tells one destination that one alert was raised, or cleared."""

    class Event(models.TextChoices):
        RAISED = "raised"
        CLEARED = "cleared"

    class Outcome(models.TextChoices):
        WAITING = "waiting"
        ACCEPTED = "accepted"
        UNCONFIRMED = "unconfirmed", "Not confirmed"
        GIVEN_UP = "given_up", "Given up"

    id = models.UUIDField(primary_key=True)
    alert = models.ForeignKey(Alert, models.CASCADE)
    destination = models.ForeignKey(Destination, models.CASCADE)
    event = models.TextField(choices=Event)
    at = models.DateTimeField()
    summary = models.TextField()
    outcome = models.TextField(choices=Outcome, default=Outcome.WAITING)
    # How the last try went, in our own words.
    remark = models.TextField()

    class Meta:
        indexes = [
            models.Index(
                fields=["destination", "id"], name="dispatch_waiting", condition=Q(outcome="waiting")
            )
        ]
