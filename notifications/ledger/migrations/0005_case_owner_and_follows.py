import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("content", "0003_comment_withdrawal_and_more"),
        ("ledger", "0004_traffic"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="notice",
            name="intent_is_frozen",
        ),
        migrations.RemoveIndex(
            model_name="case",
            name="case_open",
        ),
        migrations.AddField(
            model_name="case",
            name="owner",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="follows_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(condition=models.Q(("resolved_at", None)), fields=["id"], name="case_open"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("resolved_at", None)), fields=["deadline", "id"], name="case_by_deadline"
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("follows_id__isnull", False)),
                fields=["follows_id", "id"],
                name="notice_by_follows_id",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="notice",
            trigger=pgtrigger.compiler.Trigger(
                name="intent_is_frozen",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'Only the status of a notice can change';",
                    hash="6d19ee879116680c11e6dcf64543ad82e3b27f44",
                    operation='UPDATE OF "id", "key_hash", "fingerprint", "template_id", "revision_id", "created_at", "actor_id", "actor_name", "locale", "time_zone", "priority", "send_at", "expires_at", "replaces_id", "email_key", "sms_key", "email_hash", "sms_hash", "reference_key", "recipient_id_key", "follows_id", "made_up", "is_test"',
                    pgid="pgtrigger_intent_is_frozen_f88d3",
                    table="ledger_notice",
                    when="BEFORE",
                ),
            ),
        ),
    ]
