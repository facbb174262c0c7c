"""The ledger's tables. `LockedNotices` creates and updates notices, and `rules.records` explains the columns."""

from collections.abc import Sequence
from uuid import UUID

import pgtrigger
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from notifications.content.models import Revision, Template
from notifications.core.enums import State
from notifications.core.triggers import append_only, frozen_columns, never_deleted, refuse
from notifications.ledger.routing import models as routing_models  # noqa: F401
from notifications.ledger.rules.states import ORDER

_ORDER = "ARRAY[" + ", ".join(f"'{state}'" for state in ORDER) + "]"
# Every notice passes through this status, and would pay for an index twice.
_NOT_PENDING = ~Q(status="pending")
_RECIPIENT_KEYS = ("email_key", "sms_key", "recipient_id_key")
# Stands for null in the index of the send queue, since rows with a null cannot be compared.
NO_MAILING = UUID(int=0)


def _index_where_set(field: str, include: Sequence[str] = ()) -> models.Index:
    is_set = Q(**{f"{field}__isnull": False})
    return models.Index(fields=[field, "id"], name=f"notice_by_{field}", condition=is_set, include=include)


def _index_of_recipient(key: str) -> models.Index:
    """A recipient's addresses, and which notices they missed, are read from these indexes alone."""
    return _index_where_set(key, [*(other for other in _RECIPIENT_KEYS if other != key), "status"])


def _indexes_of_channel(channel: str) -> list[models.Index]:
    """A list by channel stays quick where the channel is rare, also for one template or one status."""
    tried = Q(**{f"tried_{channel}": True})
    return [
        models.Index(fields=["id"], name=f"{channel}_notice", condition=tried),
        models.Index(fields=["template", "id"], name=f"{channel}_notice_by_template", condition=tried),
        models.Index(
            fields=["status", "id"],
            name=f"{channel}_notice_by_status",
            condition=tried & _NOT_PENDING,
        ),
    ]


class Notice(models.Model):
    """One request to tell one recipient.

    Its addresses, references, data and content are in the encrypted record of its id.
    """

    id = models.UUIDField(primary_key=True)
    key_hash = models.UUIDField(unique=True)
    fingerprint = models.UUIDField()
    # Neither is ever deleted, and a constraint would have every intake lock the same two rows.
    template = models.ForeignKey(
        Template, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    revision = models.ForeignKey(
        Revision, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    created_at = models.DateTimeField()
    actor_id = models.TextField()
    actor_name = models.TextField()
    locale = models.TextField()
    time_zone = models.TextField()
    priority = models.SmallIntegerField()
    send_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    replaces_id = models.UUIDField(null=True)
    follows_id = models.UUIDField(null=True)
    email_key = models.UUIDField(null=True)
    sms_key = models.UUIDField(null=True)
    email_hash = models.BinaryField(null=True)
    sms_hash = models.BinaryField(null=True)
    reference_key = models.UUIDField(null=True)
    recipient_id_key = models.UUIDField(null=True)
    made_up = models.BooleanField()
    is_test = models.BooleanField()
    status = models.TextField()
    stopped = models.TextField()
    tried_email = models.BooleanField()
    tried_sms = models.BooleanField()
    # The first notice of its duty. Null until that has a copy, a correction or a reissue.
    duty_id = models.UUIDField(null=True)
    # Set for the notice of a mailing's row, and for its copies, corrections and reissues.
    mailing_id = models.UUIDField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["status", "id"], name="notice_by_status"),
            models.Index(fields=["template", "id"], name="notice_by_template"),
            models.Index(
                fields=["status", "template", "id"], name="notice_by_outcome", condition=_NOT_PENDING
            ),
            *map(_index_of_recipient, _RECIPIENT_KEYS),
            _index_where_set("reference_key"),
            _index_where_set("follows_id"),
            _index_where_set("duty_id"),
            _index_where_set("mailing_id"),
            *_indexes_of_channel("email"),
            *_indexes_of_channel("sms"),
        ]
        triggers = [
            refuse(
                "intent_is_frozen",
                "Only the status of a notice can change",
                pgtrigger.UpdateOf(
                    *(
                        "id",
                        "key_hash",
                        "fingerprint",
                        "template_id",
                        "revision_id",
                        "created_at",
                        "actor_id",
                    ),
                    *(
                        "actor_name",
                        "locale",
                        "time_zone",
                        "priority",
                        "send_at",
                        "expires_at",
                        "replaces_id",
                    ),
                    *("email_key", "sms_key", "email_hash", "sms_hash", "reference_key", "recipient_id_key"),
                    *("follows_id", "made_up", "is_test", "mailing_id"),
                ),
            ),
            never_deleted(),
        ]


