import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("content", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Letter",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("row_id", models.UUIDField(unique=True)),
                ("sent_on", models.DateField()),
                ("name", models.TextField()),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Mailing",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField()),
                ("made_up", models.BooleanField(default=False)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("draft", "Draft"),
                            ("sending", "Sending"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                            ("cancelling", "Cancelling"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="draft",
                    ),
                ),
                (
                    "pause",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("by_person", "A person paused it."),
                            ("bounces", "It paused itself because too many notices bounced."),
                            ("complaints", "It paused itself because too many recipients complained."),
                            (
                                "revision",
                                "It paused itself because the confirmed revision is no longer the released one.",
                            ),
                            ("fault", "It paused itself because of a fault, which is in the log."),
                        ],
                    ),
                ),
                ("priority", models.SmallIntegerField(null=True, unique=True)),
                ("pace", models.IntegerField(default=3000, null=True)),
                ("paced_until", models.DateTimeField(null=True)),
                ("running_since", models.DateTimeField(null=True)),
                ("watched_until", models.DateTimeField(null=True)),
                ("queued", models.IntegerField(default=0)),
                ("bounces", models.IntegerField(default=0)),
                ("complaints", models.IntegerField(default=0)),
                ("cancelled_until", models.UUIDField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Row",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.IntegerField()),
                ("key", models.UUIDField(null=True)),
                (
                    "standing",
                    models.TextField(
                        choices=[
                            ("ready", "To be sent"),
                            ("suppressed", "Suppressed"),
                            ("repeat", "Already sent from another file"),
                            ("rejected", "Rejected"),
                        ]
                    ),
                ),
                ("column", models.TextField()),
                ("problem", models.TextField()),
                ("locale", models.TextField()),
                ("email_key", models.UUIDField(null=True)),
                ("sms_key", models.UUIDField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("notice_id", models.UUIDField(null=True)),
                ("counted", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("sha256", models.TextField()),
                ("columns", models.JSONField()),
                ("reading_id", models.UUIDField(null=True)),
                ("checking_id", models.UUIDField(null=True)),
                ("matching", models.JSONField(null=True)),
                ("counts", models.JSONField(default=dict)),
                ("digest", models.TextField(blank=True)),
                ("discarded", models.BooleanField(default=False)),
                ("content_purged", models.BooleanField(default=False)),
                ("rows_missing", models.BooleanField(default=False)),
                ("purged", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Confirmation",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.IntegerField()),
                ("digest", models.TextField()),
                ("preparer_name", models.TextField()),
                ("name", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="letter",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="4fb3661db9094149619faf21a0c9fd035029ca0f",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_0a890",
                    table="mailings_letter",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="letter",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="e811e420ed5e0a479f450a80e060b5505d3cf201",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_a9c67",
                    table="mailings_letter",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="letter",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="1ab8d2fde6e46bd4aa5bffd8a51011cbc1ae2899",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_90ada",
                    table="mailings_letter",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="mailing",
            name="revision",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="content.revision",
            ),
        ),
        migrations.AddField(
            model_name="mailing",
            name="template",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="content.template"
            ),
        ),
        migrations.AddField(
            model_name="confirmation",
            name="mailing",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="mailings.mailing"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="mailing",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="uploads", to="mailings.mailing"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="prepared_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="revision",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="content.revision",
            ),
        ),
        migrations.AddField(
            model_name="row",
            name="upload",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="rows",
                to="mailings.upload",
            ),
        ),
        migrations.AddField(
            model_name="confirmation",
            name="upload",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="confirmation", to="mailings.upload"
            ),
        ),
        migrations.AddIndex(
            model_name="mailing",
            index=models.Index(fields=["state"], name="mailing_by_state"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="upload",
            trigger=pgtrigger.compiler.Trigger(
                name="checked_file_stays",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.digest <> '' AND (OLD.digest, OLD.mailing_id, OLD.sha256, OLD.matching, OLD.revision_id, OLD.counts) IS DISTINCT FROM (NEW.digest, NEW.mailing_id, NEW.sha256, NEW.matching, NEW.revision_id, NEW.counts))",
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'A file that has been checked keeps its matching and its revision';",
                    hash="5b4a705db97f755a4eceb28013aa91851de173ef",
                    operation="UPDATE",
                    pgid="pgtrigger_checked_file_stays_6d15c",
                    table="mailings_upload",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="upload",
            trigger=pgtrigger.compiler.Trigger(
                name="preparer_stays",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.prepared_by_id IS NOT NULL AND OLD.prepared_by_id IS DISTINCT FROM NEW.prepared_by_id)",
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'A file keeps the person who prepared it';",
                    hash="b7ef2b5224224407c0aba7344c58ae5f1822075d",
                    operation="UPDATE",
                    pgid="pgtrigger_preparer_stays_f4d45",
                    table="mailings_upload",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(fields=["upload", "id"], name="row_by_upload"),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(condition=models.Q(("notice_id", None)), fields=["key"], name="row_by_key"),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(
                condition=models.Q(("standing", "ready"), _negated=True),
                fields=["upload", "standing", "id"],
                name="row_not_ready",
            ),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["upload", "due_at", "id"],
                name="row_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(
                condition=models.Q(("email_key__isnull", False)), fields=["email_key"], name="row_by_email"
            ),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(
                condition=models.Q(("sms_key__isnull", False)), fields=["sms_key"], name="row_by_phone"
            ),
        ),
        migrations.AddConstraint(
            model_name="row",
            constraint=models.UniqueConstraint(
                condition=models.Q(("notice_id__isnull", False)),
                fields=("key",),
                name="one_notice_for_a_row_key",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="row",
            trigger=pgtrigger.compiler.Trigger(
                name="sent_only_once_confirmed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (NEW.notice_id IS NOT NULL)",
                    func="\n                    IF NOT EXISTS (SELECT FROM mailings_confirmation WHERE upload_id = NEW.upload_id) THEN\n                        RAISE integrity_constraint_violation USING MESSAGE = 'A row is sent only after a second person has confirmed its file';\n                    END IF;\n                    RETURN NEW;\n                ",
                    hash="593c0f13c8e2070a698e6f41871a2b416d9ddf3d",
                    operation="INSERT OR UPDATE",
                    pgid="pgtrigger_sent_only_once_confirmed_a3b32",
                    table="mailings_row",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="confirmation",
            constraint=models.UniqueConstraint(fields=("mailing", "number"), name="one_file_for_a_number"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="confirmation",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="a141e347fb70c56da6b6ba680f427e6822be6d42",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_a8569",
                    table="mailings_confirmation",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="confirmation",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="46f14fe1bc1ae9915610da6c769f876090a31cad",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_ed846",
                    table="mailings_confirmation",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="confirmation",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="c0a0ddd7a38748c4595ae54c2626b25b0e4f82fc",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_a8e43",
                    table="mailings_confirmation",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="confirmation",
            trigger=pgtrigger.compiler.Trigger(
                name="by_a_second_person",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    IF NOT EXISTS (\n                        SELECT FROM mailings_upload WHERE id = NEW.upload_id AND mailing_id = NEW.mailing_id\n                        AND digest = NEW.digest AND digest <> '' AND NOT discarded AND prepared_by_id <> NEW.person_id\n                    ) THEN\n                        RAISE integrity_constraint_violation USING MESSAGE = 'A file is confirmed as it was checked, and not by the person who prepared it';\n                    END IF;\n                    RETURN NEW;\n                ",
                    hash="cd466bd4d1552cf7c78f361b3419478f464a5ed5",
                    operation="INSERT",
                    pgid="pgtrigger_by_a_second_person_5ec2f",
                    table="mailings_confirmation",
                    when="BEFORE",
                ),
            ),
        ),
    ]
