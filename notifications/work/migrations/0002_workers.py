from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("work", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("lane", models.IntegerField(unique=True)),
                ("host", models.TextField()),
                ("version", models.TextField()),
                ("set_up", models.TextField()),
                ("seconds_ahead", models.FloatField()),
                ("started_at", models.DateTimeField()),
                ("alive_until", models.DateTimeField()),
            ],
        ),
        migrations.DeleteModel(
            name="Cluster",
        ),
    ]
