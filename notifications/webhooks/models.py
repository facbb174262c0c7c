from django.contrib.postgres.fields import ArrayField
from django.db import models


class Batch(models.Model):
    """The events of one change. Writers only append, so none waits for another."""

    # Unlike `id`, it is not used again after a restore. Events' ids derive from it.
    token = models.UUIDField()
    at = models.DateTimeField()
    size = models.IntegerField()
    # JSON: a list for each event, as `event_types.FIELDS` lays it out.
    lines = models.BinaryField()
    # The sequence number of its last event, given once it has committed.
    last = models.BigIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["id"], name="events_unnumbered", condition=models.Q(last=None))]
        constraints = [
            models.UniqueConstraint(
                fields=["last"], name="events_in_sequence", condition=models.Q(last__isnull=False)
            )
        ]


class Extent(models.Model):
    """One row: the feed holds the events after `dropped`, up to `last`."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    dropped = models.BigIntegerField(default=0)
    last = models.BigIntegerField(default=0)


class Receiver(models.Model):
    """Something that deliveries go to. Its address and secret are in the encrypted record of the same id."""

    id = models.UUIDField(primary_key=True)
    # One worker at a time delivers to it.
    lease_until = models.DateTimeField()

    class Meta:
        abstract = True


class Endpoint(Receiver):
    """A receiver of events. Its backlog is the feed after `position`."""

    name = models.TextField(unique=True)
    types = ArrayField(models.TextField())
    position = models.BigIntegerField()
    # The range that is being replayed. The two are equal when there is none.
    replay_position = models.BigIntegerField(default=0)
    replay_through = models.BigIntegerField(default=0)
    disabled_at = models.DateTimeField(null=True)
    # It answered 410, which disabled it.
    gone = models.BooleanField(default=False)
    # Since when no try has succeeded, and what the last one met.
    failing_since = models.DateTimeField(null=True)
    fault = models.TextField(blank=True)
    # Nothing is posted to it before this, after a failure or a `Retry-After`.
    rests_until = models.DateTimeField()

    @property
    def replaying(self) -> bool:
        return self.replay_position < self.replay_through


class Delivery(models.Model):
    """One message to one receiver: an event from its first try on, or an alert from when it is queued."""

    class State(models.TextChoices):
        DELIVERED = "delivered"
        RETRYING = "retrying"
        GIVEN_UP = "given_up", "Given up"
        # Only for an alert's mail, which may have gone and so is not sent again.
        UNCONFIRMED = "unconfirmed", "Not confirmed"

    id = models.UUIDField(primary_key=True)
    # The receiver. No foreign key: the log of a removed endpoint goes as it ages.
    endpoint_id = models.UUIDField()
    # The event's number in the feed. Null for a test or an alert.
    sequence = models.BigIntegerField(null=True)
    type = models.TextField()
    # The notice, the suppression or the alert.
    subject_id = models.UUIDField(null=True)
    # What the alert said when this was queued. Null for an event.
    summary = models.TextField(null=True)
    state = models.TextField(choices=State)
    # When the present run of tries began, and when its next is due.
    began_at = models.DateTimeField()
    due_at = models.DateTimeField(null=True)
    try_count = models.IntegerField()
    # The latest, oldest first. Each is [Unix time, what came of it, milliseconds].
    tries = models.JSONField()

    class Meta:
        indexes = [
            models.Index(fields=["endpoint_id", "id"], name="delivery_log"),
            models.Index(fields=["subject_id"], name="delivery_by_subject"),
            models.Index(
                fields=["endpoint_id", "state", "id"],
                name="delivery_in_trouble",
                condition=models.Q(state__in=["retrying", "given_up"]),
            ),
            models.Index(
                fields=["endpoint_id", "due_at"],
                name="delivery_due",
                condition=models.Q(due_at__isnull=False),
            ),
        ]

    @property
    def remark(self) -> str:
        """What came of the last try."""
        return str(self.tries[-1][1]) if self.tries else ""
