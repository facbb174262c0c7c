import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("content", "0002_revision_never_truncated_signature_never_truncated"),
        ("ledger", "0003_pace"),
    ]

    operations = [
        migrations.CreateModel(
            name="Control",
            fields=[
                ("provider", models.TextField(primary_key=True, serialize=False)),
                ("failures_in_a_row", models.IntegerField(db_default=0)),
                ("pace", models.IntegerField(db_default=20, default=20)),
                ("resumed_at", models.DateTimeField(null=True)),
                ("takes_over", models.BooleanField(db_default=True, default=True)),
                ("observing_since", models.DateTimeField(null=True)),
                ("enforced_since", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Route",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.TextField()),
                ("provider", models.TextField()),
                ("only", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Stoppage",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("provider", models.TextField()),
                (
                    "cause",
                    models.TextField(
                        choices=[
                            ("by_person", "By Person"),
                            ("account_refused", "Account Refused"),
                            ("failing", "Failing"),
                        ]
                    ),
                ),
                ("since", models.DateTimeField()),
                ("by", models.TextField()),
                ("probe_at", models.DateTimeField(null=True)),
                ("probed", models.BooleanField(default=False)),
                ("ended_at", models.DateTimeField(null=True)),
                ("ended_by", models.TextField()),
                ("end_event_id", models.UUIDField(null=True)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="attempt",
            name="attempt_to_send",
        ),
        migrations.AddField(
            model_name="attempt",
            name="steer",
            field=models.TextField(db_default=""),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("state", "queued")),
                fields=["channel", "priority", "revision_id", "steer", "due_at"],
                name="attempt_to_send",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("state", "submission_unknown")),
                fields=["provider"],
                name="attempt_unknown",
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("act", "only_shown")), fields=["id"], name="decision_only_shown"
            ),
        ),
        migrations.AddField(
            model_name="route",
            name="template",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="content.template",
            ),
        ),
        migrations.AddField(
            model_name="stoppage",
            name="template",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="content.template",
            ),
        ),
        migrations.AddConstraint(
            model_name="route",
            constraint=models.UniqueConstraint(fields=("template", "channel"), name="one_route"),
        ),
        migrations.AddIndex(
            model_name="stoppage",
            index=models.Index(fields=["ended_at"], name="stoppage_by_end"),
        ),
        migrations.AddConstraint(
            model_name="stoppage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)),
                fields=("provider", "template", "cause"),
                name="one_open_stoppage",
                nulls_distinct=False,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="stoppage",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="86d232e4538587f6dd19c03547a9606f73c563fc",
                    operation='UPDATE OF "id", "provider", "template_id", "cause", "since", "by"',
                    pgid="pgtrigger_frozen_columns_92919",
                    table="ledger_stoppage",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="stoppage",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="f1c65fce6adb3365687e4321a8c484270c50aeda",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_8ef17",
                    table="ledger_stoppage",
                    when="BEFORE",
                ),
            ),
        ),
    ]
