import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Destination",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("route", models.TextField(choices=[("webhook", "Webhook"), ("mail", "Mail")])),
                ("free_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("subject", models.TextField()),
                ("summary", models.TextField()),
                ("path", models.TextField()),
                ("raised_at", models.DateTimeField()),
                ("calm_since", models.DateTimeField(null=True)),
                ("cleared_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("cleared_at", None)),
                        fields=("kind", "subject"),
                        name="raised_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Dispatch",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("event", models.TextField(choices=[("raised", "Raised"), ("cleared", "Cleared")])),
                ("at", models.DateTimeField()),
                ("summary", models.TextField()),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("accepted", "Accepted"),
                            ("unconfirmed", "Not confirmed"),
                            ("given_up", "Given up"),
                        ],
                        default="waiting",
                    ),
                ),
                ("remark", models.TextField()),
                ("alert", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="alerts.alert")),
                (
                    "destination",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="alerts.destination"),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("outcome", "waiting")),
                        fields=["destination", "id"],
                        name="dispatch_waiting",
                    )
                ],
            },
        ),
    ]
