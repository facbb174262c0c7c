from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Keyword",
            fields=[
                ("recipient_key", models.UUIDField(primary_key=True, serialize=False)),
                ("wish", models.TextField()),
                ("at", models.DateTimeField()),
                ("suppressed_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Arrival",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("key", models.UUIDField(unique=True)),
                ("at", models.DateTimeField()),
                ("provider", models.TextField()),
                ("source", models.TextField()),
                ("external_id", models.TextField()),
                (
                    "fate",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("unmatched", "Matches no attempt"),
                            ("unreadable", "Could not be read"),
                            ("applied", "Applied"),
                            ("honoured", "Recipient's wish recorded"),
                            ("ignored", "Nothing to apply"),
                        ]
                    ),
                ),
                ("due_at", models.DateTimeField(null=True)),
                ("notice_id", models.UUIDField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="arrival_due"
                    ),
                    models.Index(
                        condition=models.Q(("source", "webhook")),
                        fields=["provider", "id"],
                        name="arrival_webhook",
                    ),
                    models.Index(
                        condition=models.Q(("fate__in", ["waiting", "applied"]), _negated=True),
                        fields=["fate", "id"],
                        name="arrival_by_fate",
                    ),
                    models.Index(
                        condition=models.Q(("fate", "unmatched")),
                        fields=["external_id"],
                        name="arrival_unmatched",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.TextField()),
                ("feed", models.TextField()),
                ("cursor", models.TextField(default="")),
                ("sweep_cursor", models.TextField(default="")),
                ("pages", models.IntegerField(default=0)),
                ("due_at", models.DateTimeField()),
                ("early_at", models.DateTimeField(null=True)),
                ("read_at", models.DateTimeField(null=True)),
                ("answer", models.TextField(default="")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("provider", "feed"), name="one_bookmark_in_a_feed")
                ],
            },
        ),
    ]
