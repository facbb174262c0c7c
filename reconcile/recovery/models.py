from datetime import datetime

from django.db import models
from django.db.models import Q


class Recovery(models.Model):
    """One time that the database went back. Only the latest affects sending."""

    class Sign(models.TextChoices):
        RESTORE = "restore", "A backup was restored"
        DECLARED = "declared", "The command line declared that the database had gone back"
        SEALS = "seals", "The database was behind the copy of its seals"
        SENDS = "sends", "The database did not know the last message that was sent"

    # The audit event that began it.
    id = models.UUIDField(primary_key=True)
    sign = models.TextField(choices=Sign)
    # The gap.
    lost_from = models.DateTimeField()
    noticed_at = models.DateTimeField()
    # Earlier than `lost_from` if the gap before this one was still being dealt with.
    search_from = models.DateTimeField()
    # The unsettled notices up to this id have been held.
    swept_to = models.UUIDField(null=True)
    resumed_at = models.DateTimeField(null=True)
    resumed_by = models.TextField(default="")
    # A notice that is accepted before this may repeat a lost key, so it is searched for before it is sent.
    watch_until = models.DateTimeField(null=True)
    # A journal survived the gap, so a key that has no `LostSend` was not sent in it.
    sends_known = models.BooleanField(default=False)

    @property
    def paused(self) -> bool:
        return self.resumed_at is None

    def watches(self, moment: datetime) -> bool:
        return self.watch_until is None or moment < self.watch_until


class LostSend(models.Model):
    """A notice that a machine's journal shows to have been handed to a provider in a gap."""

    key_hash = models.UUIDField(primary_key=True)
    # Its template and recipient, if it was a mailing's.
    audience = models.UUIDField(null=True, db_index=True)
    noticed_at = models.DateTimeField()
    # The notice that would send it again, once there is one.
    notice_id = models.UUIDField(null=True, db_index=True)


class SearchResult(models.TextChoices):
    WAITING = "waiting"
    FOUND = "found"
    NOT_FOUND = "not_found"
    # A message with the same recipient and text, which may be another notice's.
    LOOKALIKE = "lookalike"
    NO_ANSWER = "no_answer"
    NO_SEARCH = "no_search"
    NOT_NEEDED = "not_needed"


class Candidate(models.Model):
    """An attempt that may have been made in the gap, with its provider and reference. Searched for in id order."""

    id = models.UUIDField(primary_key=True)
    notice_id = models.UUIDField(db_index=True)
    reference = models.UUIDField(db_index=True)
    channel = models.TextField()
    number = models.SmallIntegerField()
    provider = models.TextField()
    priority = models.SmallIntegerField()
    result = models.TextField(choices=SearchResult)
    failures = models.SmallIntegerField()
    # Set only on a notice's next candidate. A worker claims the search by moving this forward.
    due_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "recovery_lead"
        indexes = [
            models.Index(
                fields=["provider", "priority", "due_at"], name="lead_due", condition=Q(due_at__isnull=False)
            )
        ]
