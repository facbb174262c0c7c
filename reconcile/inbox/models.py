from django.db import models
from django.db.models import Q


class EventOutcome(models.TextChoices):
    """What became of an inbound event. The console calls it the outcome."""

    WAITING = "waiting", "Waiting"
    UNMATCHED = "unmatched", "Matches no attempt"
    UNREADABLE = "unreadable", "Could not be read"
    APPLIED = "applied", "Applied"
    # Its body stays in the inbox. So, unlike an applied one, it is indexed for erasure to search.
    HONOURED = "honoured", "Recipient's wish recorded"
    IGNORED = "ignored", "Nothing to apply"
    OVERTAKEN = "overtaken", "Not applied: a later request or a lift stands"
    STILL_SUPPRESSED = "still_suppressed", "START noted, but another ground still suppresses"
    REVIEW = "review", "Waits for a person"
    DISMISSED = "dismissed", "Dismissed by a person"


class ReviewReason(models.TextChoices):
    """Why a reply waits for a person."""

    WORDS = "words", "It may ask to stop"
    SENDER = "sender", "Its sender's address cannot be used"
    UNREADABLE = "unreadable", "It could not be read, and may be a reply"
    UNCONFIRMED = "unconfirmed", "It asks to stop, but nothing shows that it came from a recipient"
    FAULT = "fault", "It may ask to stop, and applying it kept failing"
    CHANNEL = "channel", "Its sender is suppressed, but it may ask to stop another channel too"
    LIFTED = "lifted", "It asks to stop, but was sent before a suppression was lifted"


# Applying an event deletes its body.
KEEPS_ITS_BODY = ~Q(fate__in=["waiting", "applied"])


class InboundEvent(models.Model):
    """One webhook event, feed item or mail. The encrypted record with its id has its body, until it is applied."""

    id = models.UUIDField(primary_key=True)
    # A keyed hash that every repeat shares.
    key = models.UUIDField(unique=True)
    at = models.DateTimeField()
    provider = models.TextField()
    source = models.TextField()
    external_id = models.TextField()
    fate = models.TextField(choices=EventOutcome)
    due_at = models.DateTimeField(null=True)
    notice_id = models.UUIDField(null=True)
    # These three are set when it needs review. The key lets a sender be suppressed even after their erasure.
    review_reason = models.TextField(choices=ReviewReason, blank=True, db_default="")
    channel = models.TextField(blank=True, db_default="")
    recipient_key = models.UUIDField(null=True)

    class Meta:
        db_table = "inbox_arrival"
        indexes = [
            models.Index(fields=["due_at"], name="arrival_due", condition=Q(due_at__isnull=False)),
            models.Index(fields=["provider", "id"], name="arrival_webhook", condition=Q(source="webhook")),
            models.Index(fields=["fate", "id"], name="arrival_by_fate", condition=KEEPS_ITS_BODY),
            models.Index(fields=["notice_id"], name="arrival_by_notice", condition=KEEPS_ITS_BODY),
            models.Index(
                fields=["recipient_key"], name="arrival_by_sender", condition=Q(recipient_key__isnull=False)
            ),
            models.Index(fields=["external_id"], name="arrival_unmatched", condition=Q(fate="unmatched")),
        ]


class FeedCursor(models.Model):
    """How far one feed or mailbox has been read. `due_at` is when it is next read, and a reader's lease."""

    provider = models.TextField()
    feed = models.TextField()
    cursor = models.TextField(default="")
    # Where the present sweep began, to go back to if the provider no longer knows its page token.
    sweep_cursor = models.TextField(default="")
    pages = models.IntegerField(default=0)
    due_at = models.DateTimeField()
    # From when a status feed may be read ahead of `due_at`, to save lookups.
    early_at = models.DateTimeField(null=True)
    read_at = models.DateTimeField(null=True)
    answer = models.TextField(default="")

    class Meta:
        db_table = "inbox_bookmark"
        constraints = [models.UniqueConstraint(fields=["provider", "feed"], name="one_bookmark_in_a_feed")]


class Keyword(models.Model):
    """The latest STOP or START from a number, by the provider's time, since they arrive in any order."""

    recipient_key = models.UUIDField(primary_key=True)
    preference = models.TextField(db_column="wish")
    at = models.DateTimeField()


class PendingUpgrade(models.Model):
    """Work that a migration leaves to the next start, because it needs the keys."""

    name = models.TextField(primary_key=True)
