import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("actor_kind", models.TextField()),
                ("actor_id", models.TextField()),
                ("actor_name", models.TextField()),
                ("action", models.TextField()),
                ("object_kind", models.TextField()),
                ("object_id", models.TextField()),
                ("detail", models.JSONField()),
                ("has_note", models.BooleanField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["object_id", "id"], name="audit_by_object"),
                    models.Index(fields=["actor_id", "id"], name="audit_by_actor"),
                    models.Index(fields=["action", "id"], name="audit_by_action"),
                    models.Index(
                        condition=models.Q(("has_note", True)), fields=["id"], name="audit_with_note"
                    ),
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="auditevent",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="ee960159bbf2f8fa1d724451852de3d34d2188b7",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_c1e9a",
                    table="audit_auditevent",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="auditevent",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="cfdd2c444d4d172cee89b7c083da5a72684cfce7",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_200d8",
                    table="audit_auditevent",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="auditevent",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="009dc7234de790100e87e265e1f07be93c1409bc",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_cf96e",
                    table="audit_auditevent",
                    when="BEFORE",
                ),
            ),
        ),
    ]
