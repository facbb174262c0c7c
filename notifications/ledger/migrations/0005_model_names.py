"""Renames five models. Their tables stay as they are."""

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
        )
    ]
