from django.contrib.postgres.fields import ArrayField
from django.db import models


class Batch(models.Model):
    """The events of one change. Writers only append, so none waits for another."""

    # Unlike `id`, it is not used again after a restore. Events' ids derive from it.
    token = models.UUIDField()
    at = models.DateTimeField()
    size = models.IntegerField()
    # JSON: a list for each event, as `kinds.FIELDS` lays it out.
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


class Endpoint(models.Model):
    """Its address and secret are in the encrypted record of its id. Its backlog is the feed after `position`."""

    id = models.UUIDField(primary_key=True)
    name = models.TextField(unique=True)
    types = ArrayField(models.TextField())
    position = models.BigIntegerField()
    # A range that is being replayed. None is while the two are equal.
    replay_position = models.BigIntegerField(default=0)
    replay_through = models.BigIntegerField(default=0)
    disabled_at = models.DateTimeField(null=True)
    # It answered 410, which disabled it.
    gone = models.BooleanField(default=False)
    # Since when no try has succeeded, and what the last one met.
    failing_since = models.DateTimeField(null=True)
    fault = models.TextField(blank=True)
    rests_until = models.DateTimeField()
    # One worker at a time posts to it.
    holder = models.UUIDField(null=True)
    lease_until = models.DateTimeField()

    @property
    def replaying(self) -> bool:
        return self.replay_position < self.replay_through


class Delivery(models.Model):
    """One event to one endpoint, from its first try on."""

    class State(models.TextChoices):
        DELIVERED = "delivered"
        RETRYING = "retrying"
        GIVEN_UP = "given_up", "Given up"

    id = models.UUIDField(primary_key=True)
    # No foreign key: the log of a removed endpoint goes as it ages.
    endpoint_id = models.UUIDField()
    # Null for a test.
    sequence = models.BigIntegerField(null=True)
    type = models.TextField()
    # The notice or the suppression.
    subject_id = models.UUIDField(null=True)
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
