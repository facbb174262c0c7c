from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("mailings", "0004_pause_words")]

    # Only the model's name changes. Its table, indexes and trigger stay as they are.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Row", "mailings_row"),
                migrations.RenameModel("Row", "MailingRow"),
            ]
        )
    ]
