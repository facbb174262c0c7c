from django.db import migrations

RENAMED = {
    "Waiting": "UnsealedRows",
    "Gap": "PurgedRows",
    "Period": "RetentionPeriod",
    "Sweep": "RetentionProgress",
}


class Migration(migrations.Migration):
    dependencies = [("evidence", "0003_record_what_was_implied")]

    # Only the names in Python change. Each table is first pinned to the name that it has.
    operations = [
        *(migrations.AlterModelTable(old, f"evidence_{old.lower()}") for old in RENAMED),
        *(migrations.RenameModel(old, new) for old, new in RENAMED.items()),
    ]
