from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("inbox", "0002_replies")]

    operations = [
        migrations.AddIndex(
            model_name="inboundevent",
            index=models.Index(
                condition=~models.Q(fate__in=["waiting", "applied"]),
                fields=["notice_id"],
                name="arrival_by_notice",
            ),
        ),
        migrations.AddIndex(
            model_name="inboundevent",
            index=models.Index(
                condition=models.Q(recipient_key__isnull=False),
                fields=["recipient_key"],
                name="arrival_by_sender",
            ),
        ),
    ]
