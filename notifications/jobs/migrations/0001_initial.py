import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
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
        migrations.CreateModel(
            name="Chain",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job", models.TextField()),
                ("lane", models.IntegerField()),
                ("holder", models.UUIDField(null=True)),
                ("successor", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField()),
                ("last_beat", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("job", "lane"), name="one_chain_in_a_lane")],
            },
        ),
        migrations.CreateModel(
            name="LongJob",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("title", models.TextField()),
                ("started_at", models.DateTimeField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                        ],
                        default="running",
                    ),
                ),
                ("ended_at", models.DateTimeField(null=True)),
                ("done", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(null=True)),
                ("position", models.JSONField(default=dict)),
                ("tally", models.JSONField(default=dict)),
                ("summary", models.TextField(blank=True)),
                ("next_url", models.TextField(blank=True)),
                ("next_label", models.TextField(blank=True)),
                ("token", models.UUIDField()),
                ("lease_until", models.DateTimeField()),
                ("starts_without_progress", models.IntegerField(default=0)),
                (
                    "started_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("number", models.IntegerField()),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="work.longjob"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="longjob",
            index=models.Index(
                condition=models.Q(("status", "running")), fields=["lease_until"], name="running_jobs"
            ),
        ),
        migrations.AddConstraint(
            model_name="part",
            constraint=models.UniqueConstraint(fields=("job", "name", "number"), name="one_part_in_a_place"),
        ),
    ]
