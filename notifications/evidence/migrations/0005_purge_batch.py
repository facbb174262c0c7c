import django.contrib.postgres.fields
import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evidence", "0004_plain_names")]

    operations = [
        migrations.CreateModel(
            name="PurgeBatch",
            fields=[
                ("event_id", models.UUIDField(primary_key=True, serialize=False)),
                ("notice_ids", django.contrib.postgres.fields.ArrayField(models.UUIDField(), size=None)),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(fields=["notice_ids"], name="purge_by_notice")
                ]
            },
        )
    ]
