"""Gives notices their mailing's id. Version 0.1.0 gave each mailing a priority of its own in place of one."""

import uuid

import django.db.models.functions.comparison
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

FILL = (
    """
    UPDATE ledger_notice notice SET mailing_id = mailing.id
    FROM mailings_mailing mailing WHERE notice.priority = mailing.priority
    """,
    # A reissue had its template's priority.
    """
    UPDATE ledger_notice notice SET mailing_id = other.mailing_id FROM ledger_notice other
    WHERE notice.duty_id = other.duty_id AND notice.mailing_id IS NULL AND other.mailing_id IS NOT NULL
    """,
    """
    UPDATE ledger_attempt attempt SET mailing_id = notice.mailing_id,
        awaits_pace = notice.replaces_id IS NOT NULL AND number = 1 AND state = 'queued'
    FROM ledger_notice notice WHERE notice.id = attempt.notice_id AND notice.mailing_id IS NOT NULL
    """,
    "INSERT INTO ledger_pausedmailing SELECT id FROM mailings_mailing JOIN ledger_heldpriority USING (priority)",
    "INSERT INTO ledger_cancelledmailing SELECT id FROM mailings_mailing WHERE state IN ('cancelling', 'cancelled')",
)


class Migration(migrations.Migration):
    dependencies = [
        ("mailings", "0001_initial"),
        ("ledger", "0005_model_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="CancelledMailing",
            fields=[
                ("mailing_id", models.UUIDField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="PausedMailing",
            fields=[
                ("mailing_id", models.UUIDField(primary_key=True, serialize=False)),
            ],
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="attempt",
            name="frozen_columns",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="notice",
            name="intent_is_frozen",
        ),
        migrations.RemoveIndex(
            model_name="attempt",
            name="attempt_to_send",
        ),
        migrations.AddField(
            model_name="attempt",
            name="awaits_pace",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="attempt",
            name="mailing_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="notice",
            name="mailing_id",
            field=models.UUIDField(null=True),
        ),
        migrations.RunSQL(FILL, migrations.RunSQL.noop),
        migrations.DeleteModel(name="PausedPriority"),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                django.db.models.functions.comparison.Coalesce(
                    "mailing_id", uuid.UUID("00000000-0000-0000-0000-000000000000")
                ),
                models.F("awaits_pace"),
                models.F("channel"),
                models.F("revision_id"),
                models.F("steer"),
                models.F("due_at"),
                condition=models.Q(("due_at__isnull", False), ("provider__isnull", True)),
                name="attempt_to_send",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("mailing_id__isnull", False)),
                fields=["mailing_id", "id"],
                name="notice_by_mailing_id",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="99b920f733ede988f81aadfe94928f30d67f64b9",
                    operation='UPDATE OF "id", "notice_id", "number", "channel", "why", "revision_id", "content_hash", "priority", "created_at", "mailing_id"',
                    pgid="pgtrigger_frozen_columns_74c05",
                    table="ledger_attempt",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="notice",
            trigger=pgtrigger.compiler.Trigger(
                name="intent_is_frozen",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'Only the status of a notice can change';",
                    hash="1fc4d4940fdec55aa892532c9437b55b49d32828",
                    operation='UPDATE OF "id", "key_hash", "fingerprint", "template_id", "revision_id", "created_at", "actor_id", "actor_name", "locale", "time_zone", "priority", "send_at", "expires_at", "replaces_id", "email_key", "sms_key", "email_hash", "sms_hash", "reference_key", "recipient_id_key", "follows_id", "made_up", "is_test", "mailing_id"',
                    pgid="pgtrigger_intent_is_frozen_f88d3",
                    table="ledger_notice",
                    when="AFTER",
                ),
            ),
        ),
    ]
