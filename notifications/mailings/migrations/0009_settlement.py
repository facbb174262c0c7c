"""A letter becomes one means of settling a person. Its table and columns stay."""

import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mailings", "0008_encrypted_names")]

    operations = [
        # A trigger's name is derived from its model's, so the same ones are made again.
        pgtrigger.migrations.RemoveTrigger(model_name="letter", name="never_updated"),
        pgtrigger.migrations.RemoveTrigger(model_name="letter", name="never_deleted"),
        pgtrigger.migrations.RemoveTrigger(model_name="letter", name="never_truncated"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Letter", "mailings_letter"),
                migrations.RenameModel("Letter", "Settlement"),
                migrations.AlterField("Settlement", "sent_on", models.DateField(db_column="sent_on")),
                migrations.RenameField("Settlement", "sent_on", "on"),
            ]
        ),
        migrations.AlterField("Settlement", "row_id", models.UUIDField(db_index=True)),
        migrations.AddField(
            "Settlement",
            "means",
            models.TextField(
                choices=[
                    ("letter", "Letter"),
                    ("call", "Call"),
                    ("attested", "Attested"),
                    ("not_needed", "Not Needed"),
                ],
                default="letter",
            ),
            preserve_default=False,
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="settlement",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="a59505b8dd2b1de6e41270a3f6d25449faae93f7",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_aaa4b",
                    table="mailings_letter",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="settlement",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="d5fcc7bb3bc6657ee960d4d9540ae386e4f8b988",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_f0f8e",
                    table="mailings_letter",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="settlement",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="7d4ea5f228686dda49a4cdb6f956211a56f0106b",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_2e17f",
                    table="mailings_letter",
                    when="BEFORE",
                ),
            ),
        ),
    ]
