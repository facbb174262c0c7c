"""Renames five models. Their tables stay as they are."""

import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations

RENAMED = {
    "Stoppage": "SendingPause",
    "Control": "ProviderControl",
    "HeldPriority": "PausedPriority",
    "Pause": "Throttle",
    "Pace": "RateLimit",
}


class Migration(migrations.Migration):
    dependencies = [("ledger", "0004_footer_pause")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *(migrations.AlterModelTable(old, f"ledger_{old.lower()}") for old in RENAMED),
                *(migrations.RenameModel(old, new) for old, new in RENAMED.items()),
            ]
        ),
        # A trigger's name is derived from its model's, so the same two are made again.
        pgtrigger.migrations.RemoveTrigger(
            model_name="sendingpause",
            name="frozen_columns",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="sendingpause",
            name="never_deleted",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="sendingpause",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="f34a4a74ab4d83410253f7c0642de1b3e70401c5",
                    operation='UPDATE OF "id", "provider", "template_id", "cause", "since", "by"',
                    pgid="pgtrigger_frozen_columns_ee9d5",
                    table="ledger_stoppage",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="sendingpause",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="64fae1ef9d475eefde64455d78741f74c0157e11",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_561f1",
                    table="ledger_stoppage",
                    when="BEFORE",
                ),
            ),
        ),
    ]
