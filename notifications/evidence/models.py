from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

import orjson
from django.contrib.postgres.fields import ArrayField, DateTimeRangeField
from django.contrib.postgres.indexes import GinIndex, GistIndex
from django.db import models

from notifications.content.models import Template
from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.triggers import append_only, never_deleted
from notifications.ledger import recipients
from notifications.ledger.models import Notice
from notifications.ledger.recipients import Recipient


class UnsealedRows(models.Model):
    """Rows that one statement wrote, and that await a seal. A trigger adds this, so it commits with them."""

    kind = models.TextField()
    ids = ArrayField(models.UUIDField())

    class Meta:
        db_table = "evidence_waiting"


class Seal(models.Model):
    """A signed Merkle root over some rows of one kind. It names the seal before it, so seals form a chain."""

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
    def payload(self) -> dict[str, Any]:
        """The parsed statement, which is empty if it has been damaged."""
        try:
            return dict(orjson.loads(self.statement))
        except (ValueError, TypeError):
            return {}

    @property
    def made_at(self) -> datetime | None:
        try:
            return datetime.fromisoformat(self.payload["at"])
        except (KeyError, ValueError, TypeError):
            return None

    @property
    def signed(self) -> dict[str, str]:
        return {"statement": self.statement, "signature": self.signature}


class PurgedRows(models.Model):
    """The rows of one seal that retention has purged."""

    seal_number = models.BigIntegerField(primary_key=True)
    ids = ArrayField(models.UUIDField())
    # A keyed hash of the above, so that someone with only the database cannot pass a deletion off as a purge.
    voucher = models.UUIDField()

    class Meta:
        db_table = "evidence_gap"


class PurgeBatch(models.Model):
    """The notices whose records one purge removed. Its audit event says when, and under which period."""

    event_id = models.UUIDField(primary_key=True)
    notice_ids = ArrayField(models.UUIDField())

    class Meta:
        indexes = [GinIndex(fields=["notice_ids"], name="purge_by_notice")]


class WebhookProgress(models.Model):
    """The last seal that a receiver has acknowledged. Its URL may hold a token, so this has a hash of it."""

    receiver = models.UUIDField(primary_key=True)
    seal_number = models.BigIntegerField(default=0)
    fault = models.TextField(default="")


class Verification(models.Model):
    """The result of one verification of the whole record."""

    id = models.UUIDField(primary_key=True)
    at = models.DateTimeField()
    actor_name = models.TextField()
    seals = models.BigIntegerField()
    rows = models.BigIntegerField()
    problem_count = models.BigIntegerField()
    # The first few hundred.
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
    """How far retention has purged the content of a template's notices, and which of them it had to skip."""

    template = models.OneToOneField(Template, models.CASCADE, primary_key=True, related_name="+")
    done_until = models.UUIDField()
    skipped = ArrayField(models.UUIDField(), default=list)

    class Meta:
        db_table = "evidence_sweep"


class Keyed(NamedTuple):
    """What a hold can name of a notice, a mailing's row or a suppression."""

    id: UUID
    template_key: str | None = None
    recipient_id_key: UUID | None = None
    email_key: UUID | None = None
    sms_key: UUID | None = None

    @classmethod
    def read(cls, rows: models.QuerySet[Any], template: str = "template") -> list["Keyed"]:
        return list(map(cls._make, rows.values_list("id", f"{template}__key", *cls._fields[2:])))

    @property
    def address_keys(self) -> list[UUID]:
        return [key for key in (self.email_key, self.sms_key) if key]


class HoldQuerySet(models.QuerySet["Hold"]):
    def active(self) -> "HoldQuerySet":
        return self.filter(released_at=None)

    def naming(self, targets: Iterable[object]) -> list["Hold"]:
        """The active holds on any of these recipient keys, notice ids or template keys, or on everything."""
        named = models.Q(target__in={*map(str, targets)}) | models.Q(scope=Hold.Scope.EVERYTHING)
        return list(self.active().filter(named))

    def covering(self, notice_ids: Collection[UUID]) -> dict["Hold", set[UUID]]:
        """Each active hold that covers any of these notices, with the notices that it covers."""
        if not self.active().exists():
            return {}
        return self.covering_rows(Keyed.read(Notice.objects.filter(id__in=sql.among(notice_ids))))

    def covering_rows(self, rows: Collection[Keyed]) -> dict["Hold", set[UUID]]:
        """Each active hold that covers any of these rows, with the ids of those that it covers."""
        holds = list(self.active()) if rows else []
        named = {str(name) for row in rows for name in row if name}
        # A hold on an id also covers what went to its addresses with no id.
        without_id = {key for row in rows if not row.recipient_id_key for key in row.address_keys}
        held = {UUID(hold.target) for hold in holds if hold.scope == Hold.Scope.RECIPIENT}
        named.update(map(str, recipients.ids_using(without_id, among=held)))
        covered = {
            hold: {row.id for row in rows if hold.covers(row)}
            for hold in holds
            if hold.target in named or hold.scope == Hold.Scope.EVERYTHING
        }
        return {hold: ids for hold, ids in covered.items() if ids}


class Hold(models.Model):
    """A legal hold, which `recipients.holds` places and releases. The table is here because retention obeys it.

    Its reason is the note of the audit event that placed it.
    """

    class Scope(models.TextChoices):
        RECIPIENT = "recipient", "A recipient"
        NOTICE = "notice", "One notice"
        TEMPLATE = "template", "A template"
        EVERYTHING = "everything", "Everything"

    id = models.UUIDField(primary_key=True)
    scope = models.TextField(choices=Scope)
    # A `Recipient`'s key, a notice's id or a template's key.
    target = models.TextField()
    placed_at = models.DateTimeField()
    placed_by = models.TextField()
    event_id = models.UUIDField()
    released_at = models.DateTimeField(null=True)
    released_by = models.TextField(default="")
    last_stopped_purge_at = models.DateTimeField(null=True)

    objects = HoldQuerySet.as_manager()

    class Meta:
        triggers = [never_deleted()]

    @cached_property
    def recipient(self) -> Recipient:
        return Recipient(UUID(self.target))

    @cached_property
    def left_out(self) -> frozenset[UUID]:
        """The addresses and notices that a hold on a recipient does not cover. Its audit event seals them."""
        detail = AuditEvent.objects.filter(id=self.event_id).values_list("detail", flat=True).first() or {}
        return frozenset(map(UUID, detail.get("left_out", ())))

    def covers(self, row: Keyed) -> bool:
        match self.scope:
            case Hold.Scope.RECIPIENT:
                is_theirs = self.recipient.covers(
                    row.recipient_id_key, *row.address_keys, without=self.left_out
                )
                return is_theirs and row.id not in self.left_out
            case Hold.Scope.NOTICE:
                return self.target == str(row.id)
            case Hold.Scope.TEMPLATE:
                return self.target == row.template_key
        return True
