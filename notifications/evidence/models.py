from datetime import datetime
from functools import cached_property
from typing import Any

import orjson
from django.contrib.postgres.fields import ArrayField, DateTimeRangeField
from django.contrib.postgres.indexes import GistIndex
from django.db import models

from notifications.content.models import Template
from notifications.core.triggers import append_only, never_deleted


class UnsealedRows(models.Model):
    """The rows that one statement wrote. A trigger adds it, so it commits when they do, however late."""

    kind = models.TextField()
    ids = ArrayField(models.UUIDField())

    class Meta:
        db_table = "evidence_waiting"


class Seal(models.Model):
    number = models.BigIntegerField(primary_key=True)
    # The signed JSON, byte for byte. The other columns only help to find and name rows.
    statement = models.TextField()
    signature = models.TextField()
    kind = models.TextField()
    ids = ArrayField(models.UUIDField())
    leaves = models.BinaryField()
    # From the earliest to the latest time that its rows bear.
    span = DateTimeRangeField(null=True)

    class Meta:
        triggers = append_only()
        indexes = [
            GistIndex(fields=["span"], name="seal_by_span"),
            models.Index(fields=["kind", "number"], name="seal_by_kind"),
        ]

    @cached_property
    def says(self) -> dict[str, Any]:
        """Empty if the statement has been damaged."""
        try:
            return dict(orjson.loads(self.statement))
        except (ValueError, TypeError):
            return {}

    @property
    def made_at(self) -> datetime | None:
        try:
            return datetime.fromisoformat(self.says["at"])
        except (KeyError, ValueError, TypeError):
            return None

    @property
    def signed(self) -> dict[str, str]:
        return {"statement": self.statement, "signature": self.signature}


class PurgedRows(models.Model):
    """The rows of a seal that retention has purged. The keyed hash keeps anyone else from excusing a row."""

    seal_number = models.BigIntegerField(primary_key=True)
    ids = ArrayField(models.UUIDField())
    voucher = models.UUIDField()

    class Meta:
        db_table = "evidence_gap"


class WebhookProgress(models.Model):
    """The last seal that a receiver has acknowledged. Its URL may hold a token, so this has a hash of it."""

    receiver = models.UUIDField(primary_key=True)
    seal_number = models.BigIntegerField(default=0)
    fault = models.TextField(default="")


class Verification(models.Model):
    id = models.UUIDField(primary_key=True)
    at = models.DateTimeField()
    actor_name = models.TextField()
    seals = models.BigIntegerField()
    rows = models.BigIntegerField()
    problem_count = models.BigIntegerField()
    # The first of them.
    problems = models.JSONField()


class Removal(models.Model):
    """Why a notice's content, or everything personal about it, is gone."""

    class Cause(models.TextChoices):
        RETENTION = "retention"
        ERASURE = "erasure"

    id = models.UUIDField(primary_key=True)
    notice_id = models.UUIDField(db_index=True)
    at = models.DateTimeField()
    cause = models.TextField(choices=Cause)

    class Meta:
        triggers = append_only()


class Deletion(models.Model):
    """Says that erasure or retention deleted a note, the address of a suppression or a row, or a file's rows."""

    # That of the audit event, suppression, row or file; or of an erased notice whose record is gone too.
    id = models.UUIDField(primary_key=True)
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()


class RetentionPeriod(models.Model):
    """How many days notices are kept: the instance's rule, or a template's own. None means for ever."""

    template = models.ForeignKey(Template, models.CASCADE, null=True, db_index=False, related_name="+")
    content_days = models.IntegerField(null=True)
    record_days = models.IntegerField(null=True)

    class Meta:
        db_table = "evidence_period"
        constraints = [models.UniqueConstraint(fields=["template"], nulls_distinct=False, name="one_period")]


class RetentionProgress(models.Model):
    """The template's notices up to this id have lost their content, apart from those that had to be skipped."""

    template = models.OneToOneField(Template, models.CASCADE, primary_key=True, related_name="+")
    done_until = models.UUIDField()
    skipped = ArrayField(models.UUIDField(), default=list)

    class Meta:
        db_table = "evidence_sweep"


class Hold(models.Model):
    """A legal hold. Its reason is the note of the audit event that placed it."""

    class Scope(models.TextChoices):
        RECIPIENT = "recipient", "A recipient"
        NOTICE = "notice", "One notice"
        TEMPLATE = "template", "A template"
        EVERYTHING = "everything", "Everything"

    id = models.UUIDField(primary_key=True)
    scope = models.TextField(choices=Scope)
    # An opaque recipient key, a notice's id or a template's key.
    target = models.TextField()
    placed_at = models.DateTimeField()
    placed_by = models.TextField()
    event_id = models.UUIDField()
    released_at = models.DateTimeField(null=True)
    released_by = models.TextField(default="")
    last_stopped_purge_at = models.DateTimeField(null=True)

    class Meta:
        triggers = [never_deleted()]
