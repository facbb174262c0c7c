"""Renames a model. Its table and indexes stay as they are."""

import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("mailings", "0004_pause_words")]

    operations = [
        # A trigger's name is derived from its model's, so the same one is made again.
        pgtrigger.migrations.RemoveTrigger(model_name="row", name="sent_only_once_confirmed"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Row", "mailings_row"),
                migrations.RenameModel("Row", "MailingRow"),
            ]
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="mailingrow",
            trigger=pgtrigger.compiler.Trigger(
                name="sent_only_once_confirmed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (NEW.notice_id IS NOT NULL)",
                    func="\n                    IF NOT EXISTS (SELECT FROM mailings_confirmation WHERE upload_id = NEW.upload_id) THEN\n                        RAISE integrity_constraint_violation USING MESSAGE = 'A row is sent only after a second person has confirmed its file';\n                    END IF;\n                    RETURN NEW;\n                ",
                    hash="ad54697ed825aac92c8b4f96cf8994974a87c5e7",
                    operation="INSERT OR UPDATE",
                    pgid="pgtrigger_sent_only_once_confirmed_9f9b6",
                    table="mailings_row",
                    when="BEFORE",
                ),
            ),
        ),
    ]
