from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Delta",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lines", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "measure",
                        "key",
                        "notice_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("measure", models.TextField()),
                ("key", models.TextField()),
                ("notice_id", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "span",
                        "measure",
                        "start",
                        "template_id",
                        "channel",
                        "provider",
                        "key",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("span", models.IntegerField()),
                ("measure", models.TextField()),
                ("start", models.DateTimeField()),
                ("template_id", models.BigIntegerField()),
                ("channel", models.TextField()),
                ("provider", models.TextField()),
                ("key", models.TextField()),
                ("count", models.BigIntegerField()),
                ("seconds", models.FloatField()),
            ],
        ),
    ]
