from django.db import migrations

_KEYS = ("email_key", "sms_key", "reference_key", "recipient_id_key")


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial")]

    # Where a few recipients get most notices, the planner would expect any other to turn up soon too,
    # and would read the whole table to find that one has none.
    operations = [
        migrations.RunSQL(
            [f"ALTER TABLE ledger_notice ALTER {key} SET (n_distinct = -1)" for key in _KEYS],
            migrations.RunSQL.noop,
        )
    ]
