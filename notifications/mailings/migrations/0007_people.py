"""Gives each row its person, and each row that still has its cells the key of its recipient's id."""

import pgtrigger.compiler
import pgtrigger.migrations
from django.apps.registry import Apps
from django.db import migrations, models

from notifications.core import sql
from notifications.core.batches import ids_in_batches
from notifications.core.encryption import keyring
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.encryption.records import decrypt_records

# A row that repeated a key at another address is someone else. Verification derives the same.
PEOPLE = """
    UPDATE mailings_row item SET person_key = coalesce(
        CASE WHEN starts_with(problem, 'It repeats the recipient of row') THEN (
            SELECT CASE WHEN first.addresses <> concat(item.email_key, item.sms_key)
                THEN md5(concat(item.key, item.email_key, item.sms_key))::uuid END
            FROM (
                SELECT concat(email_key, sms_key) AS addresses, 1 AS place FROM mailings_row
                WHERE key = item.key AND notice_id IS NULL
                    AND (upload_id = item.upload_id AND standing <> 'rejected') IS TRUE
                UNION ALL SELECT concat(email_key, sms_key), 2 FROM ledger_notice WHERE key_hash = item.key
            ) first
            WHERE first.addresses <> '' AND concat(item.email_key, item.sms_key) <> '' ORDER BY place LIMIT 1
        ) END, key, id
    )
"""
SET_IDS = """
    UPDATE mailings_row SET recipient_id_key = new.key
    FROM unnest(%s::uuid[], %s::uuid[]) AS new (id, key) WHERE mailings_row.id = new.id
"""


def fill_in_ids(apps: Apps, schema_editor: object) -> None:
    unsent = apps.get_model("mailings", "MailingRow").objects.filter(notice_id=None)
    for ids in ids_in_batches(unsent, 5000):
        # With another key, this refuses before it stores hashes that nothing would match.
        keyring.in_force("hash")
        keys = {
            row_id: keyed_hash("reference", typed.strip().lower().encode())
            for row_id, plaintext in decrypt_records(ids).items()
            if (typed := plaintext.metadata.get("recipient_id"))
        }
        sql.execute(SET_IDS, [list(keys), list(keys.values())])


class Migration(migrations.Migration):
    dependencies = [
        ("mailings", "0006_record_deletions"),
    ]

    operations = [
        migrations.AddField(
            model_name="mailingrow",
            name="change",
            field=models.TextField(
                blank=True,
                choices=[
                    ("new", "New"),
                    ("unchanged", "Unchanged"),
                    ("changed", "Changed"),
                    ("same_person", "Same Person"),
                    ("other_person", "Other Person"),
                    ("undecided", "Undecided"),
                ],
            ),
        ),
        migrations.AddField(
            model_name="mailingrow",
            name="data_hash",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="mailingrow",
            name="earlier_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="mailingrow",
            name="fingerprint",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="mailingrow",
            name="person_key",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="mailingrow",
            name="recipient_id_key",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="mailingrow",
            name="version",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="upload",
            name="choices",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="mailingrow",
            name="standing",
            field=models.TextField(
                choices=[
                    ("ready", "To be sent"),
                    ("suppressed", "Suppressed"),
                    ("repeat", "Already sent from another file"),
                    ("rejected", "Rejected"),
                    ("replaced", "Replaced by a later file"),
                ]
            ),
        ),
        migrations.RunSQL(PEOPLE, migrations.RunSQL.noop),
        migrations.RunPython(fill_in_ids, migrations.RunPython.noop),
        migrations.AlterField(model_name="mailingrow", name="person_key", field=models.UUIDField()),
        migrations.AddIndex(
            model_name="mailingrow",
            index=models.Index(fields=["person_key"], name="row_by_person"),
        ),
        migrations.AddIndex(
            model_name="mailingrow",
            index=models.Index(
                condition=models.Q(("recipient_id_key__isnull", False)),
                fields=["recipient_id_key"],
                name="row_by_recipient_id",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="upload",
            trigger=pgtrigger.compiler.Trigger(
                name="choices_stay",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.digest <> '' AND OLD.choices IS DISTINCT FROM NEW.choices)",
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'A file that has been checked keeps its choices';",
                    hash="cf43bfa88e0f99fddc2c265a7e3690ae1e07b417",
                    operation="UPDATE",
                    pgid="pgtrigger_choices_stay_ef6ec",
                    table="mailings_upload",
                    when="AFTER",
                ),
            ),
        ),
    ]
