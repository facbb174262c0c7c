from django.db import migrations, models

STATES = [
    ("delivered", "Delivered"),
    ("retrying", "Retrying"),
    ("given_up", "Given up"),
    ("unconfirmed", "Not confirmed"),
]


class Migration(migrations.Migration):
    dependencies = [("events", "0001_initial")]

    operations = [
        migrations.RemoveField("endpoint", "holder"),
        migrations.AddField("delivery", "summary", models.TextField(null=True)),
        migrations.AlterField("delivery", "state", models.TextField(choices=STATES)),
    ]