class Attempt(models.Model):
    """One submission of a notice to one provider. A retry or a fallback is another attempt."""

    id = models.UUIDField(primary_key=True)
    notice = models.ForeignKey(Notice, models.DO_NOTHING, db_index=False, related_name="attempts")
    number = models.SmallIntegerField()
    channel = models.TextField()
    why = models.TextField()
    revision_id = models.BigIntegerField()
    content_hash = models.BinaryField()
    priority = models.SmallIntegerField()
    created_at = models.DateTimeField()
    provider = models.TextField(null=True)
    proof = models.TextField()
    sent_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    external_id = models.TextField(null=True)
    state = models.TextField()
    seen = models.SmallIntegerField()
    reason = models.TextField()
    step = models.SmallIntegerField()
    owed_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True)
    alarm_at = models.DateTimeField(null=True)
    decided = models.TextField()
    steer = models.TextField(db_default="")
    mailing_id = models.UUIDField(null=True)
    awaits_pace = models.BooleanField(db_default=False)

    class Meta:
        constraints = [
            # Attempt n + 1 is the successor of attempt n, so there is at most one.
            models.UniqueConstraint(fields=["notice", "number"], name="one_successor"),
            models.UniqueConstraint(
                fields=["notice"], condition=Q(state__in=["queued", "sending"]), name="one_live_attempt"
            ),
            models.UniqueConstraint(
                fields=["external_id", "provider"],
                condition=Q(external_id__isnull=False),
                name="one_attempt_for_a_provider_id",
            ),
            models.CheckConstraint(
                condition=Q(state__in=[state.value for state in State]), name="known_state"
            ),
        ]
        indexes = [
            models.Index(
                Coalesce("mailing_id", NO_MAILING),
                *("awaits_pace", "channel", "revision_id", "steer", "due_at"),
                name="attempt_to_send",
                # The queued ones, but not named by state: on statistics from before a backlog, a query
                # that named it would be planned through `one_live_attempt`, and read all of that.
                condition=Q(provider__isnull=True, due_at__isnull=False),
            ),
            models.Index(
                fields=["provider"], name="attempt_unknown", condition=Q(state="submission_unknown")
            ),
            models.Index(
                fields=["provider", "due_at"],
                name="attempt_to_check",
                condition=Q(provider__isnull=False, due_at__isnull=False),
            ),
            models.Index(
                fields=["state", "channel", "notice"],
                name="attempt_by_outcome",
                condition=~Q(state__in=["queued", "sending"]),
            ),
            models.Index(fields=["alarm_at"], name="attempt_alarm", condition=Q(alarm_at__isnull=False)),
        ]
        triggers = [
            frozen_columns(
                "id",
                "notice_id",
                "number",
                "channel",
                "why",
                "revision_id",
                "content_hash",
                "priority",
                "created_at",
                "mailing_id",
            ),
            refuse(
                "state_only_rises",
                "The state of an attempt only rises, and only a queued attempt is cancelled",
                pgtrigger.Update,
                "OLD.state <> NEW.state AND OLD.state <> 'queued' AND NOT coalesce("
                f"array_position({_ORDER}, NEW.state) > array_position({_ORDER}, OLD.state), false)",
            ),
            refuse(
                "submitted_once",
                "An attempt keeps its provider, time of submission and provider id",
                pgtrigger.Update,
                "(OLD.sent_at IS NOT NULL AND (OLD.sent_at, OLD.provider) IS DISTINCT FROM (NEW.sent_at, NEW.provider))"
                " OR (OLD.external_id IS NOT NULL AND OLD.external_id IS DISTINCT FROM NEW.external_id)",
            ),
            never_deleted(),
        ]


class Observation(models.Model):
    """One thing that was learnt about an attempt: a reply, a lookup, a webhook or a bounce."""

    id = models.UUIDField(primary_key=True)
    notice = models.ForeignKey(Notice, models.DO_NOTHING, related_name="observations")
    attempt_id = models.UUIDField()
    at = models.DateTimeField()
    source = models.TextField()
    answer = models.TextField()
    state = models.TextField()
    reason = models.TextField()
    external_id = models.TextField()
    provider_time = models.DateTimeField(null=True)
    status = models.TextField()
    code = models.TextField()
    weak = models.BooleanField()
    inferred = models.BooleanField()
    raw_hash = models.UUIDField(null=True)

    class Meta:
        triggers = append_only()


class Decision(models.Model):
    """Something that the policy or a person did to a notice, with its cause."""

    id = models.UUIDField(primary_key=True)
    notice = models.ForeignKey(Notice, models.DO_NOTHING, related_name="decisions")
    attempt_id = models.UUIDField(null=True)
    at = models.DateTimeField()
    act = models.TextField()
    cause = models.TextField()
    detail = models.JSONField()
    actor_name = models.TextField()
    note_id = models.UUIDField(null=True)

    class Meta:
        indexes = [models.Index(fields=["id"], name="decision_only_shown", condition=Q(act="only_shown"))]
        triggers = append_only()


class Case(models.Model):
    """A question about a notice that the evidence cannot answer, and a person must."""

    id = models.UUIDField(primary_key=True)
    notice = models.ForeignKey(Notice, models.DO_NOTHING, related_name="cases")
    attempt_id = models.UUIDField(null=True)
    cause = models.TextField()
    provider = models.TextField()
    opened_at = models.DateTimeField()
    deadline = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    resolution = models.TextField()
    resolved_by = models.TextField()
    owner = models.ForeignKey("accounts.Person", models.PROTECT, null=True, db_index=False, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["notice", "attempt_id", "cause"],
                condition=Q(resolved_at=None),
                nulls_distinct=False,
                name="one_open_case",
            )
        ]
        indexes = [
            models.Index(fields=["id"], name="case_open", condition=Q(resolved_at=None)),
            models.Index(fields=["deadline", "id"], name="case_by_deadline", condition=Q(resolved_at=None)),
        ]
        triggers = [frozen_columns("id", "notice_id", "attempt_id", "cause", "opened_at"), never_deleted()]


class Throttle(models.Model):
    """A provider asked us to wait, or refused the account's lookups. Every worker honours it."""

    provider = models.TextField()
    call = models.TextField()
    cause = models.TextField()
    until = models.DateTimeField()

    class Meta:
        db_table = "ledger_pause"
        constraints = [models.UniqueConstraint(fields=["provider", "call"], name="one_pause_for_a_call")]


class RateLimit(models.Model):
    """The token bucket for one provider and kind of call, shared by all workers. `room` counts its tokens."""

    provider = models.TextField()
    call = models.TextField()
    room = models.FloatField()
    at = models.DateTimeField()

    class Meta:
        db_table = "ledger_pace"
        constraints = [models.UniqueConstraint(fields=["provider", "call"], name="one_pace_for_a_call")]
