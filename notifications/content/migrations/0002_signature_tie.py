from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("content", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="signature",
            name="tie",
            field=models.TextField(blank=True, db_default=""),
        ),
    ]
