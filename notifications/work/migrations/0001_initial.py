from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Cluster",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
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
    ]
