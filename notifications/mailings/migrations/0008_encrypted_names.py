from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mailings", "0007_people")]

    # The columns keep their names, which seals and triggers use.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("mailing", "name", "clear_name"),
                migrations.AlterField(
                    "mailing", "clear_name", models.CharField(db_column="name", max_length=150)
                ),
                migrations.RenameField("upload", "matching", "stored_matching"),
                migrations.AlterField(
                    "upload", "stored_matching", models.JSONField(db_column="matching", null=True)
                ),
            ]
        )
    ]
