from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("suppression", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="suppression",
            index=models.Index(fields=["channel", "id"], name="suppression_by_channel"),
        ),
        migrations.AddIndex(
            model_name="suppression",
            index=models.Index(
                fields=["reason", "channel", "id"], include=("lifted_at",), name="suppression_by_both"
            ),
        ),
    ]
