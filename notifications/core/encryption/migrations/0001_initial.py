from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Ciphertext",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("locker_id", models.UUIDField()),
                ("body", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="KeyFingerprint",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("fingerprint", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Locker",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("wrapped_key", models.BinaryField()),
                ("label", models.BinaryField()),
                ("contents", models.BinaryField()),
            ],
        ),
    ]
