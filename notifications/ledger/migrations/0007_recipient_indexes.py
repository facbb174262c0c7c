from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0006_mailing_id"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="notice",
            name="notice_by_email_key",
        ),
        migrations.RemoveIndex(
            model_name="notice",
            name="notice_by_sms_key",
        ),
        migrations.RemoveIndex(
            model_name="notice",
            name="notice_by_recipient_id_key",
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("email_key__isnull", False)),
                fields=["email_key", "id"],
                include=("sms_key", "recipient_id_key", "status"),
                name="notice_by_email_key",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("sms_key__isnull", False)),
                fields=["sms_key", "id"],
                include=("email_key", "recipient_id_key", "status"),
                name="notice_by_sms_key",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("recipient_id_key__isnull", False)),
                fields=["recipient_id_key", "id"],
                include=("email_key", "sms_key", "status"),
                name="notice_by_recipient_id_key",
            ),
        ),
    ]
