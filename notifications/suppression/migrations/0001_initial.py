import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Suppression",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("recipient_key", models.UUIDField()),
                ("channel", models.TextField()),
                ("reason", models.TextField()),
                ("scope", models.TextField(choices=[("all", "All"), ("optional", "Optional")])),
                ("created_at", models.DateTimeField()),
                ("notice_id", models.UUIDField(null=True)),
                ("observation_id", models.UUIDField(null=True)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("lifted_by", models.TextField(blank=True)),
                ("lift_note_id", models.UUIDField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["recipient_key"], name="suppression_by_recipient"),
                    models.Index(fields=["reason", "id"], name="suppression_by_reason"),
                    models.Index(
                        condition=models.Q(("lifted_at__isnull", False)),
                        fields=["id"],
                        name="suppression_lifted",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("lifted_at", None)),
                        fields=("recipient_key", "channel", "reason", "scope"),
                        name="one_active_suppression",
                    )
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="suppression",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="324f40a39d37604744ba458c14f207c32d707a20",
                    operation='UPDATE OF "recipient_key", "channel", "reason", "scope", "created_at", "notice_id", "observation_id"',
                    pgid="pgtrigger_frozen_columns_eaaaf",
                    table="suppression_suppression",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="suppression",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="b8ea7377e2c6be448ab6765fd59796c09c3e6a74",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_01750",
                    table="suppression_suppression",
                    when="BEFORE",
                ),
            ),
        ),
    ]
