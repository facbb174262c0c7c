from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("content", "0002_signature_tie"),
        ("ledger", "0002_held_priority"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("status__in", ["pending", "delivered"]), _negated=True),
                fields=["status", "template", "id"],
                name="notice_by_outcome",
            ),
        ),
    ]
