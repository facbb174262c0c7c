from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True)),
                ("digest", models.UUIDField(null=True)),
                ("is_finished", models.BooleanField(default=False)),
                ("content", models.BinaryField(null=True)),
            ],
        ),
    ]
