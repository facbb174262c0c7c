from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="HeldPriority",
            fields=[
                ("priority", models.SmallIntegerField(primary_key=True, serialize=False)),
            ],
        ),
    ]
