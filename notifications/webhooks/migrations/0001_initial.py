import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("name", models.TextField(unique=True)),
                (
                    "types",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None),
                ),
                ("position", models.BigIntegerField()),
                ("replay_position", models.BigIntegerField(default=0)),
                ("replay_through", models.BigIntegerField(default=0)),
                ("disabled_at", models.DateTimeField(null=True)),
                ("gone", models.BooleanField(default=False)),
                ("failing_since", models.DateTimeField(null=True)),
                ("fault", models.TextField(blank=True)),
                ("rests_until", models.DateTimeField()),
                ("holder", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Extent",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("dropped", models.BigIntegerField(default=0)),
                ("last", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.UUIDField()),
                ("at", models.DateTimeField()),
                ("size", models.IntegerField()),
                ("lines", models.BinaryField()),
                ("last", models.BigIntegerField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("last", None)), fields=["id"], name="events_unnumbered")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("last__isnull", False)),
                        fields=("last",),
                        name="events_in_sequence",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("endpoint_id", models.UUIDField()),
                ("sequence", models.BigIntegerField(null=True)),
                ("type", models.TextField()),
                ("subject_id", models.UUIDField(null=True)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("delivered", "Delivered"),
                            ("retrying", "Retrying"),
                            ("given_up", "Given up"),
                        ]
                    ),
                ),
                ("began_at", models.DateTimeField()),
                ("due_at", models.DateTimeField(null=True)),
                ("try_count", models.IntegerField()),
                ("tries", models.JSONField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["endpoint_id", "id"], name="delivery_log"),
                    models.Index(fields=["subject_id"], name="delivery_by_subject"),
                    models.Index(
                        condition=models.Q(("state__in", ["retrying", "given_up"])),
                        fields=["endpoint_id", "state", "id"],
                        name="delivery_in_trouble",
                    ),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["endpoint_id", "due_at"],
                        name="delivery_due",
                    ),
                ],
            },
        ),
    ]
