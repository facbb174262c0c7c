from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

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
        migrations.CreateModel(
            name="Recovery",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "sign",
                    models.TextField(
                        choices=[
                            ("restore", "A backup was restored"),
                            ("declared", "The command line declared that the database had gone back"),
                            ("seals", "The database was behind the copy of its seals"),
                            ("sends", "The database did not know the last message that was sent"),
                        ]
                    ),
                ),
                ("lost_from", models.DateTimeField()),
                ("noticed_at", models.DateTimeField()),
                ("search_from", models.DateTimeField()),
                ("swept_to", models.UUIDField(null=True)),
                ("resumed_at", models.DateTimeField(null=True)),
                ("resumed_by", models.TextField(default="")),
                ("watch_until", models.DateTimeField(null=True)),
                ("sends_known", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Lead",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("notice_id", models.UUIDField(db_index=True)),
                ("reference", models.UUIDField(db_index=True)),
                ("channel", models.TextField()),
                ("number", models.SmallIntegerField()),
                ("provider", models.TextField()),
                ("priority", models.SmallIntegerField()),
                (
                    "result",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("found", "Found"),
                            ("not_found", "Not Found"),
                            ("lookalike", "Lookalike"),
                            ("no_answer", "No Answer"),
                            ("no_search", "No Search"),
                            ("not_needed", "Not Needed"),
                        ]
                    ),
                ),
                ("failures", models.SmallIntegerField()),
                ("due_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["provider", "priority", "due_at"],
                        name="lead_due",
                    )
                ],
            },
        ),
    ]
