from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recovery", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LostSend",
            fields=[
                ("key_hash", models.UUIDField(primary_key=True, serialize=False)),
                ("audience", models.UUIDField(db_index=True, null=True)),
                ("noticed_at", models.DateTimeField()),
                ("notice_id", models.UUIDField(db_index=True, null=True)),
            ],
        ),
        migrations.AddField(
            model_name="recovery",
            name="sends_known",
            field=models.BooleanField(default=False),
        ),
    ]
