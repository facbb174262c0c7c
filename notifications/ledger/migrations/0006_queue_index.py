from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0005_case_owner_and_follows"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="attempt",
            name="attempt_to_send",
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), ("provider__isnull", True)),
                fields=["channel", "priority", "revision_id", "steer", "due_at"],
                name="attempt_to_send",
            ),
        ),
    ]
